"""Sends SIGKILL to the worker and the server during each kind of job and during a bulk fix.

The tests share one installation. Each process is killed while a breakpoint pauses it at a known statement.
"""

import io
import zipfile
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import pytest
import requests
from msgspec.structs import replace

from clinreview.jobs.registry import list_job_definitions
from tests.integration.failures.fork_server import kill_processes, run_fork_server
from tests.integration.failures.instrumented_installation import (
    SECOND_CHUNK,
    build_notes,
    count_notes,
    encode_documents,
    get_job,
    get_remarks,
    get_started_job,
    list_note_ids,
    post_remark,
    start_import,
    wait_for_result,
    wait_until_idle,
)
from tests.support.encoders import write_tiny_encoder
from tests.support.llm_server import run_stand_in_server
from tests.support.markup import parse_markup
from tests.support.processes import is_listening, wait_until


class Site:
    """A server and a worker, in separate processes."""

    def __init__(self, installation, api, start_command, llm_server):
        self.installation, self.api, self.llm_server = installation, api, llm_server
        self.start_command = start_command
        self.breakpoint = installation.breakpoint
        self.start_server()
        self.start_worker()

    def start_server(self):
        self.server = self.start_command("serve", "--port", self.installation.port, "--workers", 0)
        wait_until(lambda: is_listening(self.installation.port))

    def start_worker(self):
        self.worker = self.start_command("worker")

    def wait_for_breakpoint(self, job):
        assert self.breakpoint.wait_until_hit(should_abort=lambda: get_job(self.api, job)["finished"]) == self.worker


@pytest.fixture(scope="module")
def running_site(copy_installation, tmp_path_factory):
    installation, api = copy_installation(tmp_path_factory.mktemp("kills") / "home")
    env = installation.env | {"CLINREVIEW_ENCODERS": write_tiny_encoder(tmp_path_factory.mktemp("encoder"))}
    with run_stand_in_server() as llm_server, run_fork_server(env | llm_server.variables) as start:
        yield Site(installation, api, start, llm_server)


@pytest.fixture
def site(running_site):
    running_site.api.project = "ward"
    yield running_site
    running_site.breakpoint.release()
    if not running_site.server.is_running():
        running_site.start_server()
    if not running_site.worker.is_running():
        running_site.start_worker()


def create_project(api, name, documents):
    assert api.post("/projects/", json={"name": name}).ok
    api.project = name
    wait_for_result(api, get_started_job(start_import(api, documents)))
    wait_until_idle(api)


def build_post(path, **body):
    return lambda api: api.post(path, json=body)


def build_setup(*actions):
    """Return a function that sends each of `actions` and waits for the jobs that it starts."""

    def prepare(api):
        for action in actions:
            response = action(api)
            assert response.ok, response.text
            wait_until_idle(api)

    return prepare


def build_getter(path, extract=lambda response: response):
    """Return a function that gets `path` with an API client and applies `extract` to the JSON."""
    return lambda api: extract(api.get(path).json())


def build_layer_getter(name):
    def extract_counts(overview):
        return next(((entry["notes"], entry["spans"]) for entry in overview["layers"] if entry["name"] == name), None)

    return build_getter("overview/", extract_counts)


def build_layer_import(name):
    return lambda api: start_import(api, build_notes(40), layer=name)


def build_invitation(name):
    return build_post("members/", name=name, role="annotator")


def build_latest_getter(path):
    return lambda api: api.get(path).json()["results"][0]


def count_exported_lines(api):
    file = (
        api.get(f"exports/{build_latest_getter('exports/')(api)['id']}/file/")
        if build_getter("exports/")(api)["count"]
        else None
    )
    return len(file.content.splitlines()) if file else 0


def list_released_files(api):
    archive = api.get(f"releases/{build_latest_getter('jobs/')(api)['id']}/")
    return sorted(zipfile.ZipFile(io.BytesIO(archive.content)).namelist()) if archive else []


