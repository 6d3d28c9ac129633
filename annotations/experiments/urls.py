"""The routes of the experiments page and its API."""

from django.urls import path

from annotations.experiments import api, pages

urlpatterns = [path("projects/<str:project>/experiments/", pages.ExperimentsPage.as_view(), name="experiments")]
api_urlpatterns = [
    path("projects/<str:project>/experiments/", api.ExperimentsApi.as_view()),
    path("projects/<str:project>/experiments/estimate/", api.EstimateApi.as_view()),
    path("projects/<str:project>/experiments/<int:experiment>/", api.ExperimentApi.as_view()),
    path("projects/<str:project>/experiments/<int:experiment>/repeat/", api.RepeatApi.as_view()),
    path("projects/<str:project>/experiments/<int:experiment>/tables/<int:table>/", api.TableApi.as_view()),
    path("projects/<str:project>/runs/<int:run>/promote/", api.PromoteApi.as_view()),
    path("projects/<str:project>/bootstrap/", api.BootstrapApi.as_view()),
]
