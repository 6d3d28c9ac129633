"""Updates a project's triggers when its document labels are renamed or merged, and when that is undone."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import asdict

from annotations.corpus.models import Project
from annotations.labels.models import TopicTriggers, TriggerMerge
from annotations.labels.settings import load_saved_triggers
from nlp_engine.editing.schema_history import MappingStep
from nlp_engine.labels.sources import get_configured_triggers
from nlp_engine.labels.terms import Triggers
from nlp_engine.labels.topics import Label, build_labels
from nlp_engine.schema import Schema


def map_triggers_to_schema(project: Project, steps: Sequence[MappingStep], previous: Schema, **signal: Any) -> None:
    """Copy triggers to the new name of each label that `steps` change in the schema `previous`.

    The triggers of the old name stay, because other labels may have the same topic.
    """
    schema = previous
    for step in steps:
        if step.undoes:
            _revert_merges(project, step.undoes)
        topics_in_use = {topic for label in build_labels(schema) for topic in label.topics}
        for source, target in _pair_topics(schema, step):
            if target not in topics_in_use:
                origin, triggers = get_configured_triggers(source, load_saved_triggers(project))
                if not (step.undoes and origin == "built-in"):  # those came with the name that is being undone
                    _save_triggers(project, target, triggers)
            elif not step.inverse:
                _merge_triggers(project, step, source, target)
        schema = step.mapping.map_schema(schema)


def _pair_topics(schema: Schema, step: MappingStep) -> Iterator[tuple[str, str]]:
    """Yield the old and the new name of each topic that `step` changes."""
    for label in build_labels(schema):
        if new_name := step.mapping.labels.get(label.name):
            topic_pairs = zip(label.topics, Label(new_name, label.values).topics, strict=True)
            yield from ((source, target) for source, target in topic_pairs if source != target)


def _merge_triggers(project: Project, step: MappingStep, source: str, target: str) -> None:
    """Add the triggers of the topic `source` to `target`, and record the added terms for an undo of `step`."""
    source_lists, target_lists = (asdict(_get_triggers(project, topic)) for topic in (source, target))
    added = {
        field: [term for term in terms if term not in target_lists[field]] for field, terms in source_lists.items()
    }
    if any(added.values()):
        TriggerMerge.objects.create(project=project, step=step.id, topic=target, added=added)
        merged_lists = {field: (*terms, *added[field]) for field, terms in target_lists.items()}
        _save_triggers(project, target, Triggers(**merged_lists))


def _revert_merges(project: Project, step_id: str) -> None:
    """Remove the terms that the merge `step_id` added."""
    merges = TriggerMerge.objects.filter(project=project, step=step_id)
    for merge in merges:
        lists = asdict(_get_triggers(project, merge.topic))
        remaining = {
            field: tuple(term for term in terms if term not in merge.added[field]) for field, terms in lists.items()
        }
        _save_triggers(project, merge.topic, Triggers(**remaining))
    merges.delete()


def _get_triggers(project: Project, topic: str) -> Triggers:
    """Return the saved triggers of `topic`, or else its built-in ones."""
    return get_configured_triggers(topic, load_saved_triggers(project))[1]


def _save_triggers(project: Project, topic: str, triggers: Triggers) -> None:
    """Save `triggers`. A topic keeps its built-in ones if `triggers` equals them or is empty."""
    rows = TopicTriggers.objects.filter(project=project, topic=topic)
    if triggers in (Triggers(), get_configured_triggers(topic, {})[1]):
        rows.delete()
        return
    version = rows.values_list("version", flat=True).first() or 0
    fields = asdict(triggers) | {"version": version + 1}
    TopicTriggers.objects.update_or_create(project=project, topic=topic, defaults=fields)
