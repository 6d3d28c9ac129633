"""The `predict` command."""

from typing import Any

from django.core.management import CommandError, CommandParser

from annotations.corpus.encoder_cost import describe_expected_time
from annotations.corpus.projects import get_project_by_name
from annotations.training.command_options import add_encoder_arguments, read_encoder_settings
from annotations.training.encoders import estimate_project_seconds
from annotations.training.jobs import predict_layer
from annotations.training.predictions import OUT_OF_FOLD_LAYER, build_prediction_parameters
from clinreview.commands import ClinreviewCommand
from nlp_engine.document import TASKS
from nlp_engine.tasks import GIVEN_TASKS


class Command(ClinreviewCommand):
    help = "Write a layer of predictions. A task with no trained model is answered by the lexicon and rules."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--project", required=True)
        parser.add_argument("--model-from", metavar="PROJECT", help="use that project's models")
        parser.add_argument(
            "--layer",
            help=f"a new layer, or a prediction to replace; default: predicted, or {OUT_OF_FOLD_LAYER} with --folds",
        )
        parser.add_argument("--given", nargs="+", choices=GIVEN_TASKS, default=[], help="take from gold")
        parser.add_argument(
            "--folds", type=int, default=0, help="predict each gold note with models trained on the other folds"
        )
        parser.add_argument("--task", choices=TASKS, help="with --folds or --method; default: each that applies")
        parser.add_argument(
            "--method", help="the method to train with --folds, or else one that needs no training, such as llm"
        )
        add_encoder_arguments(parser)

    def handle(self, *, project: str, model_from: str | None, **options: Any) -> None:
        source = get_project_by_name(model_from) if model_from else None
        target = get_project_by_name(project)
        choices = {name: options[name] for name in ("given", "layer", "folds", "task", "method")}
        parameters = build_prediction_parameters(target, source, **choices)
        if settings := read_encoder_settings(options):
            parameters["settings"] = settings
            seconds = estimate_project_seconds(target, options["task"], settings, fold_count=options["folds"])
            self.stderr.write(describe_expected_time(seconds), style_func=str)
        with self.show_progress() as progress:
            result = predict_layer.run_inline(target, None, progress, **parameters)
        methods = [f"{task} ({method})" for task, method in result["models"].items() if task not in options["given"]]
        summary = f"Predicted {result['notes']:,} notes with {', '.join(methods) or 'the lexicon and rules'}."
        self.stdout.write("\n".join(result["messages"]) or summary)
        if failure_count := result.get("failed"):
            raise CommandError(f"Notes not done: {failure_count:,}. Run the command again to retry them.", returncode=3)
