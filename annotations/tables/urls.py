"""The routes of the mention table's page and API."""

from django.urls import path

from annotations.tables import api, pages

urlpatterns = [path("projects/<str:project>/mentions/", pages.MentionsPage.as_view(), name="mentions")]
api_urlpatterns = [
    path("projects/<str:project>/mentions/", api.MentionsApi.as_view()),
    path("projects/<str:project>/mentions/export/", api.MentionsExportApi.as_view()),
]
