"""The routes of the Language model page and its API."""

from django.urls import path

from annotations.llm import api
from annotations.llm.pages import LlmPage

urlpatterns = [path("projects/<str:project>/llm/", LlmPage.as_view(), name="llm")]
api_urlpatterns = [
    path("projects/<str:project>/llm/", api.StatusApi.as_view()),
    path("projects/<str:project>/llm/prompts/", api.PromptsApi.as_view()),
    path("projects/<str:project>/llm/prompts/<int:number>/", api.PromptApi.as_view()),
    path("projects/<str:project>/llm/active-prompt/", api.ActivePromptApi.as_view()),
    path("projects/<str:project>/llm/preview/", api.PreviewApi.as_view()),
    path("projects/<str:project>/llm/trials/", api.TrialsApi.as_view()),
    path("projects/<str:project>/llm/runs/", api.RunsApi.as_view()),
    path("projects/<str:project>/llm/cache/", api.CacheApi.as_view()),
]
