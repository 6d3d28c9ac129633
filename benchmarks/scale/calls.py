"""Times the API's requests, with one scenario for each product area. Each scenario reverts its changes."""

from itertools import count, cycle
from typing import Any
from uuid import uuid4

from benchmarks.harness import import_peer_script
from benchmarks.scale.corpus import LABELS, TOPIC
from benchmarks.scale.runner import MAX_REPEATS, ScenarioRunner
from benchmarks.scale.sites import ANNOTATOR

PAIR = f"first=gold&second={ANNOTATOR}"


def get_middle_note(runner: ScenarioRunner) -> dict[str, Any]:
    """Return a note near the middle of the project, and store its ID as the parameter `note`."""
    name = f"n{runner.site.size // 2}"
    runner.parameters["note"] = runner.call("GET", f"notes/?q={name}")["results"][0]["id"]
    return runner.call("GET", "notes/{note}/")


def measure_notes(runner: ScenarioRunner) -> None:
    span, label_cycle = get_middle_note(runner)["layers"]["gold"]["spans"][0], cycle(LABELS)
    runner.parameters |= {"layer": "gold", "rare": import_peer_script("peer_tools").RARE}

    def build_relabel_request(label: str = "") -> dict[str, Any]:
        edit = {"op": "relabel_span", "id": span["id"], "label": label or next(label_cycle)}
        return {"version": None, "edits": [edit], "key": str(uuid4())}

    runner.time_get("notes/{note}/")
    saved = runner.time_request(
        "POST", "notes/{note}/layers/{layer}/edits/", build_relabel_request, times=2 * MAX_REPEATS
    )
    runner.parameters["batch"] = saved["batch"]
    runner.time_request("POST", "batches/{batch}/undo/")
    runner.call("POST", "notes/{note}/layers/gold/edits/", json=build_relabel_request(span["label"]))
    filters = ["q={rare}", "q=fever", "q=the patient was", "q=qz", "q=fever&sort=name", "sort=name", "page=20"]
    filters += ["label=test", "status=done", "status=new", "findings=true", "sort=disagreement"]
    runner.time_get("notes/", *(f"notes/?{query}" for query in filters))
    runner.time_get(
        *(f"notes/{{note}}/{part}" for part in ("history/", "readings/", "neighbours/", "neighbours/?q=fever"))
    )


def measure_project(runner: ScenarioRunner) -> None:
    runner.time_get(
        "/projects/", "", "overview/", "jobs/", "models/", "imports/", "exports/", "experiments/", "/schema/"
    )
    runner.time_get("schema/uses/?kind=spans&name=test", "invitations/", "audit/actions/", "lexicon/terminologies/")
    runner.time_request("PATCH", "active-tasks/", {"tasks": {"concepts": True}})
    runner.time_request("PUT", "schema/", runner.time_get("schema/"))
    runner.time_request("PATCH", "", {"guidelines": "Mark whole phrases."})
    runner.time_request("POST", "/account/tokens/", {"name": "script"})
    runner.parameters["token"] = runner.time_get("/account/tokens/")[-1]["id"]
    runner.time_request("DELETE", "/account/tokens/{token}/")
    runner.time_request("POST", "/account/password/", {"new": uuid4().hex})


def measure_inbox(runner: ScenarioRunner) -> None:
    findings = runner.time_get("findings/summary/", "findings/progress/", "patterns/", "findings/")["results"]
    runner.parameters["finding"] = findings[0]["id"]
    runner.time_get("findings/{finding}/places/", "findings/{finding}/reading/", "phrases/")
    open_findings = iter(findings)
    runner.time_request(
        "POST", "decisions/", lambda: {"verdict": "accepted", "findings": [next(open_findings)["id"]]}, times=5
    )
    occurrences = runner.time_get("places/?q=fever&to=test")["results"][:30]
    fixes = [
        {"note": occurrence["note_id"], "edits": occurrence["edits"]}
        for occurrence in occurrences
        if occurrence.get("edits")
    ]
    runner.time_request("POST", "fixes/", {"title": "fever", "places": fixes})
    for decision in runner.time_get("decisions/")["results"]:
        runner.parameters["decision"] = decision["id"]
        runner.time_request("POST", "decisions/{decision}/undo/")


