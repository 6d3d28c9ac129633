from django.apps import AppConfig


class VersionsConfig(AppConfig):
    name = "annotations.versions"

    def ready(self) -> None:
        import annotations.versions.receivers  # noqa: F401
