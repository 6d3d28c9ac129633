"""Creates a project with one of each kind of object, and rolls back requests to it."""

import re
from contextlib import contextmanager

from django.db import transaction
from msgspec.structs import replace

from annotations.corpus.models import Batch, Layer
from annotations.review.jobs import validate_layer
from annotations.training.jobs import predict_layer, train_models
from annotations.versions.jobs import name_version
from clinreview.jobs.models import Job
from tests.support.markup import parse_markup
from tests.support.projects import add_member, create_client, get_note_id, make_project

SENTENCE = "Day {}. [Aspirin|treatment] eased [her pain|problem|present]. No [fever|problem|absent]."
NOTES = [
    parse_markup(
        SENTENCE.format(n),
        f"n{n}",
        relations=[("T1", "TrIP", "T2")],
        labels={"Pain": "YN"[n % 2]},
        meta={"ward": n % 2},
    )
    for n in range(8)
]
FLAWED = parse_markup("Day 9. [Aspi|treatment]rin eased [her pain.|problem|absent] No fever.", "flawed")


def create_populated_project(flawed_count=1):
    """Return the project, and an existing value for each URL parameter. It has `flawed_count` notes with errors."""
    copies = [
        replace(FLAWED, name=f"flawed{index}", text=f"{FLAWED.text} Bed {index}.") for index in range(1, flawed_count)
    ]
    project = make_project([*NOTES, FLAWED, *copies], ann=NOTES[:3], bob=NOTES[:3])
    Layer.objects.filter(name__in=["ann", "bob"]).update(kind=Layer.Kind.ANNOTATOR)
    add_member(project, "annotator", "bob")
    train_models.run_inline(project, None, task="concepts")
    predict_layer.run_inline(project, None)
    validate_layer.run_inline(project, None, quick=True)
    name_version.run_inline(project, None, name="v1")
    manager, note_id = create_client(project), get_note_id(project, "n0")
    manager.post("/api/projects/ward/sets/", {"name": "sample", "size": 3})
    edit = {"op": "set_remarks", "id": "T1", "remarks": ["checked"]}
    manager.post(f"/api/projects/ward/notes/{note_id}/layers/gold/edits/", {"version": 1, "edits": [edit]})
    return project, {
        "project": "ward",
        "note": note_id,
        "layer": "gold",
        "batch": Batch.objects.latest("pk").pk,
        "job": Job.objects.latest("pk").pk,
        "finding": manager.get("/api/projects/ward/findings/").json()["results"][0]["id"],
        "member": "bob",
        "name": "sample",
        "version": "v1",
    }


def fill_route(route, values):
    return re.sub(r"\{(\w+)\}", lambda match: str(values.get(match[1], 1)), route)


@contextmanager
def roll_back_afterwards():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)
