"""Routes of the lexicon and cue pages, and of their API."""

from django.urls import path

from annotations.corpus.permissions import Permission
from annotations.corpus.views import ProjectPage
from lexicon.api import concepts, cues, entries, overview, transfer

_LEXICON_PAGE = ProjectPage.as_view(title="Lexicon", script="js/lexicon/page.js", stylesheet="css/lexicon.css")
_CUES_PAGE = ProjectPage.as_view(
    title="Cues", script="js/lexicon/cues/page.js", stylesheet="css/cues.css", required_permission=Permission.MEMBER
)
_API_VIEWS = {
    "lexicon/": overview.LexiconApi,
    "lexicon/entries/": entries.EntriesApi,
    "lexicon/history/": entries.HistoryApi,
    "lexicon/history/<int:change>/undo/": entries.UndoApi,
    "lexicon/terminologies/": concepts.TerminologiesApi,
    "lexicon/terminologies/<int:terminology>/": overview.TerminologyApi,
    "lexicon/import/": transfer.ImportApi,
    "lexicon/export/": transfer.ExportApi,
    "lexicon/concepts/": concepts.ConceptsApi,
    "cues/": cues.CuesApi,
    "cues/try/": cues.CuePreviewApi,
}

urlpatterns = [
    path("projects/<str:project>/lexicon/", _LEXICON_PAGE, name="lexicon"),
    path("projects/<str:project>/cues/", _CUES_PAGE, name="cues"),
]
api_urlpatterns = [path(f"projects/<str:project>/{route}", view.as_view()) for route, view in _API_VIEWS.items()]
