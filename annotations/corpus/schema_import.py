"""Adds the content of a schema file or template to a project."""

from django.dispatch import Signal
from msgspec.structs import replace

from annotations.corpus.locking import project_transaction
from annotations.corpus.models import Project
from annotations.corpus.schema_store import change_schema
from nlp_engine.errors import UserError
from nlp_engine.formats.mapping import merge_schemas
from nlp_engine.schema import Schema
from nlp_engine.schema_files import MAX_GUIDELINES_LENGTH, SchemaFile

# Sent in the transaction of a schema import, with `project` and the file's `triggers`, which a higher app stores.
triggers_imported = Signal()


def import_schema_file(project: Project, schema_file: SchemaFile) -> None:
    """Add the entries, rules, guidelines and triggers of `schema_file` to `project`, which loses none of its own."""
    schema_file.validate()
    with project_transaction(project.pk):
        change_schema(project, lambda stored: merge_schema_file(stored, schema_file))
        project.refresh_from_db(fields=["guidelines"])
        if schema_file.guidelines not in project.guidelines:
            project.guidelines = "\n\n".join(filter(None, (project.guidelines, schema_file.guidelines)))
            if len(project.guidelines) > MAX_GUIDELINES_LENGTH:
                raise UserError(f"The guidelines would be longer than {MAX_GUIDELINES_LENGTH:,} characters.")
            project.save(update_fields=["guidelines"])
        triggers_imported.send(None, project=project, triggers=schema_file.triggers)


def merge_schema_file(schema: Schema, schema_file: SchemaFile) -> Schema:
    """Return `schema` plus the entries of `schema_file`. An entry that both have gets the rules of both."""
    merged = merge_schemas(schema, schema_file.schema)
    span_types = {entry.name: entry for entry in schema_file.spans}
    rules = {entry.name: entry.nearest for entry in schema_file.relations}
    return replace(
        merged,
        spans=tuple(entry.merge(span_types.get(entry.name, entry)) for entry in merged.spans),
        relations=tuple(replace(entry, nearest=entry.nearest or rules.get(entry.name)) for entry in merged.relations),
    )
