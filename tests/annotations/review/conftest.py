import pytest

from clinreview.jobs.models import Job
from tests.support.findings import NOTES, fill_inbox
from tests.support.projects import create_client, finish_jobs, get_note_id, make_project

API = "/api/projects/ward/"


class Inbox:
    """A client for the review API, signed in as one member of `project`."""

    def __init__(self, project, role="reviewer"):
        self.project, self.client = project, create_client(project, role)

    def get(self, path, **query):
        response = self.client.get(API + path, query)
        assert response.status_code == 200, response.content
        return response.json()

    def post(self, path, **body):
        return self.client.post(API + path, body)

    def list_findings(self, **query):
        return self.get("findings/", **query)["results"]

    def list_note_names(self, **query):
        return [finding["note"] for finding in self.list_findings(**query)]

    def get_finding(self, note):
        return self.list_findings(note=get_note_id(self.project, note))[0]

    def decide(self, verdict, *findings):
        takes = {finding["id"]: len(finding["takes"]) for finding in findings}
        return self.post("decisions/", verdict=verdict, findings=list(takes), takes=takes)

    def undo(self, decision_response):
        return self.post(f"decisions/{decision_response.json()['id']}/undo/")

    def change_label(self, old, new, kind="spans"):
        """Rename, merge or delete a schema entry, and return the batch ID."""
        path, body = ("rename", {"to": new}) if new else ("delete", {"confirm": True})
        response = self.post(f"schema/{path}/", kind=kind, name=old, **body)
        finish_jobs()
        self.project.refresh_from_db()
        return Job.objects.get(pk=response.json()["id"]).result["batch"]

    def edit_gold(self, note, *edits):
        response = self.post(f"notes/{get_note_id(self.project, note)}/layers/gold/edits/", version=None, edits=edits)
        assert response.status_code == 200, response.content
        return response.json()


@pytest.fixture
def create_inbox(db):
    return Inbox


@pytest.fixture
def inbox(db):
    return Inbox(fill_inbox(make_project(NOTES)))
