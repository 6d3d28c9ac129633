"""The routes of the Recognizers page and its API."""

from django.urls import path

from annotations.corpus.views import ProjectPage
from annotations.recognizers import api

urlpatterns = [
    path(
        "projects/<str:project>/recognizers/",
        ProjectPage.as_view(title="Recognizers", script="js/recognizers/page.js", stylesheet="css/recognizers.css"),
        name="recognizers",
    ),
]
api_urlpatterns = [
    path("projects/<str:project>/recognizers/", api.RecognizersApi.as_view()),
    path("projects/<str:project>/recognizers/preview/", api.RecognizerPreviewApi.as_view()),
    path("projects/<str:project>/schema/export/", api.SchemaExportApi.as_view()),
    path("projects/<str:project>/schema/import/", api.SchemaImportApi.as_view()),
    path("projects/<str:project>/schema/template/", api.SchemaTemplateApi.as_view()),
]