def promote_first_run(api):
    return api.post(f"runs/{build_latest_getter('experiments/')(api)['runs'][0]['id']}/promote/")


def ask_second_opinion(api):
    finding_id, host = build_latest_getter("findings/")(api)["id"], api.get("second-opinions/").json()["host"]
    return api.post("second-opinions/", json={"findings": [finding_id], "host": host})


def delete_last_note(api):
    api.post("delete-notes/", json={"notes": list_note_ids(api)[-1:], "confirm": True}).raise_for_status()


class KillScenario(NamedTuple):
    """A job to kill.

    Each of `breakpoints` is (job name, SQL) or (job name, SQL, hit number). The result of `get_state` must change to
    `expected_state` only when the job ends.
    """

    app: str
    start_job: Any
    breakpoints: list
    get_state: Any
    expected_state: Any
    prepare: Any = build_setup()
    documents: Any = None  # if set, the job runs in a new project with these notes


# The end of a single-transaction job: all its work is written, and none of it is committed.
BEFORE_COMMIT = "ending"
UNANNOTATED_NOTES = [replace(note, spans=(), labels={}, done=()) for note in build_notes(40)]
GOLD = {"problem": 80, "treatment": 40}
start_experiment = build_post("experiments/", design={"settings": {"concepts": {}}, "folds": 2})
get_model_tasks = build_getter("models/", lambda models: [model["task"] for model in models])
get_validation_stage = build_getter("findings/summary/", lambda summary: summary["run"] and summary["run"]["stage"])
PROGRESS_SQL = "UPDATE jobs_job"

