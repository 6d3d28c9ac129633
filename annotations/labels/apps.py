"""The app's configuration."""

from django.apps import AppConfig


class LabelsConfig(AppConfig):
    name = "annotations.labels"

    def ready(self) -> None:
        from annotations.corpus.signals import schema_changed
        from annotations.labels.receivers import map_triggers_to_schema

        schema_changed.connect(map_triggers_to_schema)
