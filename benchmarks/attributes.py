"""Errors in learned attributes on gold spans, through the commands: python -m benchmarks.attributes

The baseline is logistic regression on the span's words and the five words on each side of it.
"""

import json
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from msgspec.json import encode
from msgspec.structs import replace

from benchmarks.harness import Installation, create_installation, print_table, require_shared_path
from nlp_engine import formats
from nlp_engine.document import Document
from nlp_engine.formats.native import encode_line
from nlp_engine.ml.linear import LinearModel
from nlp_engine.schema import Schema
from nlp_engine.text.tokens import tokenize

BASELINE_WINDOW = 5  # tokens


def read_corpus(archive_path: str, is_selected: Callable[[str], bool], directory: Path) -> list[Document]:
    """Read the brat files of the shared archive `archive_path` whose paths pass `is_selected`, in name order."""
    with zipfile.ZipFile(require_shared_path(archive_path)) as archive:
        archive.extractall(directory, [path for path in archive.namelist() if is_selected(path)])
    return sorted(formats.read(directory, "brat").documents(), key=lambda document: document.name)


def iter_splits(directory: Path) -> Iterator[tuple[str, list[Document], list[Document]]]:
    """Yield the name, the training notes and the test notes of each corpus."""
    training = read_corpus("corpora/phee/phee.zip", lambda path: path.startswith("train/"), directory / "train")
    test = read_corpus("corpora/phee/phee.zip", lambda path: path.startswith("test/"), directory / "test")
    yield "PHEE", training, test
    yield "PHEE-triggers", list(map(keep_triggers, training)), list(map(keep_triggers, test))
    reports = read_corpus("corpora/maccrobat/original.zip", lambda _: True, directory / "maccrobat")
    yield "MACCROBAT", [report for index, report in enumerate(reports) if index % 5], reports[::5]


def keep_triggers(document: Document) -> Document:
    """Return `document` with only the spans that carry attributes, so that no annotated cue can be read."""
    spans = tuple(span for span in document.spans if span.label.endswith("_event"))
    return replace(document, spans=spans, relations=(), events=(), sets=())


def count_baseline_errors(training: list[Document], test: list[Document], name: str) -> int:
    """Return the errors of the baseline on the attribute `name`, for the labels that have it in either split."""
    attribute_types = Schema().extend_with([*training, *test]).closed_attributes

    def list_examples(documents: list[Document]) -> tuple[list[list[str]], list[str]]:
        rows, classes = [], []
        for document in documents:
            tokens = tokenize(document.text)
            for span in document.spans:
                if attribute := attribute_types.get(span.label, {}).get(name):
                    start, end = tokens.find_token_range(span.start, span.end)
                    ranges = (max(start - BASELINE_WINDOW, 0), start), (start, end), (end, end + BASELINE_WINDOW)
                    sides = zip("<=>", ranges, strict=True)
                    rows.append([side + word for side, bounds in sides for word in tokens.lowered[slice(*bounds)]])
                    classes.append(attribute.get_class(span) or "")
        return rows, classes

    model = LinearModel.train(*list_examples(training), learner="logistic")
    rows, classes = list_examples(test)
    return sum(predicted != expected for predicted, expected in zip(model.predict(rows), classes, strict=True))


def score_attributes(site: Installation, corpus: str, training: list[Document], test: list[Document]) -> dict[str, Any]:
    """Train on `training`, predict the attributes of the gold spans of `test`, and return the scores by attribute."""
    # Both projects get one schema, so that each label is scored on every attribute that either split gives it.
    schema = Schema().extend_with([*training, *test])
    spans = tuple(replace(span_type, terminology="none") for span_type in schema.spans)
    header = {"schema": replace(schema, spans=spans)}
    for project, documents in ((f"{corpus}-training", training), (corpus, test)):
        path = site.home / f"{project}.jsonl"
        lines = (encode_line(document) | ({} if index else header) for index, document in enumerate(documents))
        path.write_bytes(b"\n".join(map(encode, lines)))
        site.run("import", path, "--project", project)
    site.run("train", "--project", f"{corpus}-training", "--task", "attributes")
    site.run("predict", "--project", corpus, "--model-from", f"{corpus}-training", "--given", "concepts")
    return json.loads(site.run("evaluate", "--project", corpus, "--json").result)["attributes"]["by_attribute"]


def main() -> None:
    rows: list[list[object]] = []
    with create_installation() as site:
        for corpus, training, test in iter_splits(site.home / "corpora"):
            scores = score_attributes(site, corpus, training, test)
            counts = {
                name: [row["spans"], row["support"], count_baseline_errors(training, test, name), row["errors"]]
                for name, row in scores.items()
            }
            counts["all"] = list(map(sum, zip(*counts.values(), strict=True)))
            rows += [[corpus, name, *row, f"{1 - row[3] / max(row[2], 1):.0%}"] for name, row in counts.items()]
    print_table(["Corpus", "Attribute", "Spans", "With a value", "Baseline errors", "Errors", "Fewer errors"], rows)


if __name__ == "__main__":
    main()
