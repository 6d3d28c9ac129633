"""The `findings` command, which prints a project's open findings."""

from typing import Any

import msgspec
from django.core.management import CommandParser

from annotations.corpus.access import Access
from annotations.corpus.models import GOLD
from annotations.corpus.projects import get_project_by_name
from annotations.review.inbox import iter_open_findings
from clinreview.commands import ClinreviewCommand
from nlp_engine.validation.finding import Finding


class Command(ClinreviewCommand):
    help = "Print a layer's open findings (possible errors), most probable first, one per line."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--project", required=True)
        parser.add_argument("--layer", default=GOLD, help="the layer that `validate` checked (default: gold)")
        parser.add_argument("--format", choices=["text", "jsonl"], default="text", type=str.lower)

    def handle(self, *args: Any, **options: Any) -> None:
        format_line = _format_json_line if options["format"] == "jsonl" else _format_text_line
        access, has_findings = Access.for_system(get_project_by_name(options["project"])), False
        for finding_id, finding in iter_open_findings(access, access.get_layer(options["layer"]).name):
            self.stdout.write(format_line(finding_id, finding))
            has_findings = True
        if not has_findings:
            self.stderr.write("There are no open findings. `clinreview validate` looks for more.", style_func=str)


def _format_json_line(finding_id: int, finding: Finding) -> str:
    line = msgspec.json.encode({"id": finding_id} | msgspec.to_builtins(finding)).decode()
    # Some readers also break lines at these.
    return line.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")


def _format_text_line(finding_id: int, finding: Finding) -> str:
    location = finding.note if finding.start is None else f"{finding.note}:{finding.start}-{finding.end}"
    fields = (f"{finding.score:.2f}", location, finding.kind, f"{finding.action}. {finding.reason}")
    return "\t".join("".join(character if character.isprintable() else " " for character in field) for field in fields)
