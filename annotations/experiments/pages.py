"""The experiments page."""

from typing import Any

from annotations.corpus.models import GOLD, GoldVersion
from annotations.corpus.note_sets import get_note_sets
from annotations.corpus.views import ProjectPage
from annotations.experiments.models import Experiment
from annotations.training.encoders import describe_encoder_options
from annotations.training.models import TrainedModel
from annotations.training.settings import describe_settings, resolve_task_settings
from nlp_engine.document import Task
from nlp_engine.experiments.design import EXPERIMENT_KINDS, SINGLE_TASK_KINDS
from nlp_engine.methods import get_method, get_methods
from nlp_engine.tasks import TASK_SPECS


class ExperimentsPage(ProjectPage):
    title, script = "Experiments", "js/experiments/page.js"

    def get_page_data(self, **url: Any) -> dict[str, Any]:
        project = self.access.project
        experiment_lexicons = Experiment.objects.filter(project=project).values_list("lexicon", "created")
        model_lexicons = TrainedModel.objects.filter(project=project).values_list("lexicon", "created")
        lexicons = experiment_lexicons.union(model_lexicons).order_by("-created")
        versions = GoldVersion.objects.filter(project=project).order_by("-pk")
        return {
            "kinds": EXPERIMENT_KINDS,
            "one_task_only": SINGLE_TASK_KINDS,
            "tasks": {task: self._describe_task_options(task) for task in TASK_SPECS},
            "encoders": describe_encoder_options(),
            "sets": list(get_note_sets(self.access).order_by("-locked", "name").values("name", "locked")),
            "versions": list(versions.values_list("name", flat=True)),
            "lexicons": {name: created for name, created in lexicons if name},
            "layers": list(self.access.get_layers().exclude(name=GOLD).values_list("name", flat=True)),
        }

    def _describe_task_options(self, task: Task) -> dict[str, Any]:
        """Return the form's defaults for `task`, its feature sets, and the methods that take the same settings."""
        defaults = describe_settings(task, resolve_task_settings(self.access.project, task, {}))
        current = get_method(task, defaults["method"])
        methods = {
            name: method.description
            for name, method in get_methods(task).items()
            if method.is_trainable and method.settings_path == current.settings_path
        }
        return {"methods": methods, "features": current.import_feature_sets(), "defaults": defaults}
