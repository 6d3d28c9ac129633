"""Random sequences of API operations, with the invariants that must hold wherever two features meet."""

import json
import os
from inspect import signature
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from annotations.corpus.access import Access
from annotations.corpus.models import Note
from annotations.corpus.schema_store import get_label_mapping
from annotations.corpus.store import compute_text_digest
from annotations.training.models import TrainedModel
from annotations.transfer.exporting import export_layer
from nlp_engine.editing.edits import Edit, ExpectFree
from tests.support.markup import parse_markup
from tests.support.projects import create_client, finish_jobs, make_project

pytestmark = pytest.mark.django_db

MAX_EXAMPLES = int(os.environ.get("STATEFUL_EXAMPLES", "4"))  # raise it for a longer search
KINDS = ("spans", "relations", "labels")
PATIENT_WORDS = ("Abelworth", "Bricknell", "Cordwain", "Dunmarrow", "Elsgrove", "Farthingale")
SYMPTOMS = ("cough", "fever", "nausea", "headache")
NEW_NAMES = ("alpha", "beta", "symptom", "drug")  # few, so that old names get reused

indexes = st.integers(0, 11)
kinds = st.sampled_from(KINDS)
project_numbers = count()


def build_note(index):
    """Each patient has two notes. Every third note has a span that ends one letter early, for the inbox to find."""
    patient, symptom = PATIENT_WORDS[index // 2], SYMPTOMS[index % len(SYMPTOMS)]
    drug = "[aspiri|drug]n" if index % 3 == 0 else "[aspirin|drug]"
    return parse_markup(
        f"{patient} visit {index}: [{symptom}|symptom], given {drug}. Then [x-ray|scan] for {patient}, all stable.",
        f"n{index}",
        relations=[("T2", "treats", "T1"), ("T3", "checks", "T1")],
        labels={"Fever": "Y" if symptom == "fever" else "N", "Cough": "Y" if symptom == "cough" else "N"},
        meta={"patient": patient},
    )


def select(items, index):
    return items[index % len(items)]


class ProjectMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        name = f"ward{next(project_numbers)}"
        self.project = make_project([build_note(index) for index in range(2 * len(PATIENT_WORDS))], name)
        self.client = create_client(self.project)
        self.api = f"/api/projects/{name}/"
        self.batch_ids = []
        self.decision_ids = []
        self.versions = {}  # by name: the gold export and the schema
        self.dismissals = []  # note name, edits, and the schema revision of their label names
        self.held_out_patients = set()
        self.import_count = 0

    def get(self, path):
        response = self.client.get(self.api + path)
        assert response.status_code == 200, response.content
        return response.json()

    def post(self, path, body=None, expected=(200, 201, 202)):
        """Return the reply, or None if it is a refusal that `expected` allows."""
        response = self.client.post(self.api + path, body or {})
        assert response.status_code in expected, response.content
        finish_jobs()
        return response.json() if response.status_code < 400 else None

    def run_job(self, path, body=None):
        job = self.client.get(f"/api/jobs/{self.post(path, body)['id']}/").json()
        assert job["status"] == "done", job
        return job["result"]

    def get_names(self, kind):
        return [entry["name"] for entry in self.get("schema/").get(kind, ())]

    def get_note(self, index):
        note_ids = Note.objects.filter(project=self.project).order_by("pk").values_list("pk", flat=True)
        return self.get(f"notes/{select(list(note_ids), index)}/")

    def get_findings(self):
        return self.get("findings/?limit=1000")["results"]

    def export(self, layer="gold"):
        self.project.refresh_from_db()
        with TemporaryDirectory() as directory:
            export_layer(Access.for_system(self.project), path := Path(directory, "export.jsonl"), "jsonl", layer)
            return [json.loads(line) for line in path.read_text().splitlines()]

    def get_snapshot(self):
        return self.export(), self.get("schema/")

    def check_reversible(self, apply_operation):
        """Apply an operation that returns its batch ID, and check that undo and redo give the same exports."""
        before = self.get_snapshot()
        batch_id = apply_operation()
        if (after := self.get_snapshot()) == before:
            return
        for expected in (before, after):
            reply = self.post(f"batches/{batch_id}/undo/")
            assert (reply["skipped"], self.get_snapshot()) == ({}, expected)
            batch_id = reply["batch"]
        self.batch_ids.append(batch_id)

    def check_edit(self, note, edit):
        def apply_edit():
            body = {"version": note["layers"]["gold"]["version"], "edits": [edit]}
            reply = self.post(f"notes/{note['id']}/layers/gold/edits/", body, expected=(200, 409))
            return reply and reply["batch"]

        self.check_reversible(apply_edit)

    def check_schema_change(self, action, **body):
        self.check_reversible(lambda: self.run_job(f"schema/{action}/", body)["batch"])

    @rule(note_index=indexes, label_index=indexes)
    def add_span(self, note_index, label_index):
        note, label = self.get_note(note_index), select(self.get_names("spans"), label_index)
        start = note["text"].index("stable")
        self.check_edit(note, {"op": "add_span", "start": start, "end": start + len("stable"), "label": label})

    @rule(note_index=indexes, span_index=indexes)
    def remove_span(self, note_index, span_index):
        note = self.get_note(note_index)
        if spans := note["layers"]["gold"]["spans"]:
            self.check_edit(note, {"op": "remove_span", "id": select(spans, span_index)["id"]})

    @rule(note_index=indexes, label_index=indexes, value=st.sampled_from(["Y", "N", None]))
    def set_document_label(self, note_index, label_index, value):
        name = select(self.get_names("labels"), label_index)
        self.check_edit(self.get_note(note_index), {"op": "set_label", "name": name, "value": value})

    @rule(note_index=indexes, is_done=st.booleans())
    def set_done(self, note_index, is_done):
        self.check_edit(self.get_note(note_index), {"op": "set_done", "done": is_done})

    @rule(kind=kinds, index=indexes, new_name=st.sampled_from(NEW_NAMES))
    def rename_entry(self, kind, index, new_name):
        if (names := self.get_names(kind)) and new_name not in names:
            finding_count = len(self.get_findings())
            self.check_schema_change("rename", kind=kind, name=select(names, index), to=new_name)
            assert len(self.get_findings()) == finding_count

    @rule(kind=kinds, index=indexes, keep=st.sampled_from(["source", "target", "neither"]))
    def merge_entries(self, kind, index, keep):
        if len(names := self.get_names(kind)) > 1:
            self.check_schema_change(
                "rename", kind=kind, name=select(names, index), to=select(names, index + 1), keep=keep
            )

    @rule(kind=kinds, index=indexes)
    def delete_entry(self, kind, index):
        if len(names := self.get_names(kind)) > 1:
            self.check_schema_change("delete", kind=kind, name=select(names, index), confirm=True)

    @precondition(lambda self: self.batch_ids)
    @rule(index=indexes)
    def undo_earlier_batch(self, index):
        batch_id = self.batch_ids.pop(-1 - index % len(self.batch_ids))
        if reply := self.post(f"batches/{batch_id}/undo/", expected=(200, 409)):
            self.batch_ids.append(reply["batch"])

    @rule(patient=st.sampled_from(PATIENT_WORDS), label=st.sampled_from(NEW_NAMES), is_gold=st.booleans())
    def import_note(self, patient, label, is_gold):
        self.import_count += 1
        record = {
            "name": f"imported{self.import_count}",
            "text": f"Rash in {patient} at call {self.import_count}, now stable.",
            "spans": [{"start": 0, "end": 4, "label": label}],
            "meta": {"patient": patient},
        }
        upload = {"files": [SimpleUploadedFile("note.jsonl", json.dumps(record).encode())]}
        import_id = self.client.post(self.api + "imports/", upload, format="multipart").json()["id"]
        schema = self.get("schema/")
        self.run_job(f"imports/{import_id}/start/", {"options": {"layer": "gold" if is_gold else "llm"}})
        assert is_gold or self.get("schema/") == schema

    @rule(patient_index=st.integers(0, 1))
    def lock_one_note(self, patient_index):
        patient = PATIENT_WORDS[patient_index]
        if patient not in self.held_out_patients:
            assert self.post("sets/", {"name": patient, "search": f"visit {2 * patient_index}:"})["notes"] == 1
            assert self.client.patch(f"{self.api}sets/{patient}/", {"locked": True}).status_code == 204
            self.held_out_patients.add(patient)

    @rule(task=st.sampled_from(["concepts", "labels"]))
    def train(self, task):
        if not any(task in note.get("done", ()) and note.get("spans") and note.get("labels") for note in self.export()):
            return
        schema = self.get("schema/")
        self.run_job("train/", {"task": task, "method": "crf" if task == "concepts" else "rules"})
        assert self.get("schema/") == schema
        model = TrainedModel.objects.get(project=self.project, task=task, active=True)
        notes = Note.objects.filter(project=self.project, meta__patient__in=self.held_out_patients)
        assert model.all_digests or task == "labels"  # label rules may be unaffected by the notes
        assert model.all_digests.isdisjoint(compute_text_digest(note.text) for note in notes)
        model_bytes = b"".join(path.read_bytes() for path in model.directory.rglob("*") if path.is_file()).lower()
        assert not [patient for patient in self.held_out_patients if patient.lower().encode() in model_bytes]

    @rule()
    def predict(self):
        schema = self.get("schema/")
        self.run_job("predict/")
        assert self.get("schema/") == schema

    @rule()
    def validate(self):
        self.run_job("validate/", {"quick": True})

    @rule(index=indexes, verdict=st.sampled_from(["accepted", "dismissed"]))
    def decide_finding(self, index, verdict):
        if not (findings := self.get_findings()):
            return
        finding = select(findings, index)
        decision = self.post("decisions/", {"verdict": verdict, "findings": [finding["id"]]})
        if verdict == "accepted":
            self.decision_ids.append(decision["id"])
        elif edits := decode_edits(finding):
            self.project.refresh_from_db()
            self.dismissals.append((finding["note"], edits, self.project.schema_revision))

    @precondition(lambda self: self.decision_ids)
    @rule()
    def undo_decision(self):
        self.post(f"decisions/{self.decision_ids.pop()}/undo/", expected=(200, 409))

    @rule()
    def name_version(self):
        name = f"v{len(self.versions)}"
        self.run_job("versions/", {"name": name})
        self.versions[name] = self.get_snapshot()

    @precondition(lambda self: self.versions)
    @rule(index=indexes)
    def restore_version(self, index):
        name = select(list(self.versions), index)
        self.check_reversible(lambda: self.run_job(f"versions/{name}/restore/")["batch"])
        expected_notes, expected_schema = self.versions[name]
        for note, expected_note in zip(self.export(), expected_notes, strict=False):
            assert note | {"schema": None} == expected_note | {"schema": None}  # other layers may need more entries
        for kind in KINDS:
            assert {entry["name"] for entry in expected_schema.get(kind, ())} <= set(self.get_names(kind))

    @invariant()
    def check_annotations_fit_the_schema(self):
        self.project.refresh_from_db()
        schema = self.project.schema
        relation_types = {entry.name: entry for entry in schema.relations}
        values = {entry.name: entry.values for entry in schema.labels}
        assert all(entry.pairs for entry in schema.relations)
        assert {label for entry in schema.relations for pair in entry.pairs for label in pair} <= {*schema.span_labels}
        for row in Access.for_system(self.project).get_annotation_rows().exclude(layer__name="llm"):
            annotations = row.annotations
            label_by_id = {span.id: span.label for span in annotations.spans}
            assert set(label_by_id.values()) <= set(schema.span_labels)
            assert all(value in values[name] for name, value in annotations.labels.items())
            for relation in annotations.relations:
                assert relation_types[relation.label].allows(label_by_id[relation.head], label_by_id[relation.tail])

    @invariant()
    def check_dismissals_stay(self):
        open_fixes = [(finding["note"], decode_edits(finding)) for finding in self.get_findings()]
        for note_name, edits, revision in self.dismissals:
            assert (note_name, get_label_mapping(self.project, revision).map_edits(edits)) not in open_fixes


def decode_edits(finding):
    return tuple(edit for edit in msgspec.convert(finding["edits"], list[Edit]) if not isinstance(edit, ExpectFree))


def test_a_sequence_of_every_operation_keeps_the_invariants():
    machine = ProjectMachine()
    operations = [
        (machine.lock_one_note, 0),
        (machine.validate,),
        (machine.decide_finding, 0, "dismissed"),
        (machine.decide_finding, 0, "accepted"),
        (machine.train, "concepts"),
        (machine.name_version,),
        (machine.add_span, 1, 0),
        (machine.rename_entry, "spans", 0, "alpha"),
        (machine.validate,),
        (machine.predict,),
        (machine.undo_decision,),
        (machine.merge_entries, "labels", 0, "neither"),
        (machine.remove_span, 2, 0),
        (machine.delete_entry, "spans", 1),
        (machine.undo_earlier_batch, 0),
        (machine.import_note, PATIENT_WORDS[0], "beta", True),
        (machine.import_note, PATIENT_WORDS[3], "drug", False),
        (machine.set_document_label, 4, 0, "Y"),
        (machine.set_done, 4, False),
        (machine.restore_version, 0),
        (machine.validate,),
        (machine.train, "labels"),
    ]
    for operation, *arguments in operations:
        operation(**dict(zip(signature(operation).parameters, arguments, strict=True)))
        machine.check_annotations_fit_the_schema()
        machine.check_dismissals_stay()
    assert (len(machine.dismissals), len(machine.get_findings()) > 0) == (1, True)
    assert {span["label"] for note in machine.export("predicted") for span in note["spans"]} >= {"drug", "symptom"}


def test_random_sequences_keep_the_invariants():
    options = settings(max_examples=MAX_EXAMPLES, stateful_step_count=25, phases=[Phase.generate])
    run_state_machine_as_test(ProjectMachine, settings=options)
