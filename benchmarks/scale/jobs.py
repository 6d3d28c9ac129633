"""Times the jobs and commands that read or write a whole project."""

import shutil
import time
from uuid import uuid4

from benchmarks.harness import create_installation
from benchmarks.scale import corpus
from benchmarks.scale.costs import monitor_processes
from benchmarks.scale.runner import JOBS, ScenarioRunner
from benchmarks.scale.sites import ANNOTATOR, PROJECT, SAMPLE


def measure_predict(runner: ScenarioRunner) -> None:
    runner.time_job("predict/", {"model_from": SAMPLE})


def measure_scan(runner: ScenarioRunner) -> None:
    runner.time_job("words/scan/")


def measure_review(runner: ScenarioRunner) -> None:
    runner.time_job("phrases/")
    runner.time_job("comparisons/", {"layer": "gold", "against": ANNOTATOR})
    runner.time_get("/jobs/{job}/")
    runner.parameters["job"] = runner.call("POST", "phrases/")["id"]
    runner.time_request("POST", "/jobs/{job}/cancel/")
    while not runner.call("GET", "/jobs/{job}/")["finished"]:
        time.sleep(0.1)
    runner.time_request("POST", "/jobs/{job}/retry/")
    runner.call("POST", "/jobs/{job}/cancel/")


def measure_rewrite(runner: ScenarioRunner) -> None:
    """Time the jobs that change every note, and the restore of the earlier version that reverts them."""
    runner.parameters |= {"version": f"v-{uuid4().hex[:8]}", "layer": ANNOTATOR}
    runner.time_job("versions/", {"name": runner.parameters["version"]})
    runner.time_job("versions/{version}/export/", {"format": "jsonl"})
    runner.time_get("releases/{job}/")
    runner.time_job("schema/rename/", {"kind": "spans", "name": "test", "to": "exam"})
    runner.time_get("version-changes/?old={version}")
    runner.time_job("schema/delete/", {"kind": "spans", "name": "exam", "confirm": True})
    runner.time_job("layers/{layer}/copy-to-gold/", {"overwrite": True})
    runner.time_job("versions/{version}/restore/")


def measure_adjudicate(runner: ScenarioRunner) -> None:
    """Time adjudication in a project of a tenth of the size, with two annotators' layers and no gold."""
    runner.project = f"pair-{uuid4().hex[:8]}"
    runner.call("POST", "/projects/", json={"name": runner.project})
    source = corpus.write_notes(runner.site.directory / "more.jsonl", corpus.generate_notes(runner.site.size // 10))
    for name in (ANNOTATOR, "lee"):
        runner.site.app.run("user", name, "--project", runner.project, "--role", "annotator")
        runner.site.app.run("import", source, "--project", runner.project, "--layer", name)
    runner.parameters["note"] = runner.call("GET", "notes/")["results"][0]["id"]
    runner.time_request("POST", "notes/{note}/accept-agreed/")
    runner.time_job("accept-agreed/")
    runner.server.wait_for_result(runner.call("POST", "delete/", json={"name": runner.project}))


def measure_transfer(runner: ScenarioRunner) -> None:
    """Time import and export in a second project of the same size, and then delete it."""
    runner.project = f"copy-{uuid4().hex[:8]}"
    runner.time_request("POST", "/projects/", {"name": runner.project})
    with runner.site.ensure_source().open("rb") as source:
        runner.parameters["number"] = runner.time_request("POST", "imports/", files={"files": ("notes.jsonl", source)})[
            "id"
        ]
    extra = '{"name": "extra", "text": "One more."}'
    runner.time_request("POST", "imports/{number}/files/", files={"files": ("more.jsonl", extra)})
    runner.time_request("POST", "imports/{number}/preview/", {})
    runner.time_job("imports/{number}/start/", {})
    with monitor_processes(runner.list_processes) as cost:
        runner.server.wait_until_idle(runner.project)
    runner.results.add(JOBS, "The checks that follow an import", runner.site.title, cost)
    import_id = runner.time_get("imports/{number}/")["id"]
    runner.parameters["number"] = runner.time_job("exports/", {"format": "jsonl"})["id"]
    runner.time_get("exports/{number}/", "exports/{number}/file/")
    runner.time_request("DELETE", "exports/{number}/")
    last_note_id = runner.call("GET", "notes/?q=extra")["results"][-1]["id"]
    runner.time_request("POST", "delete-notes/", {"notes": [last_note_id], "confirm": True})
    runner.parameters["number"] = import_id
    runner.time_get("imports/{number}/undo/")
    runner.time_job("imports/{number}/undo/", {"confirm": True})
    runner.parameters["number"] = runner.call("POST", "imports/", files={"files": ("more.jsonl", extra)})["id"]
    runner.time_request("DELETE", "imports/{number}/")
    runner.time_request("POST", "schema/template/", {"name": "smoking"})
    runner.time_get(f"schema/rename/?name={corpus.TOPIC}&to=Smoking")
    runner.time_job("delete/", {"name": runner.project})


def measure_commands(runner: ScenarioRunner) -> None:
    """Time the commands that no job covers. `restore` writes to a new SQLite installation."""
    project_options, output_directory = ("--project", PROJECT), runner.site.directory / "out"
    output_directory.mkdir(exist_ok=True)
    runner.time_command("user", "kim")
    runner.time_command("backup", archive := output_directory / "backup.tar.gz")
    with create_installation() as app:
        runner.time_command("restore", archive, app=app)
    runner.time_command("export", *project_options, "--format", "jsonl", "--out", output_directory / "notes.jsonl")
    runner.time_command("findings", *project_options, "--format", "jsonl")
    runner.time_command("agreement", *project_options, "--layers", "gold", ANNOTATOR)
    runner.time_command("evaluate", *project_options)
    runner.time_command("lexicon suggest", *project_options, stdin="pnuemonia\n")
    (output_directory / "list.csv").write_text("kind,form,value\nmisspelling,feverr,fever\n")
    runner.time_command("lexicon import", output_directory / "list.csv", "--project", SAMPLE)
    runner.time_command("lexicon export", "--out", output_directory / "lexicon.csv", "--project", SAMPLE)
    shutil.rmtree(output_directory)


def measure_job_commands(runner: ScenarioRunner) -> None:
    """Time the commands that do the same work as a job that another scenario times."""
    runner.time_command("predict", "--project", PROJECT, "--model-from", SAMPLE)
    runner.time_command("lexicon scan", "--project", PROJECT)
    output_path = runner.site.directory / "mentions.csv"
    runner.time_command("mentions", "--project", PROJECT, "--label", "problem", "--out", output_path)
    for path in runner.site.directory.glob("mentions*.csv"):
        path.unlink()
    name = f"copy-{uuid4().hex[:8]}"
    runner.time_command("import", runner.site.ensure_source(), "--project", name)
    runner.server.create_sign_in_link(name)
    runner.server.wait_for_result(runner.call("POST", f"/projects/{name}/delete/", json={"name": name}))
