"""Tests that a job on the encoder queue runs only in a worker that serves it, and is recovered and cancelled there."""

from datetime import timedelta

import pytest
from django.utils import timezone

from clinreview.jobs import lifecycle, queues
from clinreview.jobs.execution import execute_job
from clinreview.jobs.models import Job, Queue
from clinreview.jobs.runners import renew_lease
from clinreview.jobs.schemas import serialize_job
from tests.support.jobs import sum_squares, wait_on_encoder_queue
from tests.support.processes import build_cli_command, build_test_database_environment, run_process, wait_until


def test_a_default_worker_leaves_an_encoder_step_queued_and_the_status_names_the_missing_queue(db, tmp_path):
    renew_lease([Queue.DEFAULT])
    job = wait_on_encoder_queue.enqueue(None, None, path=str(tmp_path))
    for _ in range(2):  # the second is a duplicate message
        execute_job(job.pk, queues=[Queue.DEFAULT])
    assert not serialize_job(job).no_worker  # `serve` is given time to start one
    Job.objects.update(queued=timezone.now() - timedelta(minutes=1))
    status = serialize_job(job)
    assert (status.status, status.queue, status.no_worker) == ("queued", "encoder", True)
    assert queues.is_encoder_worker_missing()

    lifecycle.cancel_job(job)
    lifecycle.retry_job(job)
    execute_job(job.pk, queues=[Queue.ENCODER])
    assert serialize_job(job).result == "found"


def test_a_plain_worker_serves_the_encoder_queue_only_with_the_extra(monkeypatch):
    assert queues.select_worker_queues(None) == ["default", "encoder"]
    monkeypatch.setattr(queues, "is_extra_installed", lambda: False)
    assert queues.select_worker_queues(None) == ["default"]


@pytest.mark.django_db(transaction=True)
def test_an_encoder_job_blocks_no_other_job_survives_a_kill_and_can_be_cancelled(tmp_path):
    def run_worker(queue):
        return run_process(build_cli_command("worker", "--queue", queue), build_test_database_environment())

    def wait_until_running(interruption_count):
        running_jobs = Job.objects.filter(status="running", step="Waiting", interruptions=interruption_count)
        wait_until(running_jobs.exists)

    job = wait_on_encoder_queue.enqueue(None, None, path=str(tmp_path / "absent"))
    with run_worker("default"):
        with run_worker("encoder"):
            wait_until_running(0)
            other_job = sum_squares.enqueue(None, None, numbers=[3])
            assert wait_until(lambda: serialize_job(other_job).result)["total"] == 9
        with run_worker("encoder"):
            wait_until_running(1)
            lifecycle.cancel_job(job)
            wait_until(lambda: serialize_job(job).status == "cancelled")
