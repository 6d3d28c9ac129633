"""Tests that each job that the release could store resolves to a function."""

from importlib import import_module

import pytest
from django.apps import apps

from annotations.corpus.models import NoteLayer
from annotations.training.jobs import train_models
from annotations.training.models import TrainedModel
from clinreview.jobs.execution import execute_job
from clinreview.jobs.models import Job
from clinreview.jobs.registry import get_job_definition
from nlp_engine.errors import UserError
from tests.support.markup import parse_markup
from tests.support.projects import finish_jobs, make_project

MIGRATION = import_module("clinreview.jobs.migrations.0002_stable_names")
RELEASED_NAMES = MIGRATION.NAMES_BY_PATH.values()


def test_released_job_names_resolve():
    assert [get_job_definition(name).name for name in RELEASED_NAMES] == list(RELEASED_NAMES)


def test_a_waiting_demo_job_activates_its_models_and_predicts(db):
    project = make_project([parse_markup("No [rash].")])
    job = train_models.enqueue(project, None, task="concepts", method="rules")
    execute_job(job.pk)
    package = "annotations.pages.demo.loading"
    Job.objects.filter(pk=job.pk).update(
        kind=f"{package}.train_and_predict", function=f"{package}.start_predicting", request={}, parameters={}
    )
    MIGRATION.store_names(apps, None)
    finish_jobs()
    job.refresh_from_db()
    assert (job.kind, job.status) == ("pages.train_and_predict", "done")
    assert TrainedModel.objects.get().task == "concepts"
    assert NoteLayer.objects.filter(layer__name="predicted", layer__published=True).count() == 1


def test_unknown_job_name_is_a_user_error():
    with pytest.raises(UserError, match="no job named"):
        get_job_definition("review.unknown")
