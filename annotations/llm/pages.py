"""The Language model page."""

from typing import Any

from django.db.models import Count

from annotations.corpus.note_sets import get_note_sets
from annotations.corpus.views import ProjectPage


class LlmPage(ProjectPage):
    title, script, stylesheet = "Language model", "js/llm/page.js", "css/llm.css"

    def get_page_data(self, **url_arguments: Any) -> dict[str, Any]:
        note_sets = get_note_sets(self.access).annotate(note_count=Count("notes"))
        return {
            "note_count": self.access.get_notes().count(),
            "note_sets": list(note_sets.values("name", "note_count")),
            "has_guidelines": bool(self.access.project.guidelines.strip()),
        }
