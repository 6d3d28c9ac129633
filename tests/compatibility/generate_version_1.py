"""Write the fixtures in `version_1/` by driving commit 85d2dde through its commands and API.

    git worktree add ../release 85d2dde
    python tests/compatibility/generate_version_1.py ../release

The notes are invented. The built-in lexicon is replaced by a small one, which keeps the fixtures small and free of
third-party data. This script imports nothing from the current source.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import requests

OUTPUT_DIRECTORY = Path(__file__).with_name("version_1")
PROBLEMS = ["chest pain", "asthma", "cough", "nausea", "asthma", "fever"]
TREATMENTS = ["aspirin", "ibuprofen", "albuterol", "prednisone", "heparin"]
SAMPLE_TEXTS = [
    "Day 40. She takes aspirin for nausea. No asthma. An ECG was done.",
    "Day 41. She takes naproxen for wheezing. No chills. She has asthma.",
]
SMALL_LEXICON_PROGRAM = """
import platformdirs
from nlp_engine.lexical.builtin import _fingerprint
from nlp_engine.lexical.entries import Entry, Term
from nlp_engine.lexical.parts.compile import compile_part
groups = {"disorder": ["chest pain", "fever", "cough", "asthma", "wheezing"], "drug": ["aspirin", "naproxen"]}
terms = [Term(name, name, "starter", True, group=group) for group, names in groups.items() for name in names]
words = dict.fromkeys("day she takes for no an was done has".split(), 6.0)
directory = platformdirs.user_cache_path("clinreview") / "lexicon" / _fingerprint()
directory.mkdir(parents=True)
records = [Entry("abbreviation", "ECG", "electrocardiogram"), *terms]
compile_part(records, directory, title="built-in", frequencies=words, dictionary=words)
"""
PREDICTION_PROGRAM = """
import sys, zipfile, tempfile, json, msgspec
from pathlib import Path
from nlp_engine.lexical import Lexicon
from nlp_engine.pipeline import Pipeline
with tempfile.TemporaryDirectory() as directory:
    zipfile.ZipFile(sys.argv[1]).extractall(directory)
    pipeline = Pipeline.load(f"{directory}/model", lexicon=Lexicon.open(Path(directory, "model/lexicon")))
    print(msgspec.json.encode(pipeline.predict(json.loads(sys.argv[2]))).decode())
