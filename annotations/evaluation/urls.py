"""The routes of the evaluation page and its API."""

from django.urls import path

from annotations.evaluation.api import EvaluationApi, ExamplesApi, HoldoutApi
from annotations.evaluation.pages import EvaluationPage

urlpatterns = [path("projects/<str:project>/evaluation/", EvaluationPage.as_view(), name="evaluation")]
api_urlpatterns = [
    path("projects/<str:project>/evaluation/", EvaluationApi.as_view()),
    path("projects/<str:project>/evaluation/examples/", ExamplesApi.as_view()),
    path("projects/<str:project>/evaluation/holdout/", HoldoutApi.as_view()),
]
