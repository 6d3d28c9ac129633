"""Times the features that turn annotations into a study's data. Each scenario reverts its changes to annotations."""

from benchmarks.scale import corpus
from benchmarks.scale.calls import get_middle_note
from benchmarks.scale.costs import monitor_processes
from benchmarks.scale.runner import JOBS, MAX_REPEATS, ScenarioRunner
from benchmarks.scale.sites import SAMPLE


def measure_quality(runner: ScenarioRunner) -> None:
    runner.time_job("quality/", {"size": 20})
    runner.parameters["passage"] = runner.time_get("quality/")["passages"][0]["id"]
    version = runner.time_get("quality/passages/{passage}/")["version"]
    runner.time_request("PUT", "quality/passages/{passage}/", {"version": version})


def measure_coding(runner: ScenarioRunner) -> None:
    with monitor_processes(runner.list_processes) as cost:
        while runner.call("GET", "coding/phrases/?layer=gold")["pending_note_count"]:
            pass
    runner.results.add(JOBS, "Index the phrases of the coding page", runner.site.title, cost)
    entries = runner.time_get("coding/phrases/?layer=gold")["phrases"]["results"]
    entry = next(entry for entry in entries if entry["candidates"])
    runner.parameters |= (phrase := {"layer": "gold", "label": entry["label"], "phrase": entry["phrase"]})
    get_middle_note(runner)
    runner.time_get(
        "coding/mentions/?layer=gold&label={label}&phrase={phrase}", "notes/{note}/candidates/?label=problem&q=fever"
    )
    decided = runner.time_request("POST", "coding/decisions/", phrase | {"code": entry["candidates"][0]["id"]})
    runner.time_request("POST", "coding/undo/", decided["undo"])


def measure_tables(runner: ScenarioRunner) -> None:
    runner.time_get(*(f"mentions/{route}label=problem" for route in ("?", "?table=notes&", "export/?")))
    runner.time_job("mentions/export/", {"label": "problem"})


def measure_patients(runner: ScenarioRunner) -> None:
    get_middle_note(runner)
    queries = "patient_of={note}", "sort=meta:date", 'meta={{"date":">= 2020-01-01"}}', "q=fever&sort=meta:date"
    runner.time_get(*(f"notes/?{query}" for query in queries), "notes/{note}/neighbours/?patient_of={note}")
    runner.time_get("cohort/?by=patient&rollup=latest", "cohort/?q=fever", "cohort/concepts/?q=fever")


def measure_recognizers(runner: ScenarioRunner) -> None:
    draft = {"name": "problem", "recognizers": {"terms": ["fever", "chest pain"]}}
    entry = next(entry for entry in runner.time_get("recognizers/")["spans"] if entry["name"] == draft["name"])
    runner.time_request("POST", "recognizers/preview/", draft, times=3)
    runner.time_request("PUT", "recognizers/", draft)
    runner.call("PUT", "recognizers/", json=draft | {"recognizers": entry["recognizers"]})
    runner.time_request("POST", "schema/import/", runner.time_get("schema/export/"))


def measure_annotate(runner: ScenarioRunner) -> None:
    """Time the sample project's models on new text, with another note in each request."""
    runner.time_get("next-note/")
    runner.project, notes = SAMPLE, iter(list(corpus.generate_notes(MAX_REPEATS)))
    runner.time_request("POST", "annotate/", lambda: {"texts": [next(notes)[0]]}, times=MAX_REPEATS)
    runner.time_get("pipeline/")
