"""Defines the jobs that tests run, in the test process and in real workers."""

import time
from pathlib import Path

from clinreview.jobs.decorators import job
from clinreview.jobs.models import Queue
from clinreview.jobs.registry import Chord
from nlp_engine.errors import UserError


def record_cleanup(finished_job):
    (finished_job.directory.parent / f"cleaned-{finished_job.pk}").touch()


@job("tests.sum_squares", "Sum of squares", cleanup=record_cleanup)
def sum_squares(context, *, numbers):
    context.directory.touch()
    return Chord([square_number.signature(number=number) for number in numbers], sum_results.signature())


@job("tests.square", "Square")
def square_number(context, *, number):
    with (context.directory / "calls").open("a") as calls:
        calls.write(f"{number} ")
    if number < 0 and not (context.directory / "allowed").exists():
        raise UserError(f"{number} is negative.")
    return number * number


@job("tests.total", "Total")
def sum_results(context):
    return {"total": sum(context.subtask_results), "calls": (context.directory / "calls").read_text().split()}


@job("tests.wait_for_file", "Wait")
def wait_for_file(context, *, path):
    while not Path(path).exists():
        context.report_progress(0.5, "Waiting")
        time.sleep(0.05)
    return "found"


@job("tests.crash", "Crash")
def raise_key_error(context):
    raise KeyError("Mrs " + "Private")


@job("tests.wait_on_encoder_queue", "Wait")
def wait_on_encoder_queue(context, *, path):
    return context.move_to_queue(Queue.ENCODER) or wait_for_file.function(context, path=path)
