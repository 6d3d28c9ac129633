"""Reads and stores the recognizers and nearest-span rules in a project's schema."""

from typing import Any

from msgspec.structs import replace

from annotations.corpus.models import Project
from annotations.corpus.schema_store import change_schema, get_label_mapping
from annotations.recognizers.schemas import LabelEntry, RecognizerOverview, RelationEntry, RuleDraft, RuleUpdate
from annotations.training.model_store import get_active_models
from annotations.training.predictor import restore_renamed_defaults
from lexicon.access import get_project_lexicon
from lexicon.snapshots import get_project_snapshot
from nlp_engine.document import Task
from nlp_engine.errors import StaleEdit, UserError
from nlp_engine.lexical.entries import GAZETTEERS
from nlp_engine.recognizer_settings import BUILTIN_RECOGNIZERS, TOKEN_CLASSES, NearestRule
from nlp_engine.remaining_rules import RULE_TASKS
from nlp_engine.schema import Schema

_UNLISTED_GAZETTEERS = ("person", "place")  # lists of words, not of terms


def build_overview(project: Project) -> RecognizerOverview:
    """Return the rules of each span label and relation type of `project`, and the sources that they can use."""
    schema = restore_renamed_defaults(project, project.schema)
    model_spans, model_relations = _list_model_labels(project, "concepts"), _list_model_labels(project, "relations")
    entries = get_project_lexicon(project).entries.filter(kind="gazetteer")
    gazetteers = {*GAZETTEERS, "organism", "substance"}.difference(_UNLISTED_GAZETTEERS)
    titles = [part.info.title for part in get_project_snapshot(project).parts[:-1] if part.info.title]
    return RecognizerOverview(
        spans=[
            LabelEntry(
                entry.name,
                entry.effective_recognizers,
                predicted_by="model" if entry.name in model_spans else "rules",
            )
            for entry in schema.spans
        ],
        relations=[
            RelationEntry(
                entry.name,
                _get_nearest_rule(schema, entry.name),
                entry.pairs,
                predicted_by="model" if entry.name in model_relations else "rules",
            )
            for entry in schema.relations
        ],
        builtins=BUILTIN_RECOGNIZERS,
        token_classes=TOKEN_CLASSES,
        gazetteers=sorted(gazetteers.union(entries.order_by().values_list("value", flat=True).distinct())),
        terminologies=titles,
    )


def validate_draft(schema: Schema, draft: RuleDraft) -> None:
    """Raise `UserError` unless `draft` is a valid rule for an entry of `schema`."""
    if (draft.recognizers is None) == (draft.nearest is None):
        raise UserError("Give either recognizers, for a span label, or nearest, for a relation type.")
    if draft.recognizers is not None:
        if draft.name not in schema.span_labels:
            raise UserError(f"There is no span label named {draft.name[:100]!r}. It may have been renamed: reload.")
        draft.recognizers.validate(draft.name)
    elif not (relation_type := next((entry for entry in schema.relations if entry.name == draft.name), None)):
        raise UserError(f"There is no relation type named {draft.name[:100]!r}. It may have been renamed: reload.")
    elif draft.nearest != "off" and not relation_type.pairs:
        raise UserError(f"{draft.name} joins any two spans. Name its pairs of labels in the schema first.")


def save_rule(project: Project, update: RuleUpdate) -> None:
    """Store `update` in the schema of `project`. Raise `StaleEdit` if its `previous` is no longer the stored rule."""

    def apply_update(schema: Schema) -> Schema:
        validate_draft(schema, update)
        current = restore_renamed_defaults(project, schema)
        changes: dict[str, Any]
        if update.recognizers is None:
            is_stale = update.previous != _get_nearest_rule(current, update.name)
            kind, changes = "relations", {"nearest": update.nearest}
        else:
            is_stale = update.previous != current.spans[current.span_labels.index(update.name)].effective_recognizers
            kind, changes = "spans", {"recognizers": update.recognizers}
        if is_stale and update.previous is not None:
            raise StaleEdit(f"Someone else has changed the rules of {update.name}. Copy your lines, and reload.")
        entries = (replace(entry, **changes) if entry.name == update.name else entry for entry in getattr(schema, kind))
        return replace(schema, **{kind: tuple(entries)})

    change_schema(project, apply_update)


def _list_model_labels(project: Project, task: Task) -> set[str | None]:
    """Return the current names of the labels that the active model of `task` decides."""
    model = get_active_models(project).filter(task=task).first()
    if not model or (summary := model.typed_summary)["method"] == "rules":
        return set()
    if "model_labels" not in summary and "groups" not in summary:
        return {entry.name for entry in getattr(project.schema, RULE_TASKS[task])}
    labels = summary.get("model_labels", [label for group in summary.get("groups", ()) for label in group])
    mapping = get_label_mapping(project, model.schema_revision)
    return {mapping.map_name(RULE_TASKS[task], label) for label in labels}


def _get_nearest_rule(schema: Schema, name: str) -> NearestRule:
    return next((entry.nearest for entry in schema.nearest_rules if entry.name == name), None) or "off"
