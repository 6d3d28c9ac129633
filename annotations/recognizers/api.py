"""Defines the API views that read, store and preview recognizers, and that export and import a schema."""

from msgspec.structs import replace

from annotations.corpus.permissions import Permission
from annotations.corpus.schema_import import import_schema_file
from annotations.corpus.views import ProjectApi
from annotations.labels.settings import load_saved_triggers
from annotations.labels.topics import list_topics
from annotations.recognizers.preview import preview_rule
from annotations.recognizers.schemas import (
    RecognizerOverview,
    RulePreviewRequest,
    RulePreviewResult,
    RuleUpdate,
    TemplateChoice,
)
from annotations.recognizers.settings import build_overview, save_rule
from annotations.training.predictor import restore_renamed_defaults
from clinreview.web.api import endpoint
from nlp_engine.schema_files import SchemaFile
from nlp_engine.schema_templates import get_template


class RecognizersApi(ProjectApi):
    write_permission = Permission.MANAGE

    @endpoint()
    def get(self) -> RecognizerOverview:
        """List the recognizers of each span label, the rule of each relation type, and the available sources."""
        return build_overview(self.access.project)

    @endpoint()
    def put(self, body: RuleUpdate) -> RecognizerOverview:
        """Set the `recognizers` of one span label, or the `nearest` rule of one relation type."""
        save_rule(self.access.project, body)
        return build_overview(self.access.project)


class RecognizerPreviewApi(ProjectApi):
    write_permission = Permission.READ_ALL

    @endpoint()
    def post(self, body: RulePreviewRequest) -> RulePreviewResult:
        """Compare `recognizers` or a `nearest` rule with the stored one and with gold, on a sample of the notes."""
        return preview_rule(self.access, body)


class SchemaExportApi(ProjectApi):
    @endpoint()
    def get(self) -> SchemaFile:
        """Get what `schema/` gives, and the saved triggers of the document labels."""
        project = self.access.project
        schema_file = SchemaFile.from_schema(restore_renamed_defaults(project, project.schema), project.guidelines)
        topics = {topic.name for topic in list_topics(project)}
        triggers = {topic: saved for topic, saved in load_saved_triggers(project).items() if topic in topics}
        return replace(schema_file, triggers=triggers)


class SchemaImportApi(ProjectApi):
    write_permission = Permission.MANAGE

    @endpoint()
    def post(self, body: SchemaFile) -> SchemaFile:
        """Add the entries, recognizers, guidelines and triggers of a schema file. Nothing is removed."""
        project = self.access.project
        import_schema_file(project, body)
        return SchemaFile.from_schema(project.schema, project.guidelines)


class SchemaTemplateApi(ProjectApi):
    write_permission = Permission.MANAGE

    @endpoint()
    def post(self, body: TemplateChoice) -> SchemaFile:
        """Add the entries and guidelines of a template, such as `medications`. Nothing is removed."""
        project = self.access.project
        import_schema_file(project, get_template(body.name))
        return SchemaFile.from_schema(project.schema, project.guidelines)
