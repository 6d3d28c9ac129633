"""Routes the corpus API."""

from django.urls import URLPattern, path

from annotations.corpus.api import jobs, notes, projects, schema

urlpatterns: list[URLPattern] = []
api_urlpatterns = [
    path("projects/", projects.ProjectsApi.as_view()),
    path("projects/<str:project>/", projects.ProjectDetailApi.as_view()),
    path("projects/<str:project>/layers/<str:layer>/copy-to-gold/", projects.CopyToGoldApi.as_view()),
    path("projects/<str:project>/notes/<int:note>/", notes.NoteApi.as_view()),
    path("projects/<str:project>/notes/<int:note>/history/", notes.HistoryApi.as_view()),
    path("projects/<str:project>/notes/<int:note>/layers/<str:layer>/edits/", notes.EditsApi.as_view()),
    path("projects/<str:project>/active-tasks/", notes.ActiveTasksApi.as_view()),
    path("projects/<str:project>/batches/<int:batch>/undo/", notes.UndoApi.as_view()),
    path("projects/<str:project>/schema/", schema.SchemaApi.as_view()),
    path("projects/<str:project>/schema/uses/", schema.UsesApi.as_view()),
    path("projects/<str:project>/schema/rename/", schema.RenameApi.as_view()),
    path("projects/<str:project>/schema/delete/", schema.DeleteEntryApi.as_view()),
    path("projects/<str:project>/jobs/", jobs.JobsApi.as_view()),
    path("jobs/<int:job>/", jobs.JobApi.as_view()),
    path("jobs/<int:job>/cancel/", jobs.CancelApi.as_view()),
    path("jobs/<int:job>/retry/", jobs.RetryApi.as_view()),
]
