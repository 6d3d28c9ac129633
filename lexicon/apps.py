from django.apps import AppConfig


class LexiconConfig(AppConfig):
    name = "lexicon"

    def ready(self) -> None:
        import lexicon.receivers  # noqa: F401
