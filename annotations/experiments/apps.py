"""The app's configuration."""

from django.apps import AppConfig


class ExperimentsConfig(AppConfig):
    name = "annotations.experiments"

    def ready(self) -> None:
        from annotations.experiments.receivers import delete_unused_vector_file
        from annotations.labels.signals import vector_file_released

        vector_file_released.connect(delete_unused_vector_file)
