"""Routes the pages and the API of imports and exports."""

from django.urls import path

from annotations.transfer import pages
from annotations.transfer.api import exports, imports

urlpatterns = [
    path("projects/<str:project>/import/", pages.ImportPage.as_view(), name="import"),
    path("projects/<str:project>/export/", pages.ExportPage.as_view(), name="export"),
]
api_urlpatterns = [
    path("projects/<str:project>/imports/", imports.ImportsApi.as_view()),
    path("projects/<str:project>/imports/<int:number>/", imports.ImportApi.as_view()),
    path("projects/<str:project>/imports/<int:number>/files/", imports.FilesApi.as_view()),
    path("projects/<str:project>/imports/<int:number>/preview/", imports.PreviewApi.as_view()),
    path("projects/<str:project>/imports/<int:number>/start/", imports.StartApi.as_view()),
    path("projects/<str:project>/imports/<int:number>/undo/", imports.UndoImportApi.as_view()),
    path("projects/<str:project>/exports/", exports.ExportsApi.as_view()),
    path("projects/<str:project>/exports/<int:number>/", exports.ExportApi.as_view()),
    path("projects/<str:project>/exports/<int:number>/file/", exports.ExportFileApi.as_view()),
]