"""
FINDING_KEY_PROGRAM = """
import sys, json, msgspec
from nlp_engine.validation.finding import Finding
records = json.loads(sys.argv[1])
print(json.dumps([{"finding": record, "key": msgspec.convert(record, Finding).key} for record in records]))
"""
SHAPE = {"start": 4, "end": 9, "label": "problem"}
FINDING_EDITS = [
    [{"op": "expect_free", "start": 4, "end": 9}, {"op": "add_span", **SHAPE}],
    [{"op": "add_span", **SHAPE, "attributes": {"assertion": "absent"}}],
    [{"op": "remove_span", "id": "T1", "expect": SHAPE}],
    [{"op": "resize_span", "id": "T1", "expect": SHAPE, "start": 0, "end": 9, "fragments": []}],
    [{"op": "relabel_span", "id": "T1", "expect": SHAPE, "label": "test"}],
    [{"op": "merge_span", "id": "T2", "expect": SHAPE, "into": "T1", "expect_into": SHAPE}],
    [{"op": "set_attribute", "id": "T1", "expect": SHAPE, "name": "assertion", "value": "absent", "was": "present"}],
    [{"op": "add_relation", "head": SHAPE, "tail": "T2", "label": "TrAP"}],
    [{"op": "remove_relation", "id": "R1", "was": "TrAP"}],
    [{"op": "relabel_relation", "id": "R1", "label": "TrIP", "was": "TrAP"}],
    [{"op": "set_label", "name": "Asthma", "value": "Y", "was": "N"}],
]


def build_note(index):
    """Return note `index` as a JSON Lines record. The last three notes have one error each."""
    treated, denied = PROBLEMS[index % 6], PROBLEMS[(index + 2) % 6]
    markup = (
        f"Day {index}. She takes [{TREATMENTS[index % 5]}|treatment] for [{treated}|problem|present]. "
        f"No [{denied}|problem|absent]. [An ECG|test] was done."
    )
    markup = {
        21: markup.replace("[An ECG|test]", "An ECG"),
        22: markup.replace("[An ECG|test] was done.", "[An ECG|treatment] was done. Some diarhea."),
        23: markup.replace("|problem|absent].", ".|problem|absent]"),
    }.get(index, markup)
    text, spans = "", []
    for piece_index, piece in enumerate(re.split(r"\[(.*?)\]", markup)):
        words, *fields = piece.split("|")
        if piece_index % 2:
            span = {"id": f"T{len(spans) + 1}", "start": len(text), "end": len(text) + len(words), "label": fields[0]}
            spans.append(span | ({"attributes": {"assertion": fields[1]}} if fields[1:] else {}))
        text += words
    return {
        "id": f"n{index:02}",
        "text": text,
        "meta": {"patient": f"p{index}"},
        "spans": spans,
        "relations": [{"id": "R1", "head": "T1", "tail": "T2", "label": "TrAP"}],
        "labels": {"Asthma": "Y" if treated == "asthma" else "N"},
    }


class Release:
    """The released commit, with a data directory of its own."""

    def __init__(self, checkout, directory):
        self.checkout, self.directory, self.home = checkout, directory, directory / "home"
        self.environment = os.environ | {
            "PYTHONPATH": str(checkout),
            "CLINREVIEW_HOME": str(self.home),
            "XDG_CACHE_HOME": str(directory / "cache"),
        }
        self.session = requests.Session()
        self.session.trust_env = False
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]

    def run_python(self, *arguments):
        command = [sys.executable, *map(str, arguments)]
        return subprocess.check_output(command, env=self.environment, cwd=self.checkout, text=True)

    def run_command(self, *arguments):
        return self.run_python("-m", "clinreview", *arguments)

    def export_layer(self, layer):
        path = self.directory / f"{layer}.jsonl"
        self.run_command("export", "--project", "ward", "--format", "jsonl", "--layer", layer, "--out", path)
        return [json.loads(line) for line in path.read_text().splitlines()]

    @contextmanager
    def serve(self):
        command = [sys.executable, "-m", "clinreview", "serve", "--port", str(self.port), "--workers", "1"]
        with subprocess.Popen(command, env=self.environment, cwd=self.checkout) as server:
            try:
                while not self.is_listening():
                    time.sleep(0.2)
                yield
            finally:
                server.terminate()

    def is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def send(self, method, path, **options):
        path = path if path.startswith("/") else f"/projects/ward/{path}"
        response = self.session.request(method, f"http://127.0.0.1:{self.port}/api{path}", **options)
        assert response.ok, (path, response.text)
        return response

    def get(self, path):
        return self.send("GET", path).json()

    def post(self, path, **body):
        return self.send("POST", path, json=body).json()

    def wait_until_idle(self):
        while any(not job["finished"] for job in self.get("jobs/")["results"]):
            time.sleep(0.3)

    def run_job(self, path, **body):
        self.post(path, **body)
        self.wait_until_idle()


def fill_project(release):
    """Store one of everything that format version 1 can hold."""
    note_ids = {note["name"]: note["id"] for note in release.get("notes/")["results"]}
    entries = [
        {"kind": "misspelling", "form": "diarhea", "value": "diarrhea"},
        {"kind": "abbreviation", "form": "RAD", "value": "reactive airway disease", "hints": ["wheezing"]},
        {"kind": "gazetteer", "form": "zelvastatin", "value": "drug"},
    ]
    release.post("lexicon/entries/", add=entries)
    release.post("cues/", new={"phrase": "nil {by way|in terms} of", "label": "absent"})
    triggers = {"terms": ["asthma", "reactive airways"]}
    release.send("PUT", "labels/triggers/", json={"topic": "Asthma", "triggers": triggers, "version": 0})
    vectors = "asthma 1 0 0 0\nfever 0 1 0 0\ncough 0 0 1 0\n"
    release.send("POST", "labels/vectors/?kind=words", files={"file": ("vectors.txt", vectors)})
    release.wait_until_idle()
    release.post("sets/", name="test", size=3)
    release.send("PATCH", "sets/test/", json={"locked": True})
    release.run_job("versions/", name="v1")
    remark = {"op": "set_remarks", "id": "T1", "remarks": ["dose unclear"]}
    release.post(f"notes/{note_ids['n00']}/layers/gold/edits/", version=None, edits=[remark])
    release.run_job("validate/")
    findings = release.get("findings/")["results"]
    release.post(
        "decisions/", verdict="dismissed", findings=[next(f["id"] for f in findings if f["kind"] == "missing")]
    )
    release.post("decisions/", verdict="accepted", findings=[next(f["id"] for f in findings if f["kind"] == "label")])
    release.run_job("versions/", name="v2")
    release.run_job("train/", task="assertions", method="crf")
    for task, method in [("concepts", None), ("assertions", "svm"), ("relations", None), ("labels", "wide")]:
        release.run_job("train/", task=task, method=method)
    release.run_job("predict/")
    release.run_job("experiments/", design={"task": "labels", "folds": 2, "settings": {"labels": {"method": "wide"}}})
    release.run_job("words/scan/")
    release.run_job("train/", task="concepts", version="v9")  # fails, and can be retried


def predict_with_assertion_crf(release, active_models):
    """Return the spans that the earlier assertion model (ID 1) predicts, and put the active models back."""
    release.send("POST", "models/1/activate/")
    release.run_job("predict/")
    spans = [note["spans"] for note in release.export_layer("predicted")]
    for model in active_models:
        release.send("POST", f"models/{model['id']}/activate/")
    release.run_job("predict/")
    return spans


def record_state(release):
    """Return what the release reports, for the tests to compare with."""
    crf_spans = predict_with_assertion_crf(release, release.get("models/"))
    layers = {layer: release.export_layer(layer) for layer in ("gold", "predicted", "ann")}
    paths = ["schema/", "decisions/", "findings/", "versions/", "models/", "experiments/", "jobs/", "sets/"]
    paths += ["lexicon/entries/", "labels/triggers/?topic=Asthma", "version-changes/?old=v1"]
    responses = {path: release.get(path) for path in paths}
    model = next(model for model in responses["models/"] if model["task"] == "concepts")
    archive_path = OUTPUT_DIRECTORY / "model.zip"
    archive_path.write_bytes(release.send("GET", f"models/{model['id']}/download/").content)
    predictions = json.loads(release.run_python("-c", PREDICTION_PROGRAM, archive_path, json.dumps(SAMPLE_TEXTS)))
    return {
        "layers": layers,
        "assertion_crf_predictions": crf_spans,
        "responses": responses,
        "downloaded_model_predictions": predictions,
    }


def compute_finding_keys(release):
    """Return the release's key for a finding with each kind of edit."""
    fields = {"note": "n°1", "start": 4, "end": 9, "task": "concepts", "kind": "missing", "score": 0.5}
    fields |= dict.fromkeys(("reason", "action", "label", "pattern", "title"), "")
    findings = [fields | {"edits": edits} for edits in FINDING_EDITS]
    return json.loads(release.run_python("-c", FINDING_KEY_PROGRAM, json.dumps(findings)))


