"""The app's configuration."""

from django.apps import AppConfig


class LlmConfig(AppConfig):
    name = "annotations.llm"

    def ready(self) -> None:
        import annotations.llm.receivers  # noqa: F401
