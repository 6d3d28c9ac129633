"""Cleans up after stopped jobs, and upgrades stored predictions after a migration."""

from typing import Any

from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from annotations.corpus.models import Project
from annotations.training import cleanup
from annotations.training.model_store import mark_outdated_layers
from annotations.training.prediction_layers import delete_replaced_layers
from annotations.training.provenance import upgrade_training_marks


def delete_abandoned_output(**signal: Any) -> None:
    """Delete the models and layers that no job can resume."""
    cleanup.delete_abandoned_models()
    for project in Project.objects.all():
        delete_replaced_layers(project)
        cleanup.delete_orphaned_directories(project)


def upgrade_prediction_layers(plan: object = None, **signal: Any) -> None:
    """Complete the provenance of layers of format version 1. It needs the engine, so a migration cannot do it.

    Do nothing after a flush, which has no `plan`, or while the tables are not those of this release.
    """
    if plan is None:
        return
    executor = MigrationExecutor(connection)
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        for project in Project.objects.all():
            upgrade_training_marks(project)
            mark_outdated_layers(project)