def write_fixtures(checkout, directory):
    release = Release(checkout, directory)
    release.run_python("-c", SMALL_LEXICON_PROGRAM)
    for layer, count in [("gold", 24), ("ann", 3)]:
        path = directory / f"{layer}-input.jsonl"
        path.write_text("".join(json.dumps(build_note(index)) + "\n" for index in range(count)))
        release.run_command("import", path, "--project", "ward", "--layer", layer)
    token = release.run_command("user", "kim", "--project", "ward", "--role", "manager", "--token").split()[-1]
    release.session.headers["Authorization"] = f"Token {token}"
    with release.serve():
        fill_project(release)
        state = record_state(release)
        description = release.send("GET", "/schema/", headers={"Accept": "application/json"}).json()
    (OUTPUT_DIRECTORY / "expected.json").write_text(json.dumps(state) + "\n")
    (OUTPUT_DIRECTORY / "finding_keys.json").write_text(json.dumps(compute_finding_keys(release)) + "\n")
    (OUTPUT_DIRECTORY / "openapi.json").write_text(json.dumps(description) + "\n")
    release.run_command("backup", directory / "backup.tar.gz")
    shutil.copy(directory / "backup.tar.gz", OUTPUT_DIRECTORY)
    (release.home / "secret_key").unlink()
    with tarfile.open(OUTPUT_DIRECTORY / "home.tar.xz", "w:xz") as archive:
        archive.add(release.home, "home")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        write_fixtures(Path(sys.argv[1]).resolve(), Path(temporary_directory))
