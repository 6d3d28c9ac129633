"""Collects each app's routes: `urlpatterns` for its pages, and `api_urlpatterns` under /api/."""

from importlib import import_module

from django.conf import settings
from django.urls import URLPattern, URLResolver, include, path
from drf_spectacular.views import SpectacularAPIView

from clinreview.web.pages import BundleView
from clinreview.web.views import ApiDocsPage, check_health

# Routes are tried in order, and those that open and save a note are the most frequent.
_url_modules = [import_module(f"{app}.urls") for app in dict.fromkeys(["annotations.corpus", *settings.FEATURE_APPS])]

urlpatterns: list[URLPattern | URLResolver] = [
    path("health/", check_health, name="health"),
    path("bundle/", BundleView.as_view(), name="bundle"),
    path("api/", ApiDocsPage.as_view(url_name="api-schema"), name="api-docs"),
    path("api/schema/", SpectacularAPIView.as_view(), name="api-schema"),
    path("api/", include([pattern for module in _url_modules for pattern in module.api_urlpatterns])),
    *(pattern for module in _url_modules for pattern in module.urlpatterns),
]
