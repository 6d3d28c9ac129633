from django.apps import AppConfig


class WordsConfig(AppConfig):
    name = "annotations.words"

    def ready(self) -> None:
        import annotations.words.receivers  # noqa: F401