SCENARIOS = {
    "import": KillScenario(
        "transfer",
        lambda api: start_import(api, build_notes(600, "new")),
        [("import_upload", *SECOND_CHUNK)],
        lambda api: (count_notes(api), build_layer_getter("gold")(api)[0], build_getter("notes/?q=new")(api)["count"]),
        (640, 640, 600),
        documents=build_notes(40),
    ),
    "undo an import": KillScenario(
        "transfer",
        lambda api: api.post(f"imports/{build_latest_getter('imports/')(api)['id']}/undo/"),
        [("take_import_out", "DELETE FROM corpus_note ")],
        count_notes,
        0,
        documents=build_notes(40),
    ),
    "annotate with a language model": KillScenario(
        "llm",
        build_post("llm/runs/"),
        [("predict", "INSERT INTO llm_run"), ("predict_batch", "INSERT INTO corpus_notelayer")],
        build_layer_getter("llm"),
        (4, {}),
        documents=build_notes(4),
    ),
    "try a prompt": KillScenario(
        "llm",
        build_post("llm/trials/", prompts=[0]),
        [("try_prompts", "INSERT INTO llm_trialnote")],
        build_getter("llm/trials/", lambda comparison: comparison["scored_notes"]),
        4,
        documents=build_notes(4),
    ),
    "export": KillScenario("transfer", build_post("exports/"), [("export_file", "INSERT")], count_exported_lines, 40),
    "export a workbook": KillScenario(
        "tables",
        build_post("mentions/export/", label="problem"),
        [("export_workbook", "INSERT")],
        build_getter("exports/", lambda page: sum(entry["status"] == "done" for entry in page["results"])),
        1,
        documents=build_notes(4),
    ),
    "train": KillScenario(
        "training",
        build_post("train/"),
        [("train", "corpus_note"), ("train_task", "INSERT"), ("put_to_use", "UPDATE")],
        get_model_tasks,
        ["concepts"],
        documents=[replace(note, labels={}, done=("concepts",)) for note in build_notes(12)],
    ),
    "predict": KillScenario(
        "training",
        build_post("predict/"),
        [("predict", "INSERT INTO corpus_layer"), ("predict_shard", "corpus_labelcount"), ("publish", "UPDATE")],
        build_layer_getter("predicted"),
        (40, GOLD),
        build_setup(build_post("train/", task="concepts", predict=False)),
    ),
    "validate": KillScenario(
        "review",
        build_post("validate/"),
        [("validate", "corpus_note"), ("first_list", "INSERT"), ("fold", PROGRESS_SQL), ("refine", "INSERT")],
        lambda api: get_validation_stage(api) == "full",
        True,
    ),
    "compare two layers": KillScenario(
        "review",
        build_post("comparisons/", layer="gold", against="other"),
        [("compare", "INSERT")],
        build_getter("findings/summary/", lambda summary: len(summary["comparisons"])),
        1,
        build_setup(build_layer_import("other")),
    ),
    "ask for a second opinion": KillScenario(
        "review",
        ask_second_opinion,
        [("ask_second_opinion", "INSERT INTO review_secondopinion")],
        build_getter("findings/", lambda page: sum(bool(finding["opinion"]) for finding in page["results"])),
        1,
        documents=[parse_markup("Takes [warfari|treatment]n daily.")],
    ),
    "count phrases": KillScenario(
        "review",
        build_post("phrases/"),
        [("count_phrases", "INSERT INTO review_phrase")],
        build_getter("phrases/", lambda table: table["phrases"]["count"]),
        10,
    ),
    "drill": KillScenario(
        "review",
        build_post("drill/"),
        [("drill", "corpus_note")],
        build_getter(
            "findings/progress/", lambda progress: ((progress["drill"] or {}).get("result") or {}).get("notes")
        ),
        40,
    ),
    "draw a quality sample": KillScenario(
        "review",
        build_post("quality/", size=10),
        [("create_sample", "INSERT INTO review_sampledpassage")],
        build_getter("quality/", lambda quality: len(quality["passages"])),
        10,
    ),
    "scan for words": KillScenario(
        "words",
        build_post("words/scan/"),
        [("scan", "corpus_note"), ("count_shard", PROGRESS_SQL), ("fill_queues", "INSERT")],
        build_getter("words/?q=zorbexed", lambda queue: queue["count"]),
        1,
    ),
    "import a lexicon": KillScenario(
        "lexicon",
        lambda api: api.post(
            "lexicon/import/?kind=abbreviation", files={"file": ("list.csv", "ZQX,zorbex quotient\n")}
        ),
        [("import_files", "INSERT INTO lexicon_entry")],
        build_getter("lexicon/history/", lambda history: history["count"]),
        1,
        documents=build_notes(4),
    ),
    "load vectors": KillScenario(
        "labels",
        lambda api: api.post("labels/vectors/?kind=words", files={"file": ("v.txt", "pain 1 2\nrash 3 4\n")}),
        [("load_vectors", "INSERT")],
        build_getter("labels/setup/", lambda setup: list(setup["vectors"])),
        ["words"],
        documents=build_notes(4),
    ),
    "experiment": KillScenario(
        "experiments",
        start_experiment,
        [("run_experiment", "INSERT"), ("trial", PROGRESS_SQL), ("end_round", "INSERT")],
        build_getter("experiments/", lambda page: sum(len(entry["runs"]) for entry in page["results"])),
        1,
        documents=build_notes(12),
    ),
    "promote a run": KillScenario(
        "experiments",
        promote_first_run,
        [("promote", "SELECT"), ("train_run_task", "INSERT")],
        get_model_tasks,
        ["concepts"],
        build_setup(start_experiment),
        build_notes(12),
    ),
    "copy to gold": KillScenario(
        "corpus",
        build_post("layers/other/copy-to-gold/"),
        [("copy_to_gold", BEFORE_COMMIT)],
        build_layer_getter("gold"),
        (40, GOLD),
        build_setup(build_layer_import("other")),
        UNANNOTATED_NOTES,
    ),
    "rename a label": KillScenario(
        "corpus",
        build_post("schema/rename/", kind="spans", name="treatment", to="drug"),
        [("rename_label", BEFORE_COMMIT)],
        build_layer_getter("gold"),
        (40, {"problem": 80, "drug": 40}),
        documents=build_notes(40),
    ),
    "name a version": KillScenario(
        "versions",
        build_post("versions/", name="first"),
        [("name_version", BEFORE_COMMIT)],
        build_getter("versions/", lambda versions: [(entry["name"], entry["facts"]["notes"]) for entry in versions]),
        [("first", 4)],
        documents=build_notes(4),
    ),
    "restore a version": KillScenario(
        "versions",
        build_post("versions/first/restore/"),
        [("restore_version", BEFORE_COMMIT)],
        build_layer_getter("gold"),
        (40, GOLD),
        build_setup(
            build_post("versions/", name="first"),
            build_post("schema/delete/", kind="spans", name="treatment", confirm=True),
        ),
        build_notes(40),
    ),
    "export a version": KillScenario(
        "versions",
        build_post("versions/release/export/"),
        [("export_version", "INSERT")],
        list_released_files,
        ["README.md", "corpus.jsonl", "guidelines.md"],
        build_setup(build_post("versions/", name="release")),
    ),
    "assign": KillScenario(
        "team",
        build_post("assignments/", annotators=["ann"], overlap=0),
        [("assign", BEFORE_COMMIT)],
        build_getter("members/", lambda members: sum(member["assigned"] for member in members)),
        4,
        build_setup(build_invitation("ann")),
        build_notes(4),
    ),
    "accept what is agreed": KillScenario(
        "team",
        build_post("accept-agreed/"),
        [("accept_all_agreed", BEFORE_COMMIT)],
        build_layer_getter("gold"),
        (40, GOLD),
        build_setup(
            build_invitation("cat"), build_invitation("dan"), build_layer_import("cat"), build_layer_import("dan")
        ),
        UNANNOTATED_NOTES,
    ),
}


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_killed_job_has_no_visible_effect_until_it_reruns_and_completes(site, name):
    scenario, api = SCENARIOS[name], site.api
    if scenario.documents:
        create_project(api, name.replace(" ", "-"), scenario.documents)
    scenario.prepare(api)
    before, job = scenario.get_state(api), None
    assert before != scenario.expected_state
    for function, sql, *hit_number in scenario.breakpoints:
        point = (
            ("clinreview.jobs.lifecycle.finish_job", "SELECT")
            if sql == BEFORE_COMMIT
            else (f"{scenario.app}.{function}", sql)
        )
        site.breakpoint.set_condition(*point, *hit_number)
        if job:
            site.start_worker()
        job = job or get_started_job(scenario.start_job(api))
        site.wait_for_breakpoint(job)
        kill_processes(site.worker)
        assert (get_job(api, job)["status"], scenario.get_state(api)) == ("running", before)
        kill_processes(site.server)
        site.start_server()
        assert (get_job(api, job)["finished"], scenario.get_state(api)) == (None, before)
    site.start_worker()
    wait_for_result(api, job)
    assert scenario.get_state(api) == scenario.expected_state
    wait_until_idle(api)
    wait_until(lambda: not site.installation.list_temp_files())


