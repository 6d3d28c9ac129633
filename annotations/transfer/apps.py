"""Configures the import and export app."""

from django.apps import AppConfig


class TransferConfig(AppConfig):
    name = "annotations.transfer"

    def ready(self) -> None:
        from annotations.transfer import receivers  # noqa: F401
