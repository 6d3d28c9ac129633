"""Serves the Import and Export pages."""

from typing import Any

from annotations.corpus.note_sets import get_note_sets
from annotations.corpus.permissions import Permission
from annotations.corpus.views import ProjectPage
from nlp_engine.formats import READABLE, WRITABLE
from nlp_engine.io.limits import MAX_UPLOAD_BYTES


class TransferPage(ProjectPage):
    stylesheet = "css/transfer.css"

    def get_page_data(self, **url: Any) -> dict[str, Any]:
        return {"layers": list(self.access.get_layers().order_by("pk").values_list("name", flat=True))}


class ImportPage(TransferPage):
    title, script, required_permission = "Import", "js/transfer/import.js", Permission.MANAGE

    def get_page_data(self, **url: Any) -> dict[str, Any]:
        return super().get_page_data() | {"formats": list(READABLE.values()), "upload_limit": MAX_UPLOAD_BYTES}


class ExportPage(TransferPage):
    title, script = "Export", "js/transfer/export.js"

    def get_page_data(self, **url: Any) -> dict[str, Any]:
        sets = get_note_sets(self.access).values_list("name", flat=True)
        return super().get_page_data() | {"formats": list(WRITABLE.values()), "note_sets": list(sets)}