def reorder_queues(api):
    build_setup(build_invitation("eve"), lambda api: start_import(api, [replace(UNANNOTATED_NOTES[0], name="more")]))(
        api
    )
    build_setup(build_post("assignments/", annotators=["eve"], overlap=0))(api)
    api.put("active-learning/", json={"on": True}).raise_for_status()


# Jobs that another operation starts implicitly, so the test finds them in the job list.
IMPLICIT_JOBS = {
    "review.check_imported": ("corpus_note", lambda api: start_import(api, build_notes(4, "new"))),
    "team.reorder_queues": ("UPDATE team_assignment", reorder_queues),
}


@pytest.mark.parametrize("function", IMPLICIT_JOBS)
def test_a_killed_implicit_job_runs_again(site, function):
    api, (sql, trigger) = site.api, IMPLICIT_JOBS[function]
    create_project(api, kind := function.rpartition(".")[2], build_notes(12))
    site.breakpoint.set_condition(function, sql)
    trigger(api)
    assert site.breakpoint.wait_until_hit() == site.worker
    kill_processes(site.worker)
    job = build_latest_getter("jobs/")(api)
    assert (job["kind"], job["status"]) == (kind, "running")
    site.start_worker()
    wait_for_result(api, job)


# These jobs train the CNN, which is too slow for a test, so they are cancelled while their worker is dead.
SLOW_JOBS = {
    "labels.compare": ("labels/compare/", "comparison"),
    "labels.repeat": ("labels/repeat-cnn/", "repeats"),
}


