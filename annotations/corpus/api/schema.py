"""Defines the API views that read and change a project's schema."""

from annotations.corpus.jobs import rename_label
from annotations.corpus.label_renaming import check_no_conflicts, check_rename
from annotations.corpus.label_usage import count_uses_by_layer, find_merge_conflicts
from annotations.corpus.locking import project_transaction
from annotations.corpus.permissions import Permission
from annotations.corpus.schema_changes import replace_schema
from annotations.corpus.schema_import import import_schema_file
from annotations.corpus.schemas import ConflictQuery, DeletionRequest, MergeConflicts, RenameRequest, SchemaEntry
from annotations.corpus.views import ProjectApi
from clinreview.jobs.schemas import JobStatus, serialize_job
from clinreview.web.api import endpoint
from nlp_engine.errors import StaleEdit
from nlp_engine.schema_files import SchemaFile

MAX_CONFLICT_EXAMPLES = 100


class SchemaApi(ProjectApi):
    read_permission = Permission.MEMBER
    write_permission = Permission.MANAGE

    @endpoint()
    def get(self) -> SchemaFile:
        """Get the span labels with their recognizers, the relation types, the document labels and the guidelines."""
        return SchemaFile.from_schema(self.access.project.schema, self.access.project.guidelines)

    @endpoint()
    def put(self, body: SchemaFile) -> SchemaFile:
        """Add, reorder or edit entries. To drop or rename one, use `schema/delete/` or `schema/rename/`.

        `guidelines` replace the project's, unless they are empty.
        """
        project = self.access.project
        with project_transaction(project.pk):
            schema = replace_schema(self.access, body.schema)
            if body.guidelines:
                project.guidelines = body.guidelines
                project.save(update_fields=["guidelines"])
            if body.triggers:
                import_schema_file(project, body)
        return SchemaFile.from_schema(schema, project.guidelines)


class UsesApi(ProjectApi):
    @endpoint()
    def get(self, query: SchemaEntry) -> dict[str, int]:
        """Count the uses of a schema entry in each layer."""
        return count_uses_by_layer(self.access, query.kind, query.name)


class RenameApi(ProjectApi):
    read_permission = write_permission = Permission.MANAGE

    @endpoint()
    def get(self, query: ConflictQuery) -> MergeConflicts:
        """Preview a merge of the document label `name` into `to`: count the conflicts and list the first 100."""
        conflicts = find_merge_conflicts(self.access, query.name, query.to)
        return MergeConflicts(len(conflicts), conflicts[:MAX_CONFLICT_EXAMPLES])

    @endpoint(202)
    def post(self, body: RenameRequest) -> JobStatus:
        """Rename an entry in every layer. Giving another entry's name merges the two.

        Where two document labels disagree, the reply is 409 unless `keep` chooses the value of `to` (`target`), the
        value of `name` (`source`) or no value (`neither`).
        """
        check_rename(self.access, body.kind, body.name, body.to)
        if body.kind == "labels" and body.keep is None:
            check_no_conflicts(self.access, body.name, body.to)
        parameters = {"kind": body.kind, "old": body.name, "new": body.to, "keep": body.keep}
        return serialize_job(rename_label.enqueue(self.access.project, self.user, **parameters))


class DeleteEntryApi(ProjectApi):
    write_permission = Permission.MANAGE

    @endpoint(202)
    def post(self, body: DeletionRequest) -> JobStatus:
        """Delete an entry and its annotations. One that is in use needs `confirm`."""
        check_rename(self.access, body.kind, body.name, None)
        if not body.confirm and (use_counts := count_uses_by_layer(self.access, body.kind, body.name)):
            usage_summary = ", ".join(f"{count:,} times in {layer}" for layer, count in use_counts.items())
            raise StaleEdit(
                f"{body.name} is used {usage_summary}. Merge it into another label, or confirm the deletion."
            )
        return serialize_job(
            rename_label.enqueue(self.access.project, self.user, kind=body.kind, old=body.name, new=None)
        )
