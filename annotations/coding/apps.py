from django.apps import AppConfig


class CodingConfig(AppConfig):
    name = "annotations.coding"

    def ready(self) -> None:
        import annotations.coding.receivers  # noqa: F401