@pytest.mark.parametrize("function", SLOW_JOBS)
def test_a_job_that_is_cancelled_while_its_worker_is_dead_does_not_run_again(site, function):
    api, (path, result) = site.api, SLOW_JOBS[function]
    site.breakpoint.set_condition(function, "corpus_note")
    site.wait_for_breakpoint(job := get_started_job(api.post(path, json={})))
    kill_processes(site.worker)
    assert api.post(f"/jobs/{job['id']}/cancel/").json()["step"] == "Cancelling"
    site.start_worker()
    assert api.wait_for_job(job)["status"] == "cancelled"
    assert not api.get("labels/setup/").json()[result]


def test_a_killed_encoder_fold_keeps_the_first_list_and_can_be_cancelled(site):
    api = site.api
    create_project(api, "encoder-fold", build_notes(4))
    [encoder] = api.get("findings/summary/").json()["encoders"]
    site.breakpoint.set_condition("review.encoder_fold", PROGRESS_SQL)
    site.wait_for_breakpoint(job := get_started_job(api.post("validate/", json={"encoder": encoder, "quick": True})))
    kill_processes(site.worker)
    api.post(f"/jobs/{job['id']}/cancel/").raise_for_status()
    site.start_worker()
    assert (api.wait_for_job(job)["status"], get_validation_stage(api)) == ("cancelled", "quick")


DELETIONS = {"team.purge_search_index", "team.remove_project"}


def test_deleted_text_leaves_the_disk_although_the_worker_is_killed(site):
    api = site.api

    def is_on_disk(trigram):
        return any(trigram in file.read_bytes() for file in site.installation.home.rglob("*") if file.is_file())

    create_project(
        api, "doomed", [replace(UNANNOTATED_NOTES[0], name=f"n{n}", text=text) for n, text in enumerate(("ʬʭʬ", "ʡʢʡ"))]
    )
    triggers = {"purge_search_index": ("corpus_project", "ʡʢʡ", delete_last_note)}
    triggers["remove_project"] = ("DELETE", "ʬʭʬ", build_post("delete/", name="doomed"))
    for function, (sql, text, trigger) in triggers.items():
        site.breakpoint.set_condition(f"team.{function}", sql)
        response = trigger(api)
        assert site.breakpoint.wait_until_hit() == site.worker
        kill_processes(site.worker)
        assert is_on_disk(text.encode())
        if response:
            assert api.get("notes/").status_code == 404
            assert "cannot be stopped" in api.post(f"/jobs/{response.json()['id']}/cancel/").json()["detail"]
        site.start_worker()
        wait_until(lambda: not is_on_disk(text.encode()))  # noqa: B023
    wait_for_result(api, response.json())


def test_every_job_function_is_killed_here():
    killed = {f"{scenario.app}.{condition[0]}" for scenario in SCENARIOS.values() for condition in scenario.breakpoints}
    declared = {definition.name for definition in list_job_definitions() if not definition.name.startswith("tests.")}
    only_chained = {"pages.train_and_predict"}  # its subtasks are those of training.train
    killed.add("review.encoder_fold")
    assert declared - only_chained == killed | DELETIONS | IMPLICIT_JOBS.keys() | SLOW_JOBS.keys()


