"""The `train` command."""

from typing import Any

from django.core.management import CommandParser

from annotations.corpus.encoder_cost import describe_expected_time
from annotations.corpus.projects import get_project_by_name
from annotations.training.command_options import add_encoder_arguments, read_encoder_settings
from annotations.training.encoders import estimate_project_seconds
from annotations.training.jobs import train_models
from clinreview.commands import ClinreviewCommand
from nlp_engine.document import TASKS


class Command(ClinreviewCommand):
    help = "Train a project's models on its gold."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--project", required=True)
        parser.add_argument("--task", choices=TASKS, help="default: each that the gold has")
        parser.add_argument("--method", help="such as crf, or transformer to fine-tune an encoder")
        parser.add_argument("--features", nargs="+", metavar="SET", help="the feature sets, in place of the default")
        parser.add_argument("--skip-doubted", action="store_true", help="leave out sentences with likely findings")
        parser.add_argument("--gold-version", default="", metavar="NAME", help="learn from a named version")
        parser.add_argument("--reset-settings", action="store_true", help="stop keeping a promoted run's settings")
        parser.add_argument("--predict", action="store_true", help="also write the new models' predictions")
        add_encoder_arguments(parser)

    def handle(self, *, project: str, features: list[str] | None, gold_version: str, **options: Any) -> None:
        choices = {name: options[name] for name in ("task", "method", "skip_doubted", "reset_settings", "predict")}
        target = get_project_by_name(project)
        if settings := read_encoder_settings(options):
            seconds = estimate_project_seconds(
                target, options["task"], settings, version=gold_version, predict=options["predict"]
            )
            self.stderr.write(describe_expected_time(seconds), style_func=str)
        settings |= {"features": features} if features else {}
        with self.show_progress() as progress:
            models_by_task = train_models.run_inline(
                target, None, progress, settings=settings, version=gold_version, **choices
            )
        for task, model in models_by_task.items():
            training_size = f", learned from {model['notes']:,} notes" if model["notes"] else ""
            self.stdout.write(f"{task}: {model['method']}{training_size}")
            for message in model["messages"]:
                self.stdout.write(f"  {message}")
