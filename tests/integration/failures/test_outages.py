"""Stops and restarts Redis and PostgreSQL under a server and a worker that keep running."""

from contextlib import contextmanager

import pytest
import requests

from tests.integration.failures.instrumented_installation import (
    SECOND_CHUNK,
    InstrumentedInstallation,
    build_notes,
    count_notes,
    get_job,
    get_remarks,
    get_started_job,
    list_note_ids,
    post_remark,
    start_import,
    wait_for_result,
    wait_until_idle,
)
from tests.support.processes import build_cli_command, run_process, wait_until


@pytest.fixture(scope="module")
def site(postgres, redis, tmp_path_factory):
    home = tmp_path_factory.mktemp("outages") / "home"
    installation = InstrumentedInstallation(home, DATABASE_URL=postgres.create_database(), CELERY_BROKER_URL=redis.url)
    api = installation.load(build_notes(4))
    with (
        run_process(build_cli_command("worker"), installation.env) as worker,
        installation.run_server(workers=0) as server,
    ):
        yield installation, api
        assert worker.poll() is server.poll() is None


@contextmanager
def stop_temporarily(server):
    server.stop()
    try:
        yield
    finally:
        server.start()


def get_health(installation):
    return requests.get(f"http://127.0.0.1:{installation.port}/health/", timeout=120)


def test_a_redis_outage_loses_no_job(site, redis):
    installation, api = site
    installation.breakpoint.set_condition("transfer.export_file", "INSERT")
    running_job = get_started_job(api.post("exports/", json={}))
    installation.breakpoint.wait_until_hit()
    lost_message_job = get_started_job(api.post("exports/", json={}))
    with stop_temporarily(redis):
        unsent_job = get_started_job(api.post("exports/", json={}))
        assert post_remark(api, list_note_ids(api)[0], "without Redis").ok
        installation.breakpoint.release()
        wait_for_result(api, running_job)
        assert get_job(api, unsent_job)["status"] == get_job(api, lost_message_job)["status"] == "queued"
    for job in (lost_message_job, unsent_job):
        assert wait_for_result(api, job)["counts"]["notes"] == 4


def test_a_crash_of_postgresql_loses_no_edit_and_the_import_under_way_runs_again(site, postgres):
    installation, api = site
    note_id = list_note_ids(api)[0]
    assert post_remark(api, note_id, "before").ok
    installation.breakpoint.set_condition("transfer.import_upload", *SECOND_CHUNK)
    job = get_started_job(start_import(api, build_notes(600, "new")))
    installation.breakpoint.wait_until_hit()
    with stop_temporarily(postgres):
        refused = post_remark(api, note_id, "during")
        assert (refused.status_code, get_health(installation).status_code) == (503, 503)
        assert "database is unavailable" in refused.json()["detail"]
        installation.breakpoint.release()
    assert [get_remarks(api, note_id) for _ in range(10)] == [
        ["before"]
    ] * 10  # each of the server's threads reconnects
    assert post_remark(api, note_id, "after").ok
    assert wait_for_result(api, job)["counts"]["notes"] == 600
    wait_until_idle(api)
    assert count_notes(api) == 604
    wait_until(lambda: get_health(installation).json() == {"database": True, "workers": 1})
