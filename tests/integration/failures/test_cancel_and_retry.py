"""Cancels and retries jobs on PostgreSQL and Redis, with the subtasks spread over several workers."""

import pytest

from tests.integration.failures.instrumented_installation import (
    InstrumentedInstallation,
    build_notes,
    get_started_job,
    wait_for_result,
)
from tests.support.processes import wait_until

NOTE_COUNT, LOCKED_COUNT = 12, 3


@pytest.fixture(scope="module")
def site(postgres, redis, tmp_path_factory):
    home = tmp_path_factory.mktemp("cancel") / "home"
    installation = InstrumentedInstallation(home, DATABASE_URL=postgres.create_database(), CELERY_BROKER_URL=redis.url)
    api = installation.load(build_notes(NOTE_COUNT))
    with installation.run_server(workers=2):
        yield installation, api


def cancel_at_breakpoint(installation, api, function, sql, path, **body):
    """Start a job, and cancel it while a worker is paused after `sql` in `function`."""
    installation.breakpoint.set_condition(function, sql)
    job = get_started_job(api.post(path, json=body))
    installation.breakpoint.wait_until_hit()
    assert api.post(f"/jobs/{job['id']}/cancel/").ok
    installation.breakpoint.release()
    assert api.wait_for_job(job)["status"] == "cancelled"
    return job


def retry_job(api, job):
    return wait_for_result(api, api.post(f"/jobs/{job['id']}/retry/").json())


def get_visible_state(api):
    models = [(model["id"], model["active"]) for model in api.get("models/?all=true").json()]
    return models, api.get("evaluation/").json().get("models")


def test_a_cancelled_training_leaves_nothing_and_its_retry_respects_a_new_lock(site):
    installation, api = site
    job = cancel_at_breakpoint(installation, api, "training.train_task", "INSERT INTO training_trainedmodel", "train/")
    assert get_visible_state(api) == ([], None)
    wait_until(lambda: not list(installation.home.glob("projects/*/models/*")))
    assert api.post("sets/", json={"name": "test", "size": LOCKED_COUNT}).ok
    assert api.patch("sets/test/", json={"locked": True}).ok
    assert retry_job(api, job)["concepts"]["notes"] == NOTE_COUNT - LOCKED_COUNT
    assert api.get("evaluation/").json()["notes"]["concepts"]["scored"] == LOCKED_COUNT


@pytest.mark.parametrize("path", ["train/", "predict/"])
def test_a_job_that_is_cancelled_while_it_predicts_changes_nothing_until_its_retry(site, path):
    installation, api = site
    wait_for_result(api, get_started_job(api.post("train/", json={"task": "concepts", "predict": False})))
    state_before = get_visible_state(api)
    job = cancel_at_breakpoint(installation, api, "training.predict_shard", "SELECT", path)
    assert get_visible_state(api) == state_before
    retry_job(api, job)
    assert api.get("evaluation/").json()["is_outdated"] is False


def test_a_cancelled_experiment_resumes_and_scores_as_an_undisturbed_one(site):
    installation, api = site
    design = {"settings": {"concepts": {"features": ["words"]}}, "folds": 3}
    job = cancel_at_breakpoint(installation, api, "experiments.trial", "SELECT", "experiments/", design=design)
    experiment_id = retry_job(api, job)["experiment"]
    wait_for_result(api, get_started_job(api.post(f"experiments/{experiment_id}/repeat/")))
    repeated, retried = api.get("experiments/").json()["results"]
    assert retried["tables"][1] == repeated["tables"][1]
