from django.apps import AppConfig


class TeamConfig(AppConfig):
    name = "annotations.team"

    def ready(self) -> None:
        import annotations.team.receivers  # noqa: F401