def test_an_import_that_is_killed_twice_fails_is_rolled_back_and_can_be_retried(site):
    api, job = site.api, None
    create_project(api, "twice", build_notes(4))
    for _ in range(2):
        site.breakpoint.set_condition("transfer.import_upload", *SECOND_CHUNK)
        if job:
            site.start_worker()
        site.wait_for_breakpoint(job := job or get_started_job(start_import(api, build_notes(600, "new"))))
        kill_processes(site.worker)
    wait_until(lambda: get_job(api, job)["no_worker"])
    site.start_worker()
    assert "interrupted twice" in api.wait_for_job(job)["error"]
    wait_until(lambda: build_latest_getter("imports/")(api)["status"] == "uploaded")
    assert build_layer_getter("gold")(api)[0] == count_notes(api) == 4
    assert wait_for_result(api, api.post(f"/jobs/{job['id']}/retry/").json())["counts"]["notes"] == 600
    assert build_layer_getter("gold")(api)[0] == count_notes(api) == 604


def test_the_next_command_rolls_back_a_killed_import_command_and_deletes_its_files(site, tmp_path):
    kill_processes(site.worker)
    with zipfile.ZipFile(source := tmp_path / "notes.zip", "w") as archive:
        archive.writestr("notes.jsonl", encode_documents(build_notes(600, "new")))
    site.breakpoint.set_condition("annotations.transfer.importing.run_import", *SECOND_CHUNK)
    command = site.start_command("import", source, "--project", "ward")
    assert site.breakpoint.wait_until_hit() == command
    kill_processes(command)
    assert (count_notes(site.api), build_latest_getter("imports/")(site.api)["status"]) == (40, "storing")
    assert len(site.installation.export_layer()) == 40
    assert "storing" not in [entry["status"] for entry in site.api.get("imports/").json()["results"]]
    assert len(list(site.installation.home.glob(".scratch/*/"))) == 1  # the server's


def test_a_retry_restarts_if_the_cancelled_jobs_partial_results_were_deleted(site):
    api = site.api
    create_project(api, "afresh", build_notes(4))
    site.breakpoint.set_condition("training.predict_shard", "SELECT")
    site.wait_for_breakpoint(job := get_started_job(api.post("predict/", json={})))
    api.post(f"/jobs/{job['id']}/cancel/")
    site.breakpoint.release()
    assert api.wait_for_job(job)["status"] == "cancelled"
    delete_last_note(api)
    assert wait_for_result(api, api.post(f"/jobs/{job['id']}/retry/").json())["notes"] == 3


def test_a_bulk_fix_is_atomic_and_acknowledged_edits_survive_a_server_kill(site):
    api = site.api
    create_project(api, "bulk", build_notes(300))
    pages = (api.get("notes/", params={"page": page, "page_size": 100}).json()["results"] for page in (1, 2, 3))
    ids = [note["id"] for page in pages for note in page]
    fixes = [{"note": note, "edits": [{"op": "remove_span", "id": "T3"}]} for note in ids]
    fix, before = build_post("fixes/", title="No fever", places=fixes), build_layer_getter("gold")(api)
    assert post_remark(api, ids[0], "saved").ok
    site.breakpoint.set_condition("annotations.corpus.editing.edit_notes", *SECOND_CHUNK)
    with ThreadPoolExecutor() as executor:
        fix_future = executor.submit(fix, api)
        assert site.breakpoint.wait_until_hit(should_abort=fix_future.done) == site.server
        kill_processes(site.server)
    assert isinstance(fix_future.exception(), requests.ConnectionError)
    site.start_server()
    assert (build_layer_getter("gold")(api), api.get("decisions/").json()["count"]) == (before, 0)
    assert get_remarks(api, ids[0]) == ["saved"]
    assert fix(api).json()["size"] == 300
    kill_processes(site.server)
    site.start_server()
    assert build_layer_getter("gold")(api) == (300, {"problem": 300, "treatment": 300})
