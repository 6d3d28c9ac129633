"""Routes of the pages app."""

from django.urls import path

from annotations.pages import api, pages

urlpatterns = [
    path("", pages.HomePage.as_view(), name="home"),
    path("projects/<str:project>/", pages.OverviewPage.as_view(), name="project"),
    path("projects/<str:project>/notes/", pages.NotesPage.as_view(), name="notes"),
    path("projects/<str:project>/notes/<int:note>/", pages.EditorPage.as_view(), name="note"),
    path("projects/<str:project>/schema/", pages.SchemaPage.as_view(), name="schema"),
    path("projects/<str:project>/settings/", pages.SettingsPage.as_view(), name="project-settings"),
    path("projects/<str:project>/help/", pages.HelpPage.as_view(), name="help"),
]
api_urlpatterns = [
    path("projects/<str:project>/overview/", api.OverviewApi.as_view()),
    path("projects/<str:project>/notes/", api.NotesApi.as_view()),
    path("projects/<str:project>/notes/<int:note>/neighbours/", api.NeighboursApi.as_view()),
]
