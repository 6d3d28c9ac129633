"""The Models page."""

from typing import Any

from annotations.corpus.views import ProjectPage
from annotations.training.encoders import describe_encoder_options


class ModelsPage(ProjectPage):
    title, script = "Models", "js/training/page.js"

    def get_page_data(self, **url: Any) -> dict[str, Any]:
        return {"encoders": describe_encoder_options()}
