"""Routes of the word queue page and its API."""

from django.urls import path

from annotations.corpus.views import ProjectPage
from annotations.words import api

page = ProjectPage.as_view(title="Word queue", script="js/words/page.js", stylesheet="css/lexicon.css")

urlpatterns = [path("projects/<str:project>/words/", page, name="words")]

api_urlpatterns = [
    path(f"projects/<str:project>/{route}", view.as_view())
    for route, view in {
        "words/": api.QueueApi,
        "words/scan/": api.ScanApi,
        "words/decide/": api.DecideApi,
        "words/preview/": api.PreviewApi,
        "words/confirm/": api.ConfirmApi,
        "words/undo/": api.UndoDecisionApi,
        "words/send/": api.SendApi,
        "words/erase/": api.EraseApi,
        "words/look-up/": api.LookUpApi,
        "notes/<int:note>/readings/": api.NoteReadingsApi,
    }.items()
]
