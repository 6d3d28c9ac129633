"""Twenty users save concurrently, each in a separate layer and all in one note's gold, while two workers write."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.integration.failures.instrumented_installation import (
    InstrumentedInstallation,
    build_notes,
    count_notes,
    get_job,
    get_started_job,
    list_note_ids,
    start_import,
    wait_for_result,
)
from tests.support.installation import Client
from tests.support.processes import wait_until

USER_NAMES = [f"person{number}" for number in range(20)]
ENROLMENT_SCRIPT = f"""
from annotations.corpus.projects import grant_role, get_project_by_name
from clinreview.accounts.credentials import ensure_user, issue_token
for name in {USER_NAMES}:
    grant_role(get_project_by_name("ward"), user := ensure_user(name)[0], "reviewer")
    print(issue_token(user, "test"))
"""


def save_until_stopped(api, name, private_note_id, shared_note_id, stop_event):
    """Save edits until `stop_event` is set, and return the acknowledged attribute names.

    Each save adds an attribute, so that a later save cannot hide a lost one.
    """

    def save_edit(note_id, layer, version, edit):
        response = api.post(f"notes/{note_id}/layers/{layer}/edits/", json={"version": version, "edits": [edit]})
        assert response.status_code == 200, response.text

    saved = set()
    save_edit(private_note_id, name, 0, {"op": "add_span", "start": 0, "end": 3, "label": "treatment"})
    while not stop_event.wait(0.2):
        edit = {"op": "set_attribute", "id": "T1", "name": f"{name} {len(saved)}", "value": "yes"}
        save_edit(private_note_id, name, 1 + len(saved), edit)
        save_edit(shared_note_id, "gold", None, edit)
        saved.add(edit["name"])
    return saved


def get_attribute_names(api, note_id, layer):
    spans = api.get(f"notes/{note_id}/").json()["layers"][layer]["spans"]
    return set(next(span for span in spans if span["id"] == "T1")["attributes"])


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_twenty_people_save_during_an_import_and_a_validation(database, request, copy_installation, tmp_path):
    if database == "sqlite":
        installation, api = copy_installation(tmp_path / "home")
    else:
        postgres, redis = map(request.getfixturevalue, ("postgres", "redis"))
        installation = InstrumentedInstallation(
            tmp_path / "home", DATABASE_URL=postgres.create_database(), CELERY_BROKER_URL=redis.url
        )
        api = installation.load(build_notes(40))
    tokens, stop_event = installation.run("shell", "-v", "0", "-c", ENROLMENT_SCRIPT).split(), threading.Event()
    with installation.run_server(workers=2), ThreadPoolExecutor(len(USER_NAMES)) as executor:
        shared_note_id, *private_note_ids = list_note_ids(api)
        installation.breakpoint.set_condition("review.first_list", "UPDATE jobs_job")
        jobs = [get_started_job(api.post("validate/", json={}))]
        installation.breakpoint.wait_until_hit()
        try:
            futures = [
                executor.submit(
                    save_until_stopped,
                    Client(installation.port, token, "ward"),
                    name,
                    note_id,
                    shared_note_id,
                    stop_event,
                )
                for name, token, note_id in zip(USER_NAMES, tokens, private_note_ids, strict=False)
            ]
            wait_until(
                lambda: len(api.get("").json()["layers"]) > len(USER_NAMES) or any(future.done() for future in futures)
            )
            jobs.append(get_started_job(start_import(api, build_notes(1500, "new"))))
            wait_until(lambda: get_job(api, jobs[1])["status"] != "queued")
            installation.breakpoint.release()
            for job in jobs:
                wait_for_result(api, job)
        finally:
            stop_event.set()
        acknowledged = [future.result() for future in futures]
        assert all(acknowledged)
        assert get_attribute_names(api, shared_note_id, "gold") == set().union(*acknowledged)
        assert [
            get_attribute_names(api, note_id, name) for name, note_id in zip(USER_NAMES, private_note_ids, strict=False)
        ] == acknowledged
        assert count_notes(api) == 1540
