"""Documents and helpers for the tests of assignments, adjudication and gold versions."""

from annotations.corpus.models import Layer
from nlp_engine.document import Document
from tests.support.markup import parse_markup
from tests.support.projects import finish_jobs, get_note_id, load_stored_document, make_project

API = "/api/projects/ward/"

RELATIONS = [("T1", "TrAP", "T2")]

AGREED = parse_markup(
    "[Aspirin|treatment] for [pain|problem|present].", "same", relations=RELATIONS, labels={"CAD": "N"}
)

DISPUTED_ANN = parse_markup(
    "[Heparin|treatment] for [clots|problem|present], no [fever|problem|absent].", "split", relations=RELATIONS
)

DISPUTED_BOB = parse_markup(
    "[Heparin|treatment] for [clots|problem|possible], [no fever|problem|present].", "split", relations=RELATIONS
)


def create_double_annotated_project():
    """Return a project in which `ann` and `bob` agree on note `same` and disagree on note `split`."""
    project = make_project(
        [AGREED.strip_annotations(), DISPUTED_ANN.strip_annotations()],
        ann=[AGREED, DISPUTED_ANN],
        bob=[AGREED, DISPUTED_BOB],
    )
    Layer.objects.exclude(name="gold").update(kind=Layer.Kind.ANNOTATOR)
    return project


def run_project_job(client, path, body=None, api=API):
    """POST `body` to `path` under `api`, run the resulting job, and return its status."""
    job = client.post(api + path, body or {}).json()
    finish_jobs()
    return client.get(f"/api/jobs/{job['id']}/").json()


def relabel_first_span(client, project, label):
    edits = [{"op": "relabel_span", "id": load_stored_document(project, "same").spans[0].id, "label": label}]
    client.post(f"{API}notes/{get_note_id(project, 'same')}/layers/gold/edits/", {"version": None, "edits": edits})


UNANNOTATED_NOTES = [
    Document(name=f"n{n:02}", text=f"Visit {n}: has gout.", meta={"ward": "AAAB"[n % 4]}) for n in range(20)
]
