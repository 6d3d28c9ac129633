"""Changes the schema: by validated replacement, or together with every layer as one logged batch."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from msgspec.structs import replace

from annotations.corpus import audit
from annotations.corpus.access import Access
from annotations.corpus.bulk_rewrite import TransformLoader, stage_rewrite
from annotations.corpus.editing import BulkEditResult, create_batch
from annotations.corpus.label_usage import ValueKey, find_used_values
from annotations.corpus.locking import project_transaction
from annotations.corpus.models import Batch, Project
from annotations.corpus.schema_store import change_schema, record_schema_change, refresh_schema
from nlp_engine.editing.schema_history import MappingStep, compose_steps
from nlp_engine.editing.schema_reversal import retain_used_entries
from nlp_engine.errors import StaleEdit, UserError
from nlp_engine.progress import Progress, ignore_progress, scale_progress
from nlp_engine.schema import Schema


@dataclass(frozen=True)
class ChangePlan:
    """A planned schema change. `build_schema` maps the current schema, with `steps` applied, to the one to store."""

    reason: str
    steps: list[MappingStep]
    load_transform: TransformLoader
    build_schema: Callable[[Schema], Schema] = lambda mapped_schema: mapped_schema
    undoes: Batch | None = None


def replace_schema(access: Access, schema: Schema) -> Schema:
    """Store `schema`, which may add, reorder or recolour entries. Raise `StaleEdit` if it removes any."""

    def validate_replacement(stored: Schema) -> Schema:
        for stored_names, new_names in zip(_list_names(stored), _list_names(schema), strict=True):
            if removed_names := stored_names - new_names:
                names = ", ".join(sorted(removed_names))
                raise StaleEdit(f"This would drop {names}. Reload, or delete them one by one.")
        if any(not label.values for label in schema.labels):
            raise UserError("A document label needs at least one value.")
        _check_pair_labels(schema, stored)
        _check_dropped_values(access, schema, stored)
        return replace(schema, extra=stored.extra)

    return change_schema(access.project, validate_replacement)


def check_no_import(project: Project) -> None:
    if Project.objects.filter(pk=project.pk, importing__isnull=False).exists():
        raise UserError("An import is under way, and may use these labels too. Let it end, or cancel it, first.")


@contextmanager
def apply_schema_change(
    access: Access, plan_change: Callable[[Schema], ChangePlan], progress: Progress = ignore_progress
) -> Iterator[BulkEditResult]:
    """Apply the plan that `plan_change` makes for the current schema. The `with` block runs in its transaction.

    The layers are transformed without the project's lock. If a name in the schema changes meanwhile, the plan is made
    again.
    """
    project = access.project
    while True:
        check_no_import(project)
        planned_schema = refresh_schema(project)
        planned_revision = project.schema_revision
        plan = plan_change(planned_schema)
        with (
            stage_rewrite(access, plan.load_transform, scale_progress(progress, 0, 0.9)) as rewrite,
            project_transaction(project.pk),
        ):
            check_no_import(project)
            schema = refresh_schema(project)
            if project.schema_revision != planned_revision or _list_names(schema) != _list_names(planned_schema):
                continue
            rewrite.stage()
            batch = create_batch(access, plan.reason, undoes=plan.undoes)
            result = BulkEditResult(batch, rewrite.apply(batch))
            mapping = compose_steps(plan.steps)
            new_schema = plan.build_schema(mapping.map_schema(schema))
            new_schema = retain_used_entries(new_schema, schema, mapping, rewrite.used_schema)
            record_schema_change(project, batch, new_schema, plan.steps)
            audit.record_event(access, "schema changed", detail=batch.reason)
            yield result
            return


def _list_names(schema: Schema) -> list[set[str]]:
    return [{entry.name for entry in entries} for entries in (schema.spans, schema.relations, schema.labels)]


def _check_pair_labels(schema: Schema, stored: Schema) -> None:
    known_labels = {
        *schema.span_labels,
        *(label for entry in stored.relations for pair in entry.pairs for label in pair),
    }
    for relation in schema.relations:
        if unknown_labels := {label for pair in relation.pairs for label in pair} - known_labels:
            raise UserError(f"A pair of {relation.name} names {min(unknown_labels)!r}, which is not a span label.")


def _check_dropped_values(access: Access, schema: Schema, stored: Schema) -> None:
    """Raise `StaleEdit` if a note has a value that `stored` allows, and that its entry in `schema` no longer does."""
    new_values = {label.name: label.values for label in schema.labels}
    dropped_values: set[ValueKey] = {
        ("", label.name, value)
        for label in stored.labels
        for value in label.values
        if value not in new_values[label.name]
    }
    for label, attributes in schema.closed_attributes.items():
        for name, stored_attribute in stored.get_attribute_types(label).items():
            if name in attributes:
                dropped_values |= {(label, name, v) for v in stored_attribute.values if not attributes[name].allows(v)}
    if dropped_values and (used_values := find_used_values(access, dropped_values)):
        name = min(name for _, name, _ in used_values)
        values = sorted({str(value) for _, used_name, value in used_values if used_name == name})
        raise StaleEdit(f"Notes still have {name} = {', '.join(values)}. Change them first.")
