"""The routes of the trigger and cohort pages and their API."""

from django.urls import path

from annotations.labels import api, pages

urlpatterns = [
    path("projects/<str:project>/triggers/", pages.TriggersPage.as_view(), name="triggers"),
    path("projects/<str:project>/cohort/", pages.CohortPage.as_view(), name="cohort"),
]
api_urlpatterns = [
    path("projects/<str:project>/labels/topics/", api.TopicsApi.as_view()),
    path("projects/<str:project>/labels/defaults/", api.DefaultsApi.as_view()),
    path("projects/<str:project>/labels/word-classes/", api.WordClassesApi.as_view()),
    path("projects/<str:project>/labels/triggers/", api.TopicApi.as_view()),
    path("projects/<str:project>/labels/triggers/preview/", api.PreviewApi.as_view()),
    path("projects/<str:project>/labels/triggers/suggestions/", api.SuggestionsApi.as_view()),
    path("projects/<str:project>/labels/setup/", api.SetupApi.as_view()),
    path("projects/<str:project>/labels/compare/", api.CompareApi.as_view()),
    path("projects/<str:project>/labels/repeat-cnn/", api.RepeatApi.as_view()),
    path("projects/<str:project>/labels/vectors/", api.VectorsApi.as_view()),
    path("projects/<str:project>/cohort/", api.CohortApi.as_view()),
    path("projects/<str:project>/cohort/concepts/", api.CohortConceptsApi.as_view()),
    path("projects/<str:project>/cohort/export/", api.CohortExportApi.as_view()),
]
