"""Routes of the versions app."""

from django.urls import path

from annotations.versions import api
from annotations.versions.pages import VersionsPage

_API_VIEWS = {
    "versions/": api.VersionsApi,
    "versions/<str:version>/restore/": api.RestoreApi,
    "versions/<str:version>/export/": api.ExportVersionApi,
    "version-changes/": api.ChangesApi,
    "releases/<int:job>/": api.ReleaseApi,
}

urlpatterns = [path("projects/<str:project>/versions/", VersionsPage.as_view(), name="versions")]
api_urlpatterns = [path(f"projects/<str:project>/{route}", view.as_view()) for route, view in _API_VIEWS.items()]
