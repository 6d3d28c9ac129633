from django.apps import AppConfig


class ReviewConfig(AppConfig):
    name = "annotations.review"

    def ready(self) -> None:
        import annotations.review.receivers  # noqa: F401
