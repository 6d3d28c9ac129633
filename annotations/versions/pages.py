"""The page that lists, compares, restores and exports gold versions."""

from typing import Any

from annotations.corpus.views import ProjectPage
from nlp_engine import formats


class VersionsPage(ProjectPage):
    title, script = "Gold versions", "js/versions/page.js"

    def get_page_data(self, **url: Any) -> dict[str, Any]:
        return {"formats": {name: formats.FORMATS[name].title for name in formats.WRITABLE}}
