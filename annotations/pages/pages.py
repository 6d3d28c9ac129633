"""The project list, overview, note list, editor, schema, settings and help pages."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotations.corpus.access import require_project_access
from annotations.corpus.metadata import sample_metadata_fields
from annotations.corpus.models import GOLD, Note
from annotations.corpus.note_sets import get_note_sets
from annotations.corpus.permissions import Permission
from annotations.corpus.serialization import serialize_note, serialize_project
from annotations.corpus.views import ProjectPage
from annotations.pages.project_list import summarize_projects
from annotations.team.assignments import get_user_queue
from clinreview.web.pages import Page
from nlp_engine.evaluation.holdout import get_patient_id
from nlp_engine.schema import BUILTIN_ATTRIBUTES, COLOURS


class HomePage(Page):
    title = "Projects"
    script = "js/pages/projects.js"
    stylesheet = "css/pages.css"

    def get_page_data(self, **url: Any) -> dict[str, Any]:
        return {"projects": summarize_projects(self.user)}


class OverviewPage(ProjectPage):
    title = "Overview"
    script = "js/pages/overview/page.js"
    stylesheet = "css/pages.css"

    def get(self, request: HttpRequest, **url: Any) -> HttpResponse:
        access = require_project_access(self.user, url["project"], Permission.MEMBER)
        if not access.can_read_all:
            return redirect("queue" if get_user_queue(access).exists() else "notes", url["project"])
        return super().get(request, **url)


class NotesPage(ProjectPage):
    title = "Notes"
    script = "js/pages/notes.js"
    stylesheet = "css/pages.css"
    required_permission = Permission.MEMBER

    def get_page_data(self, **url: Any) -> dict[str, Any]:
        metadata = sample_metadata_fields(self.access)
        if not self.access.can_read_all:
            return {"layers": [], "sets": [], "metadata": metadata}
        layers = self.access.get_layers().exclude(name=GOLD).order_by("pk")
        return {
            "layers": [layer.name for layer in layers],
            "sets": [note_set.name for note_set in get_note_sets(self.access)],
            "metadata": metadata,
        }


class EditorPage(ProjectPage):
    title = "Note"  # not its name, which the browser's history would keep
    script = "js/pages/editor/page.js"
    template = "editor.html"
    required_permission = Permission.MEMBER

    def get_page_data(self, **url: Any) -> dict[str, Any]:
        """Return the note with the page data, which saves a request before the first paint."""
        try:
            note = serialize_note(self.access, url["note"])
        except Note.DoesNotExist as error:
            raise Http404("There is no such note in this project.") from error
        return {
            "note": note,
            "details": serialize_project(self.access),
            "project_key": self.access.project.key,
            "has_patient": get_patient_id(note.meta) is not None,
        }

    def render_page(self, data: dict[str, Any], **context: Any) -> HttpResponse:
        """Send only the page data to an open editor, which requests JSON for its next note."""
        if self.request.get_preferred_type(["text/html", "application/json"]) == "application/json":
            return HttpResponse(self.encode_page_data(data), content_type="application/json")
        return super().render_page(data, **context)


class HelpPage(ProjectPage):
    title = "Help"
    script = "js/pages/help.js"
    stylesheet = "css/pages.css"
    required_permission = Permission.MEMBER


class SchemaPage(ProjectPage):
    title = "Schema"
    script = "js/pages/schema/page.js"
    stylesheet = "css/pages.css"

    def get_page_data(self, **url: Any) -> dict[str, Any]:
        return {"colours": COLOURS, "builtin_attributes": list(BUILTIN_ATTRIBUTES.values())}


class SettingsPage(ProjectPage):
    title = "Project settings"
    script = "js/pages/settings.js"

    def get_page_data(self, **url: Any) -> dict[str, Any]:
        return {"guidelines": self.access.project.guidelines}
