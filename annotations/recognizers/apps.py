"""The app's configuration."""

from django.apps import AppConfig


class RecognizersConfig(AppConfig):
    name = "annotations.recognizers"

    def ready(self) -> None:
        from annotations.corpus.schema_import import triggers_imported
        from annotations.recognizers.receivers import add_imported_triggers

        triggers_imported.connect(add_imported_triggers)
