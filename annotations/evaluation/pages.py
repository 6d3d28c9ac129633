"""The evaluation page."""

from typing import Any

from annotations.corpus.layer_names import get_default_layer_name
from annotations.corpus.models import GOLD
from annotations.corpus.note_sets import get_note_sets
from annotations.corpus.views import ProjectPage


class EvaluationPage(ProjectPage):
    title = "Evaluation"
    script = "js/evaluation/page.js"
    stylesheet = "css/evaluation.css"

    def get_page_data(self, **url: Any) -> dict[str, Any]:
        note_sets = get_note_sets(self.access).order_by("-locked", "name")
        layers = self.access.get_layers().exclude(name=GOLD).order_by("name")
        return {
            "layers": list(layers.values_list("name", flat=True)),
            "sets": list(note_sets.values("name", "locked")),
            "prediction_layer": get_default_layer_name(self.access.project),
        }
