"""The `agreement` command, which prints the agreement between layers."""

import json
from typing import Any

from django.core.management import CommandParser

from annotations.corpus.access import Access
from annotations.corpus.projects import get_project_by_name
from annotations.evaluation.agreement import Scores, TeamAgreement, compute_team_agreement, get_layers_by_name
from clinreview.commands import ClinreviewCommand
from nlp_engine.errors import UserError


class Command(ClinreviewCommand):
    help = "Measure the agreement between layers, on the notes that both have finished unassisted."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--project", required=True)
        parser.add_argument(
            "--layers", nargs="+", required=True, metavar="LAYER", help="two, or more to pool their pairs"
        )
        parser.add_argument("--json", action="store_true")

    def handle(self, *, project: str, layers: list[str], **options: Any) -> None:
        access = Access.for_system(get_project_by_name(project))
        if len(layers) < 2:
            raise UserError("Name at least two layers.")
        agreement = compute_team_agreement(access, get_layers_by_name(access, layers))
        assisted = agreement.including_assisted
        if not (agreement.pairs or assisted):
            raise UserError(f"There is no note that two of {', '.join(layers)} have both finished.")
        if options["json"]:
            extra = {"including_assisted": _get_scores(assisted)} if assisted else {}
            self.stdout.write(json.dumps(_get_scores(agreement) | extra))
            return
        if assisted:
            self.stdout.write("Unassisted notes:" if agreement.pairs else "Unassisted notes: none")
        self._write_report(agreement)
        if assisted:
            self.stdout.write("\nIncluding assisted notes, on which agreement is inflated:")
            self._write_report(assisted)

    def _write_report(self, agreement: TeamAgreement) -> None:
        for pair in agreement.pairs:
            self.stdout.write(f"{' and '.join(pair.layers)}: {pair.notes:,} notes")
        for task, row in _get_scores(agreement).items():
            if task != "labels":
                self.stdout.write(f"{task:<11} {_format_scores(row, 'f1', 'kappa', 'alpha')}")
                continue
            self.stdout.write(f"{task:<11} mean over the labels: {_format_scores(row, 'kappa', 'alpha')}")
            for name, label_row in row["by_label"].items():
                self.stdout.write(f"  {name}: {_format_scores(label_row, 'kappa', 'alpha')}")


def _get_scores(agreement: TeamAgreement) -> Scores:
    return agreement.pairs[0].scores if len(agreement.layers) == 2 and agreement.pairs else agreement.overall


def _format_scores(row: dict[str, Any], *names: str) -> str:
    return "  ".join(f"{name} {row[name]:.3f}" for name in names if row.get(name) is not None) or "undefined"
