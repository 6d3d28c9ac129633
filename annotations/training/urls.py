"""The routes of the Models page and the training API."""

from django.urls import path

from annotations.training import api, pages

urlpatterns = [path("projects/<str:project>/models/", pages.ModelsPage.as_view(), name="models")]
api_urlpatterns = [
    path("projects/<str:project>/models/", api.ModelsApi.as_view()),
    path("projects/<str:project>/models/<int:model>/activate/", api.ActivateApi.as_view()),
    path("projects/<str:project>/models/<int:model>/download/", api.DownloadApi.as_view()),
    path("projects/<str:project>/train/", api.TrainApi.as_view()),
    path("projects/<str:project>/train/estimate/", api.EstimateApi.as_view()),
    path("projects/<str:project>/predict/", api.PredictApi.as_view()),
]
