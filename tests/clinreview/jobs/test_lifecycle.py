"""Tests the lifecycle of jobs: execution, failure, retry, cancellation and cleanup."""

import os
import sys
from datetime import timedelta

import pytest
from django.utils import timezone

from annotations.corpus.models import Layer
from annotations.training.jobs import activate_models, predict_layer, train_models
from clinreview.jobs import lifecycle
from clinreview.jobs.execution import execute_in_worker, execute_job
from clinreview.jobs.models import Job
from clinreview.jobs.recovery import recover_interrupted_jobs, run_periodic_cleanup
from clinreview.jobs.schemas import serialize_job
from clinreview.logs import RedactingFormatter
from nlp_engine.errors import UserError
from tests.support.jobs import raise_key_error, sum_squares
from tests.support.markup import parse_markup
from tests.support.projects import finish_jobs, make_project


def test_a_command_runs_subtasks_inline(db):
    assert sum_squares.run_inline(None, None, numbers=[1, 2, 3])["total"] == 14


def test_a_duplicate_message_executes_the_job_once(db):
    job = sum_squares.enqueue(None, None, numbers=[2])
    for _ in range(2):
        execute_job(job.pk)
    finish_jobs()
    assert serialize_job(job).result == {"total": 4, "calls": ["2"]}


def test_a_failed_subtask_fails_the_job_and_a_retry_keeps_finished_subtasks(db, django_capture_on_commit_callbacks):
    job = sum_squares.enqueue(None, None, numbers=[1, -2, 3])
    with django_capture_on_commit_callbacks(execute=True), pytest.raises(UserError):
        finish_jobs()
    assert (serialize_job(job).status, job.error) == ("failed", "-2 is negative.")
    assert (job.directory.parent / f"cleaned-{job.pk}").exists()
    (job.directory / "allowed").touch()
    lifecycle.retry_job(job)
    finish_jobs()
    assert serialize_job(job).result == {"total": 14, "calls": ["1", "-2", "-2", "3"]}


def test_cancellation_cancels_the_queued_subtasks(db):
    job = sum_squares.enqueue(None, None, numbers=[1, 2])
    execute_job(job.pk)
    execute_job(Job.objects.filter(parent=job).earliest("pk").pk)
    assert (serialize_job(job).status, serialize_job(job).progress) == ("running", pytest.approx(0.475))
    lifecycle.cancel_job(job)
    finish_jobs()
    assert (serialize_job(job).status, (job.directory / "calls").read_text()) == ("cancelled", "1 ")


def test_an_unexpected_error_message_is_omitted_from_the_job_and_the_log(db):
    job = raise_key_error.enqueue(None, None)
    execute_in_worker(job.pk)
    assert "KeyError" in serialize_job(job).error
    assert "Private" not in job.error
    try:
        raise_key_error.function(None)
    except KeyError:
        log_text = RedactingFormatter().formatException(sys.exc_info())
    assert "support/jobs.py" in log_text
    assert "Mrs Private" not in log_text


def test_only_equal_requests_are_deduplicated(db):
    first = train_models.enqueue(None, None, task="concepts")
    Job.objects.update(status="waiting", function=activate_models.name, parameters={})
    assert (
        train_models.enqueue(None, None, task="concepts") == first != train_models.enqueue(None, None, task="relations")
    )


def test_a_pending_cleanup_runs_exactly_once_after_a_crash(db):
    job = sum_squares.enqueue(None, None, numbers=[1])
    execute_job(job.pk)
    lifecycle.cancel_job(job)  # the tests' transaction never commits, so the cleanup stays pending
    marker_path = job.directory.parent / f"cleaned-{job.pk}"
    marker_path.unlink(missing_ok=True)
    recover_interrupted_jobs()
    marker_path.unlink()
    recover_interrupted_jobs()
    assert not marker_path.exists()


def test_the_output_of_a_cancelled_prediction_is_retained_for_a_week(db):
    project = make_project([parse_markup("No [rash].")])
    job = predict_layer.enqueue(project, None)
    execute_job(job.pk)
    lifecycle.cancel_job(job)
    (orphan_directory := project.directory / "models" / "half-saved").mkdir(parents=True)

    def clean_up_and_check_output():
        run_periodic_cleanup()
        return job.directory.exists(), job.parts.exists(), Layer.objects.filter(published=False).exists()

    assert (clean_up_and_check_output(), orphan_directory.exists()) == ((True, True, True), False)
    Job.objects.update(finished=(expired_time := timezone.now() - timedelta(days=8)))
    os.utime(job.directory, (expired_time.timestamp(),) * 2)
    assert clean_up_and_check_output() == (False, False, False)
    lifecycle.retry_job(job)
    finish_jobs()
    assert serialize_job(job).result["notes"] == 1
