"""The `validate` command, which searches a layer of a project for errors."""

from typing import Any

from django.core.management import CommandParser

from annotations.corpus.access import Access
from annotations.corpus.models import GOLD
from annotations.corpus.projects import get_project_by_name
from annotations.review.encoder_checks import describe_encoder_time
from annotations.review.jobs import validate_layer
from clinreview.commands import ClinreviewCommand
from clinreview.encoders import select_command_encoder


class Command(ClinreviewCommand):
    help = "Search the gold or another layer for errors, and list them on the page Possible errors."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--project", required=True)
        parser.add_argument("--layer", default=GOLD, help="the layer to check (default: gold)")
        parser.add_argument(
            "--encoder", metavar="NAME", help="also use this Hugging Face model or directory, fine-tuned out of fold"
        )
        parser.add_argument("--quick", action="store_true", help="stop after the first ranked list")

    def handle(self, *args: Any, **options: Any) -> None:
        project = get_project_by_name(options["project"])
        parameters = {"layer": options["layer"], "quick": options["quick"]}
        if options["encoder"] is not None:
            encoder = parameters["encoder"] = select_command_encoder(options["encoder"])
            expected_time = describe_encoder_time(Access.for_system(project), options["layer"], encoder)
            self.stderr.write(expected_time, style_func=str)
        with self.show_progress() as progress:
            result = validate_layer.run_inline(project, None, progress, **parameters)
        count = result["findings"]
        self.stdout.write(f"{count:,} open finding{'s' * (count != 1)}.")
        if result["layer"] != options["layer"]:
            self.stdout.write(f"Fixes go to the layer {result['layer']}, so {options['layer']} stays as it is.")
