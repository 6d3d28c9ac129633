"""Measures document classification on public data, through the commands.

python -m benchmarks.document_labels [--methods auto rules ...] [--runs 10]

Open-i: train with no terms typed in, and score the test reports. CodiEsp: the built-in rules, with no training.
"""

import argparse
import csv
import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.harness import Installation, create_installation, measure_time, print_table, require_shared_path
from nlp_engine import formats
from nlp_engine.document import Document
from nlp_engine.labels import METHODS, DocumentClassifier, LabelSettings
from nlp_engine.labels.comparison import Trial, repeat_cnn
from nlp_engine.labels.topics import build_labels
from nlp_engine.lexical import Lexicon
from nlp_engine.schema import OBESITY_DISEASES, Schema, get_preset


def evaluate_project(app: Installation, project: str) -> dict[str, Any]:
    return json.loads(app.run("evaluate", "--project", project, "--json").result)["labels"]


def format_percentages(scores: dict[str, Any]) -> list[str]:
    return [f"{100 * scores[key]:.1f}" for key in ("precision", "recall", "f1")]


def measure_open_i(app: Installation, methods: Sequence[str]) -> None:
    for split in ("train", "test"):
        app.run("import", require_shared_path(f"corpora/openi/{split}.csv"), "--project", split)
    rows = []
    for method in methods:
        training = app.run("train", "--project", "train", *([] if method == "auto" else ["--method", method]))
        app.run("predict", "--project", "test", "--model-from", "train")
        rows.append([method, *format_percentages(evaluate_project(app, "test")), training.cpu])
        if method == "auto":
            print(training.result)
            rows.append(["auto, trained again", "", "", "", app.run("train", "--project", "train").cpu])
    peer = measure_time(evaluate_tf_idf_svm)
    rows.append(["TF-IDF and linear SVM (fit alone)", *format_percentages(peer.result), peer.cpu])
    print_table(["Open-i", "Precision", "Recall", "F1 of Y", "Training, CPU s"], rows)


def evaluate_tf_idf_svm() -> dict[str, Any]:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.metrics import precision_recall_fscore_support
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    def load_split(split: str) -> tuple[list[str], list[list[int]]]:
        rows = _read_rows(require_shared_path(f"corpora/openi/{split}.csv"))
        return [row["text"] for row in rows], [[int(value == "Y") for value in list(row.values())[2:]] for row in rows]

    vectorizer = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    model = make_pipeline(vectorizer, OneVsRestClassifier(LinearSVC(class_weight="balanced"))).fit(*load_split("train"))
    texts, gold = load_split("test")
    scores = precision_recall_fscore_support(gold, model.predict(texts), average="micro")
    return dict(zip(("precision", "recall", "f1"), scores, strict=False))


def measure_codiesp(app: Installation) -> None:
    """Print the rules' scores on CodiEsp. The terms were tuned on the even rows, so the odd rows are held out."""
    rows, table = _read_rows(require_shared_path("corpora/codiesp/train.csv")), []
    for project, subset in (("odd", rows[1::2]), ("all", rows)):
        notes = (
            {
                "name": row["id"],
                "text": row["text"],
                "labels": {f"{disease}.textual": row[disease] for disease in OBESITY_DISEASES},
            }
            for row in subset
        )
        (path := app.home / f"{project}.jsonl").write_text("".join(json.dumps(note) + "\n" for note in notes))
        app.run("import", path, "--project", project, "--schema", "obesity")
        app.run("predict", "--project", project)
        table.append([f"{project} rows", *format_percentages(evaluate_project(app, project))])
    print_table(["CodiEsp", "Precision", "Recall", "F1 of textual Y"], table)
    print_table(["CodiEsp, all rows: what the rules found", "Coded Y", "Coded N"], _count_polarities(rows))


def _count_polarities(rows: list[dict[str, str]]) -> list[list[object]]:
    rules = DocumentClassifier(schema=get_preset("obesity")).fit([])
    counts: Counter[tuple[str, str]] = Counter()
    for row, answers in zip(
        rows, rules.answers([Document(name=row["id"], text=row["text"]) for row in rows]), strict=True
    ):
        for disease in OBESITY_DISEASES:
            case = answers[f"{disease}.textual"].case
            counts[case.hits[0].polarity if case.hits else "nothing", row[disease]] += 1
    return [
        [polarity, counts[polarity, "Y"], counts[polarity, "N"]]
        for polarity in sorted({polarity for polarity, _ in counts})
    ]


def measure_repeated_cnn(runs: int) -> None:
    train, test = (
        formats.read(require_shared_path(f"corpora/openi/{split}.csv")).documents() for split in ("train", "test")
    )
    trial = Trial(train, test, build_labels(Schema().extend_with(train)), LabelSettings(), Lexicon.builtin())
    rows = [
        [
            method,
            f"{100 * result.baseline:.2f}",
            f"{100 * result.mean:.2f} ± {100 * result.deviation:.2f}",
            result.t,
            result.p,
        ]
        for method, result in repeat_cnn(trial, runs).tests["f1"].items()
    ]
    print_table(["Open-i, against", "Its F1", f"CNN, mean ± SD of {runs}", "t", "p"], rows)


def _read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="*", choices=list(METHODS), default=list(METHODS))
    parser.add_argument("--runs", type=int, default=10, help="of the CNN, for the t-test; 0 leaves it out")
    options = parser.parse_args()
    with create_installation() as app:
        if options.methods:
            measure_open_i(app, options.methods)
        measure_codiesp(app)
    if options.runs:
        measure_repeated_cnn(options.runs)


if __name__ == "__main__":
    main()
