"""Routes of the coding page and its API."""

from django.urls import path

from annotations.coding import api
from annotations.corpus.views import ProjectPage

_PAGE = ProjectPage.as_view(title="Coding", script="js/coding/page.js", stylesheet="css/coding.css")
_API_VIEWS = {
    "coding/phrases/": api.PhrasesApi,
    "coding/mentions/": api.MentionsApi,
    "coding/decisions/": api.DecisionsApi,
    "coding/undo/": api.UndoApi,
    "notes/<int:note>/candidates/": api.CandidatesApi,
}

urlpatterns = [path("projects/<str:project>/coding/", _PAGE, name="coding")]
api_urlpatterns = [path(f"projects/<str:project>/{route}", view.as_view()) for route, view in _API_VIEWS.items()]
