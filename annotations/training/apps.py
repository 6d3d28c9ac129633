"""The app's configuration."""

from django.apps import AppConfig
from django.db.models.signals import post_migrate


class TrainingConfig(AppConfig):
    name = "annotations.training"

    def ready(self) -> None:
        from annotations.training import receivers
        from clinreview.jobs.signals import cleanup_requested

        cleanup_requested.connect(receivers.delete_abandoned_output)
        post_migrate.connect(receivers.upgrade_prediction_layers, sender=self)
