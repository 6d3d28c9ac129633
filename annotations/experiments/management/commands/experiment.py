"""The `experiment` command."""

from typing import Any

import msgspec
from django.core.management import CommandParser

from annotations.corpus.access import Access
from annotations.corpus.encoder_cost import describe_expected_time
from annotations.corpus.projects import get_project_by_name
from annotations.experiments.encoders import estimate_experiment_seconds
from annotations.experiments.inputs import create_experiment, decode_design, decode_result, delete_experiment
from annotations.experiments.jobs import run_experiment
from annotations.experiments.models import Experiment
from annotations.experiments.schemas import serialize_experiments
from annotations.training.command_options import add_encoder_arguments, read_encoder_settings
from annotations.training.encoders import is_encoder_method, list_encoder_tasks
from clinreview.commands import ClinreviewCommand
from nlp_engine.decode_errors import describe_decode_error
from nlp_engine.document import TASKS
from nlp_engine.errors import UserError
from nlp_engine.evaluation.scores import POOLED
from nlp_engine.experiments.design import EXPERIMENT_KINDS, Design, list_feature_sets
from nlp_engine.io.markup import format_latex_table, format_markdown_table


class Command(ClinreviewCommand):
    help = "Cross-validate a task, select its features or compare its methods, and print the tables."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--project", required=True)
        parser.add_argument(
            "--task", required=True, choices=[*TASKS, "all"], help="all: concepts, assertions and relations"
        )
        parser.add_argument("--folds", type=int, default=10)
        parser.add_argument("--kind", choices=EXPERIMENT_KINDS, default="cross-validation")
        parser.add_argument(
            "--select", dest="kind", action="store_const", const="selection", help="forward feature selection"
        )
        parser.add_argument("--method")
        parser.add_argument("--features", nargs="+", metavar="SET")
        parser.add_argument("--seed", type=int, default=0)
        parser.add_argument("--repeats", type=int, default=5, help="for --kind seeds")
        parser.add_argument("--baseline", action="store_true", help="also score the paper's baseline")
        parser.add_argument("--gold-version", default="", metavar="NAME")
        parser.add_argument("--earlier-gold", default="", metavar="NAME", help="for --kind curation")
        parser.add_argument("--earlier-lexicon", default="", metavar="NAME", help="for --kind curation")
        test = parser.add_mutually_exclusive_group()
        test.add_argument("--test-set", default="", metavar="NAME", help="also score on this note set")
        test.add_argument("--test-project", metavar="PROJECT", help="also score on that project's gold")
        output = parser.add_mutually_exclusive_group()
        output.add_argument("--json", action="store_true")
        output.add_argument("--latex", action="store_true", help="tables as LaTeX, not Markdown")
        add_encoder_arguments(parser)

    def handle(self, *, project: str, test_project: str | None, **options: Any) -> None:
        access = Access.for_system(get_project_by_name(project))
        source = get_project_by_name(test_project) if test_project else None
        if source == access.project:
            raise UserError("The test project must be another one.")
        experiment = create_experiment(
            access,
            _build_design(options),
            gold=options["gold_version"],
            test_set=options["test_set"],
            test_project=source,
        )
        try:
            if seconds := estimate_experiment_seconds(access.project, decode_design(experiment), experiment.gold):
                self.stderr.write(describe_expected_time(seconds), style_func=str)
            with self.show_progress() as progress:
                run_experiment.run_inline(access.project, None, progress, number=experiment.pk)
        except UserError:
            delete_experiment(Experiment.objects.get(pk=experiment.pk))
            raise
        experiment.refresh_from_db()
        [entry] = serialize_experiments([experiment])
        if options["json"]:
            main = decode_result(experiment.runs.get(pk=entry.main or 0))
            record = {name: getattr(entry, name) for name in ("design", "gold", "lexicon", "notes", "runs")}
            outcome = {"features": list_feature_sets(main.candidate.settings), "test": main.test}
            self.stdout.write(msgspec.json.encode(main.scores | outcome | record).decode())
        else:
            self.stdout.write(
                "\n".join(map(format_latex_table if options["latex"] else format_markdown_table, entry.tables))
            )


def _build_design(options: dict[str, Any]) -> Design:
    """Return the design that the command-line `options` describe."""
    choices = {name: options[name] for name in ("method", "features") if options[name]} | read_encoder_settings(options)
    fields = {name: options[name] for name in Design.__struct_fields__ if name != "settings"}
    try:
        settings = dict.fromkeys(POOLED if options["task"] == "all" else [options["task"]], choices)
        if options["task"] == "all" and is_encoder_method(choices):
            settings |= {task: {} for task in POOLED if task not in list_encoder_tasks()}
        return msgspec.convert(fields | {"settings": settings}, Design)
    except msgspec.ValidationError as error:
        raise UserError(f"The options cannot be used: {describe_decode_error(error, Design)}.") from error
