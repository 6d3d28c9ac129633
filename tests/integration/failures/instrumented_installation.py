"""Provides an installation with SQL breakpoints, and the HTTP requests that the failure tests send to it."""

import msgspec

from tests.integration.failures.breakpoints import SqlBreakpoint
from tests.support.installation import Installation
from tests.support.markup import parse_markup
from tests.support.processes import wait_until

# A breakpoint condition: the second chunk of notes has just been written.
SECOND_CHUNK = ("UPDATE corpus_layer", 2)
DRUGS, PROBLEMS = ("Aspirin", "Heparin", "Insulin", "Morphine"), ("her pain", "the rash", "nausea", "his cough", "gout")


def build_notes(count, prefix="n"):
    sentence = "Day {} of {}. [{}|treatment] eased [{}|problem|present]. No [fever|problem|absent]. Zorbexed twice."
    return [
        parse_markup(
            sentence.format(index, prefix, DRUGS[index % 4], PROBLEMS[index % 5]),
            f"{prefix}{index}",
            labels={"Pain": "NY"[index % 5 == 0]},
        )
        for index in range(count)
    ]


def encode_documents(documents):
    return b"\n".join(map(msgspec.json.encode, documents))


class InstrumentedInstallation(Installation):
    def __init__(self, home, **variables):
        super().__init__(home, DJANGO_SETTINGS_MODULE="tests.integration.failures.breakpoint_settings", **variables)
        self.breakpoint = SqlBreakpoint(home.parent)

    def list_temp_files(self):
        """Return the temporary files of commands and jobs. None should exist after its owner has ended."""
        return [*self.home.glob(".scratch/*/*"), *self.home.glob("projects/*/jobs/*")]


def get_started_job(response):
    assert response.status_code == 202, response.text
    return response.json().get("job", response.json())


def start_import(api, documents, **options):
    upload = api.post("imports/", files={"files": ("notes.jsonl", encode_documents(documents))}).json()
    return api.post(f"imports/{upload['id']}/start/", json={"options": options})


def get_job(api, job):
    return api.get(f"/jobs/{job['id']}/").json()


def wait_for_result(api, job):
    status = api.wait_for_job(job)
    assert (status["status"], status["error"]) == ("done", "")
    return status["result"]


def wait_until_idle(api):
    wait_until(lambda: all(job["finished"] for job in api.get("jobs/").json()["results"]))


def list_note_ids(api):
    return [note_id["id"] for note_id in api.get("notes/").json()["results"]]


def count_notes(api):
    return api.get("overview/").json()["notes"]


def post_remark(api, note_id, text):
    edit = {"op": "set_remarks", "id": "T1", "remarks": [text]}
    return api.post(f"notes/{note_id}/layers/gold/edits/", json={"version": None, "edits": [edit]})


def get_remarks(api, note_id):
    return api.get(f"notes/{note_id}/").json()["layers"]["gold"]["spans"][0].get("remarks", [])
