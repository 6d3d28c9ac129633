"""Stores a project's schema and the log of its changes, and validates edits against it.

Data that stores label names outside the layers also stores `Project.schema_revision`, and is read through
`get_label_mapping`. It then follows every later rename, merge, deletion, restore and undo.
"""

from collections.abc import Callable, Collection, Iterable, Sequence

import msgspec

from annotations.corpus.locking import project_transaction
from annotations.corpus.models import Batch, Project, SchemaChange
from annotations.corpus.signals import schema_changed
from clinreview.database import fetch_rows
from nlp_engine.document import ASSERTION, ASSERTIONS, Annotations
from nlp_engine.editing import edits
from nlp_engine.editing.label_mapping import LabelMapping
from nlp_engine.editing.schema_history import MappingStep, compose_steps
from nlp_engine.errors import InvalidEdit
from nlp_engine.schema import Schema, check_schema


def change_schema(project: Project, change: Callable[[Schema], Schema]) -> Schema:
    """Apply `change`, which renames nothing, to the stored schema under the project's lock."""
    with project_transaction(project.pk):
        previous = Project.objects.get(pk=project.pk).schema
        schema = change(previous)
        check_schema(schema, previous)
        store_schema(project, schema, previous)
    return schema


def store_schema(project: Project, schema: Schema, previous: Schema, steps: Sequence[MappingStep] = ()) -> None:
    """Save `schema` without checking it, and send `schema_changed`. The caller holds the project's lock."""
    project.schema_json = msgspec.json.encode(schema).decode()
    project.save(update_fields=["schema_json"])
    if steps or schema != previous:
        schema_changed.send(None, project=project, mapping=compose_steps(steps), steps=steps, previous=previous)


def refresh_schema(project: Project) -> Schema:
    """Reload the schema and its revision. Call this after locking `project`, since a rename may have intervened."""
    statement = "SELECT schema_json, schema_revision FROM corpus_project WHERE id = %s"
    [(project.schema_json, project.schema_revision)] = fetch_rows(statement, [project.pk])
    return project.schema


def extend_schema(project: Project, annotations: Iterable[Annotations]) -> None:
    """Add the labels, relation types and values that `annotations` use to the schema of `project`."""
    annotations = list(annotations)
    if (schema := project.schema).extend_with(annotations) != schema:
        change_schema(project, lambda stored: stored.extend_with(annotations))


def get_label_mapping(project: Project, since: int) -> LabelMapping:
    """Return the mapping from the names at `since`, a schema revision or a batch ID, to the current names."""
    return compose_steps(get_mapping_steps(project, since))


def get_mapping_steps(project: Project, since: int) -> list[MappingStep]:
    changes = SchemaChange.objects.filter(project=project, pk__gt=since).order_by("pk").only("steps_json")
    return [step for change in changes for step in change.steps]


def record_schema_change(project: Project, batch: Batch, schema: Schema, steps: Sequence[MappingStep]) -> None:
    """Store `schema` and log it as the work of `batch`. The caller holds the lock and has rewritten the layers."""
    previous = refresh_schema(project)
    SchemaChange.objects.create(
        batch=batch,
        project=project,
        schema_before=project.schema_json,
        schema_after=msgspec.json.encode(schema).decode(),
        steps_json=msgspec.json.encode(steps).decode(),
    )
    project.schema_revision = batch.pk
    project.save(update_fields=["schema_revision"])
    store_schema(project, schema, previous, steps)


def check_edits(schema: Schema, proposed_edits: Iterable[edits.Edit]) -> None:
    """Raise `InvalidEdit` if one of `proposed_edits` uses a label or value that `schema` does not have."""
    for edit in proposed_edits:
        match edit:
            case edits.AddSpan() | edits.RelabelSpan():
                _check_name_allowed("span label", edit.label, schema.span_labels)
            case edits.AddRelation() | edits.RelabelRelation():
                _check_name_allowed("relation type", edit.label, [kind.name for kind in schema.relations])
            case edits.SetLabel() if edit.value is not None:
                values = {label.name: label.values for label in schema.labels}
                _check_name_allowed("document label", edit.name, values)
                _check_name_allowed(f"value of {edit.name}", edit.value, values[edit.name])
            case edits.SetAttribute() if edit.name == ASSERTION and edit.value is not None:
                _check_name_allowed(ASSERTION, edit.value, ASSERTIONS)
        if isinstance(edit, edits.AddSpan) and ASSERTION in edit.attributes:
            _check_name_allowed(ASSERTION, edit.attributes[ASSERTION], ASSERTIONS)


def _check_name_allowed(description: str, name: object, allowed_names: Collection[str]) -> None:
    if name not in allowed_names:
        choices = ", ".join(list(allowed_names)[:50]) or "none yet; add one on the schema page"
        raise InvalidEdit(f"{name!r} is not a known {description}. The choices: {choices}.")
