"""The routes of the inference page and API."""

from django.urls import path

from annotations.corpus.views import ProjectPage
from annotations.inference import api

urlpatterns = [
    path(
        "projects/<str:project>/annotate/",
        ProjectPage.as_view(title="Try a note", script="js/inference/page.js"),
        name="annotate",
    ),
]
api_urlpatterns = [
    path("projects/<str:project>/annotate/", api.AnnotateApi.as_view()),
    path("projects/<str:project>/pipeline/", api.PipelineApi.as_view()),
    path("projects/<str:project>/next-note/", api.NextNoteApi.as_view()),
]
