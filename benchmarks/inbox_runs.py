"""Runs the real `import`, `validate` and `findings` commands for the error-finding benchmarks."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from benchmarks.harness import Installation
from nlp_engine import formats
from nlp_engine.document import Document, Span
from nlp_engine.validation.finding import Finding


@dataclass
class ValidationRun:
    findings: list[Finding]
    cpu: float  # seconds that `validate` used

    @property
    def ranges(self) -> list[tuple[str, int | None, int | None]]:
        return [(finding.note, finding.start, finding.end) for finding in self.findings if finding.start is not None]


def import_corpus(site: Installation, project: str, source: Path | Sequence[Document], layer: str = "gold") -> None:
    if not isinstance(source, Path):
        formats.write(source, path := site.home / f"{project}.jsonl", "jsonl")
        source = path
    site.run("import", source, "--project", project, "--layer", layer)


def validate_and_list(site: Installation, project: str, *options: str, layer: str = "gold") -> ValidationRun:
    """Run `validate` on `layer` of `project` with `options`, and return its findings and CPU time."""
    cpu = site.run("validate", "--project", project, "--layer", layer, *options).cpu
    lines = site.run("findings", "--project", project, "--layer", layer, "--format", "jsonl").result.splitlines()
    return ValidationRun([msgspec.convert(json.loads(line), Finding) for line in lines], cpu)


def convert_to_documents(records: Iterable[Any]) -> list[Document]:
    """Convert `records` from the peers' scripts to documents."""
    return [
        Document(
            name=record.name,
            text=record.text,
            spans=tuple(Span(f"T{number}", *span) for number, span in enumerate(record.spans, 1)),
            done=("concepts",),
        )
        for record in records
    ]
