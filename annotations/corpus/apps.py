"""Configures the corpus app."""

from importlib import import_module

from django.apps import AppConfig


class CorpusConfig(AppConfig):
    name = "annotations.corpus"

    def ready(self) -> None:
        import_module("annotations.corpus.receivers")
