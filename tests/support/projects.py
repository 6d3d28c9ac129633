"""Creates projects, members and API clients for tests."""

from rest_framework.test import APIClient

from annotations.corpus.access import Access, get_current_access
from annotations.corpus.models import GOLD
from annotations.corpus.projects import create_project, ensure_layer, grant_role
from annotations.corpus.schema_store import extend_schema
from annotations.corpus.store import add_notes, write_rows
from clinreview.accounts.credentials import ensure_user
from clinreview.jobs.execution import execute_job
from clinreview.jobs.models import Job, Status


def make_project(documents=(), name="ward", schema=None, **layers):
    """Create a project whose gold is `documents`. Each of `layers` holds another layer's documents for those notes."""
    project = create_project(name, schema=schema)
    ids = dict(zip((document.name for document in documents), add_notes(project, documents), strict=True))
    for layer, annotated in ({GOLD: documents} | layers).items():
        extend_schema(project, annotated)
        write_rows(
            ensure_layer(project, layer),
            {ids[document.name]: document for document in annotated if not document.is_blank},
        )
    return project


def add_member(project, role, name=None):
    """Grant `role` in `project` to the user `name`, by default the role's name, and return that user's access."""
    user, _ = ensure_user(name or role)
    grant_role(project, user, role)
    return get_current_access(project, user)


def create_client(project, role="manager", name=None):
    """Return a client that is signed in to `project` with `role`. The role "outsider" is not a member."""
    client = APIClient()
    client.default_format = "json"
    user = ensure_user(name or role)[0] if role == "outsider" else add_member(project, role, name).user
    client.force_login(user)
    return client


def get_note_id(project, name="note"):
    return Access.for_system(project).get_notes().get(name=name).pk


def load_stored_document(project, name="note", layer=GOLD):
    """Return the stored document of the note `name` in `layer`."""
    access = Access.for_system(project)
    return next(access.iterate_documents(layer, access.get_notes().filter(name=name)))[1]


def finish_jobs():
    """Run all queued jobs in this process, as a worker would. A job's error is raised."""
    while job := Job.objects.filter(status=Status.QUEUED).order_by("pk").first():
        execute_job(job.pk)
