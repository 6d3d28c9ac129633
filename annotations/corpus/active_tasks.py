"""Determines a user's active tasks, which are those that marking a note done completes.

A completed task's empty result is a negative example, so a task that nobody worked on must stay unknown.
"""

from collections.abc import Iterable, Mapping

from annotations.corpus.access import Access
from annotations.corpus.models import GOLD, Layer, NoteLayer
from annotations.corpus.models.notes import TaskPreference, encode_task_mask
from clinreview.database import fetch_rows
from nlp_engine.document import TASKS, Annotations, Task, find_span_tasks, get_attribute_task
from nlp_engine.editing import edits
from nlp_engine.schema import NO_TERMINOLOGY, Schema


def get_schema_tasks(schema: Schema) -> tuple[Task, ...]:
    """Return the tasks for which `schema` has entries. An empty schema has `concepts`."""
    entries: dict[Task, object] = {
        "concepts": schema.spans,
        "assertions": schema.asserted_labels,
        "relations": schema.relations,
        "labels": schema.labels,
        "attributes": schema.closed_attributes,
        "links": any(span_type.terminology != NO_TERMINOLOGY for span_type in schema.spans),
    }
    return tuple(task for task in TASKS if entries[task]) or ("concepts",)


def find_active_tasks(
    access: Access, note_id: int, layer_name: str, stored: Annotations, edited: Annotations
) -> tuple[Task, ...]:
    """Return the user's active tasks on a note. `edited` is `stored` after the request's other edits."""
    rows = NoteLayer.objects.filter(note=note_id, layer__kind=Layer.Kind.ANNOTATOR, layer__published=True)
    annotator_masks = rows.values_list("done_mask", flat=True)
    preferences = load_task_preferences(access)
    return infer_active_tasks(access.project.schema, preferences, layer_name, annotator_masks, stored, edited)


def infer_active_tasks(
    schema: Schema,
    preferences: Mapping[Task, bool],
    layer_name: str,
    annotator_masks: Iterable[int],
    stored: Annotations,
    edited: Annotations,
) -> tuple[Task, ...]:
    """Return the active tasks on a note. `annotator_masks` holds the `done_mask` of each annotator's row of it.

    `preferences` take priority. Any other task is active if the note has work on it or, in gold, if an annotator
    has completed it. Assertions and attributes are also active while spans are in progress, since an unset one is
    drawn as its default. Links are predicted unasked, so they are inferred only for a label that names a terminology.
    """
    available_tasks = get_schema_tasks(schema)
    has_labels = preferences.get("labels", bool(edited.labels))
    has_concepts = preferences.get("concepts", bool(edited.spans) or not has_labels)
    span_tasks, is_in_progress = find_span_tasks(edited), "concepts" not in stored.done
    if "links" not in span_tasks and "links" not in stored.done:
        preferences = {**preferences, "links": False}  # or each span would be an example of "no concept"
    terminologies = schema.terminologies
    inferred: dict[Task, bool] = {
        "concepts": has_concepts,
        "assertions": has_concepts and (is_in_progress or "assertions" in span_tasks),
        "attributes": has_concepts and (is_in_progress or "attributes" in span_tasks),
        "links": "links" in span_tasks and any(span.links and span.label in terminologies for span in edited.spans),
        "relations": bool(edited.relations),
        "labels": bool(edited.labels) or available_tasks == ("labels",),
    }
    done_mask = encode_task_mask(stored.done)
    for mask in annotator_masks if layer_name == GOLD else ():
        done_mask |= mask
    return tuple(
        task
        for task in available_tasks
        if preferences.get(task, inferred[task] or done_mask & encode_task_mask([task]))
    )


def activate_edited_tasks(access: Access, applied_edits: Iterable[edits.Edit]) -> None:
    """Activate each task that `applied_edits` add work to, unless the user has a preference for it already."""
    edited_tasks = {task for edit in applied_edits if (task := _get_edited_task(edit))}
    if access.user and edited_tasks and (new_tasks := edited_tasks - load_task_preferences(access).keys()):
        set_task_preferences(access, dict.fromkeys(new_tasks, True))


def set_task_preferences(access: Access, changes: Mapping[Task, bool]) -> dict[Task, bool]:
    """Store `changes`, and return all of the user's preferences."""
    TaskPreference.objects.bulk_create(
        [
            TaskPreference(project=access.project, user=access.user, task=task, is_active=is_active)
            for task, is_active in changes.items()
        ],
        update_conflicts=True,
        unique_fields=["project", "user", "task"],
        update_fields=["is_active"],
    )
    return load_task_preferences(access)


def _get_edited_task(edit: edits.Edit) -> Task | None:
    match edit:
        case edits.AddSpan():
            return "concepts"
        case edits.SetAttribute() if edit.value:
            return get_attribute_task(edit.name)
        case edits.SetLinks() if edit.links:
            return "links"
        case edits.AddRelation():
            return "relations"
        case edits.SetLabel() if edit.value is not None:
            return "labels"
    return None


def load_task_preferences(access: Access) -> dict[Task, bool]:
    """Return whether each task is active, for the tasks on which the user has a stored preference."""
    if access.user is None:
        return {}
    statement = "SELECT task, is_active FROM corpus_taskpreference WHERE project_id = %s AND user_id = %s"
    return {task: bool(is_active) for task, is_active in fetch_rows(statement, [access.project.pk, access.user.pk])}