def measure_words(runner: ScenarioRunner) -> None:
    span, numbers = get_middle_note(runner)["layers"]["gold"]["spans"][0], count()
    word = runner.time_get("words/?queue=acronyms", "words/look-up/?word=pnuemonia", "words/")["results"][0][
        "variants"
    ][0]
    runner.time_request("POST", "words/preview/", {"words": [word["id"]], "options": [{"action": "accept"}]})
    decided = runner.time_request("POST", "words/decide/", {"words": [word["id"]], "action": "skip"})
    runner.time_request("POST", "words/undo/", decided["undo"])
    runner.time_request(
        "POST", "words/send/", {"note": runner.parameters["note"], "start": span["start"], "end": span["end"]}
    )
    runner.time_request(
        "POST", "lexicon/entries/", lambda: {"add": [{"kind": "word", "form": f"zorb{'a' * next(numbers)}"}]}
    )
    runner.time_request(
        "PATCH", "lexicon/entries/", {"ids": [runner.time_get("lexicon/entries/")["results"][0]["id"]], "pos": "noun"}
    )
    for change in runner.time_get("lexicon/history/")["results"][:2]:
        runner.parameters["change"] = change["id"]
        runner.time_request("POST", "lexicon/history/{change}/undo/")
    _measure_sense_and_name(runner)
    runner.time_get("lexicon/", "lexicon/concepts/?q=fever", "lexicon/export/", "cues/")
    runner.time_request("POST", "cues/try/", {"text": "No fever or chills."}, times=MAX_REPEATS)
    runner.time_request("POST", "cues/", {"new": {"phrase": "not a trace of", "label": "absent"}})
    runner.time_request("DELETE", "cues/")


def _measure_sense_and_name(runner: ScenarioRunner) -> None:
    """Time the confirmation of an abbreviation's sense, and the erasure of a word that is filed under `person`."""
    runner.parameters["note"] = runner.call("GET", 'notes/?q=" IV "')["results"][0]["id"]
    start = runner.call("GET", "notes/{note}/")["text"].index(" IV ") + 1
    sense = {"note": runner.parameters["note"], "start": start, "end": start + 2, "sense": "intravenous"}
    runner.call("POST", "words/undo/", json=runner.time_request("POST", "words/confirm/", sense)["undo"])
    runner.call("POST", "lexicon/entries/", json={"add": [{"kind": "gazetteer", "form": "zorbek", "value": "person"}]})
    runner.time_request("POST", "words/erase/", {"word": "zorbek"})


def measure_resources(runner: ScenarioRunner) -> None:
    """Time imports of small files into a separate lexicon. Other benchmarks import large files."""
    shared_lexicon_id = runner.call("GET", "lexicon/")["id"]
    runner.time_request("POST", "lexicon/", {"name": f"own-{uuid4().hex[:8]}"})
    terms = "format-version: 1.2\nontology: own\n\n[Term]\nid: OWN:1\nname: Fever\n"
    runner.time_job("lexicon/import/", files={"file": ("own.obo", terms)})
    runner.parameters["terminology"] = runner.call("GET", "lexicon/")["terminologies"][0]["id"]
    runner.time_request("DELETE", "lexicon/terminologies/{terminology}/")
    runner.time_request("PUT", "lexicon/", {"lexicon": shared_lexicon_id})
    runner.time_job("labels/vectors/?kind=words", files={"file": ("vectors.txt", "fever 1 0\ncough 0 1\n")})
    runner.time_request("DELETE", "labels/vectors/?kind=words")


def measure_labels(runner: ScenarioRunner) -> None:
    runner.time_get(
        "labels/topics/", "labels/word-classes/", "labels/setup/", "cohort/", "cohort/?differing=true", "cohort/export/"
    )
    draft = {"topic": TOPIC, "triggers": {"terms": ["fever", "pyrexia"]}}
    version = runner.time_get(f"labels/triggers/?topic={TOPIC}")["version"]
    runner.time_request("POST", "labels/triggers/preview/", draft, times=3)
    runner.time_request("POST", "labels/triggers/suggestions/", draft)
    runner.time_request("PUT", "labels/triggers/", draft | {"version": version})
    runner.time_request("DELETE", f"labels/triggers/?topic={TOPIC}")
    runner.time_request("POST", "labels/defaults/", {"name": TOPIC, "values": ["Y", "N"]})
    runner.time_request("PATCH", "labels/setup/", {"words_only": False})


def measure_scores(runner: ScenarioRunner) -> None:
    runner.time_get(f"agreement/?{PAIR}", f"agreement/disputes/?task=concepts&{PAIR}")
    runner.time_get("evaluation/", "evaluation/holdout/", "evaluation/examples/?task=concepts")


def measure_team(runner: ScenarioRunner) -> None:
    runner.parameters |= {"member": "lee", "name": f"set-{uuid4().hex[:8]}"}
    runner.time_request("POST", "members/", {"name": "lee", "role": "annotator", "confirm": True})
    runner.time_request("POST", "members/{member}/link/")
    runner.time_request("POST", "sets/", {"name": runner.parameters["name"], "size": 100})
    runner.time_job("assignments/", {"annotators": ["lee", ANNOTATOR], "note_set": runner.parameters["name"]})
    runner.time_get("members/", "queue/", "sets/", "active-learning/", "versions/", "audit/", "audit/export/")
    runner.time_request("PUT", "active-learning/", {"on": False})
    runner.time_request("POST", "members/{member}/withdraw/")
    runner.time_request("DELETE", "members/{member}/")
    runner.call("POST", f"members/{ANNOTATOR}/withdraw/")
    runner.time_request("PATCH", "sets/{name}/", {"locked": False})
    runner.time_request("DELETE", "sets/{name}/")
