"""The page that previews the mention table."""

from typing import Any

from annotations.corpus.note_sets import get_note_sets
from annotations.corpus.views import ProjectPage


class MentionsPage(ProjectPage):
    title, script, stylesheet = "Mention table", "js/tables/page.js", "css/tables.css"

    def get_page_data(self, **url_arguments: Any) -> dict[str, Any]:
        return {
            "layers": list(self.access.get_layers().order_by("pk").values_list("name", flat=True)),
            "note_sets": list(get_note_sets(self.access).values_list("name", flat=True)),
        }
