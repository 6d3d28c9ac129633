"""Measures the inbox's average precision on flipped assertions, relations and document labels, beside cleanlab.

python -m benchmarks.error_finding_tasks [CASE ...] [--seed N]

cleanlab ranks five-fold probabilities from logistic regression on TF-IDF of each item's words and their context.
"""

import argparse
import json
import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from benchmarks.harness import create_installation, measure_time, print_table, require_shared_path
from benchmarks.inbox_runs import import_corpus, validate_and_list
from nlp_engine import formats
from nlp_engine.document import ASSERTION, Document, Span, Task
from nlp_engine.schema import Schema
from nlp_engine.text.tokens import tokenize
from nlp_engine.validation import error_injection
from nlp_engine.validation.error_generators import InjectedError

RATE = 0.03


class Item(NamedTuple):
    """What cleanlab ranks. Items of one group share a model."""

    place: tuple[str, int, int, str]
    words: list[str]
    value: str
    group: str = ""


class Case(NamedTuple):
    task: Task
    notes: list[Document]
    slips: list[InjectedError]
    items: Callable[[Document], Iterator[Item]]


def build_assertion_case(seed: int) -> Case:
    rows: dict[str, dict[tuple[int, int], str]] = defaultdict(dict)
    for row in map(json.loads, require_shared_path("corpora/maccrobat/assertions.jsonl").read_text().splitlines()):
        rows[row["doc"]][row["start"], row["end"]] = row["label"]
    notes = [
        replace(note.strip_annotations(), done=("assertions",), spans=tuple(
            Span(f"T{index}", *place, "problem", attributes={ASSERTION: value})
            for index, (place, value) in enumerate(rows[note.name].items(), 1)
        ))
        for note in formats.read(require_shared_path("corpora/maccrobat/original.zip")).documents()
    ]  # fmt: skip
    return Case(
        "assertions", *error_injection.inject_errors(notes, Schema(), rate=RATE, seed=seed), _build_assertion_items
    )


def build_relation_type_case(seed: int) -> Case:
    """Relations get another label. cleanlab sees only related pairs, which spares it false alarms on the others."""
    notes, rng, errors = formats.read(require_shared_path("corpora/ddi/train.zip")).documents(), random.Random(seed), []
    labels = sorted({relation.label for note in notes for relation in note.relations})
    for index, note in enumerate(notes):
        changed = list(note.relations)
        for relation_index, item in enumerate(_build_relation_items(note)):
            if rng.random() < RATE:
                changed[relation_index] = replace(
                    changed[relation_index], label=rng.choice([entry for entry in labels if entry != item.value])
                )
                errors.append(InjectedError(note.name, "relations", "relation changed", *item.place[1:3]))
        notes[index] = replace(note, relations=tuple(changed))
    return Case("relations", notes, errors, _build_relation_items)


def build_relation_detection_case(seed: int) -> Case:
    """Relations get another label or are lost, and cleanlab is shown every pair of a sentence."""
    notes = formats.read(require_shared_path("corpora/ddi/train.zip")).documents()
    planted = error_injection.inject_errors(
        notes, Schema().extend_with(notes), rate=RATE, seed=seed, tasks=["relations"]
    )
    return Case("relations", *planted, _build_pair_items)


def build_label_case(seed: int) -> Case:
    notes = formats.read(require_shared_path("corpora/openi/train.csv")).documents()
    return Case(
        "labels",
        *error_injection.inject_errors(notes, Schema().extend_with(notes), rate=RATE, seed=seed),
        _build_label_items,
    )


CASES = {
    "assertions": build_assertion_case,
    "relations": build_relation_type_case,
    "relations_or_none": build_relation_detection_case,
    "labels": build_label_case,
}


def _extract_ngrams(prefix: str, text: str, word_slice: slice = slice(None)) -> list[str]:
    words = re.findall(r"\w+|[^\w\s]", text.lower())[word_slice]
    return [prefix + word for word in (*words, *map(" ".join, pairwise(words)))]


def _extract_context(text: str, start: int, end: int) -> list[str]:
    before, after = text[max(start - 200, 0) : start].rpartition(". ")[2], text[end : end + 200].partition(". ")[0]
    return (
        _extract_ngrams("<", before, slice(-3, None))
        + _extract_ngrams("<<", before, slice(-10, None))
        + _extract_ngrams(">", after, slice(5))
    )


def _build_assertion_items(note: Document) -> Iterator[Item]:
    for span in note.spans:
        words = _extract_ngrams("=", span.quote(note.text)) + _extract_context(note.text, span.start, span.end)
        yield Item((note.name, span.start, span.end, ""), words, str(span.assertion))


def _build_pair_item(note: Document, spans: Sequence[Span], value: str) -> Item:
    earlier, later = sorted(spans, key=lambda span: span.start)
    end = max(earlier.end, later.end)
    words = _extract_ngrams("-", note.text[earlier.end : later.start]) + _extract_context(note.text, earlier.start, end)
    return Item((note.name, earlier.start, end, ""), [*words, f"{earlier.label} {later.label}"], value)


def _build_relation_items(note: Document) -> Iterator[Item]:
    spans = {span.id: span for span in note.spans}
    return (_build_pair_item(note, (spans[entry.head], spans[entry.tail]), entry.label) for entry in note.relations)


def _build_pair_items(note: Document) -> Iterator[Item]:
    tokens, related = (
        tokenize(note.text),
        {frozenset((entry.head, entry.tail)): entry.label for entry in note.relations},
    )
    sentences = {
        span.id: tokens.get_sentence_index(tokens.find_token_range(span.start, span.end)[0]) for span in note.spans
    }
    for entry, second_span in combinations(note.spans, 2):
        if (label := related.get(frozenset((entry.id, second_span.id)), "")) or sentences[entry.id] == sentences[
            second_span.id
        ]:
            yield _build_pair_item(note, (entry, second_span), label)


def _build_label_items(note: Document) -> Iterator[Item]:
    return (
        Item((note.name, 0, 0, name), _extract_ngrams("", note.text), value, name)
        for name, value in note.labels.items()
    )


def measure_cleanlab(case: Case) -> float:
    from cleanlab.rank import get_label_quality_scores
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold, cross_val_predict

    all_items = [item for note in case.notes for item in case.items(note)]
    qualities: list[tuple[float, tuple[str, int, int, str]]] = []
    for group in sorted({item.group for item in all_items}):
        items = [item for item in all_items if item.group == group]
        matrix = TfidfVectorizer(analyzer=list, min_df=2).fit_transform(item.words for item in items)
        gold = np.unique([item.value for item in items], return_inverse=True)[1]
        model, folds = LogisticRegression(alpha=0.1, max_iter=200), StratifiedKFold(5, shuffle=True, random_state=0)
        probabilities = cross_val_predict(model, matrix, gold, cv=folds, method="predict_proba")
        qualities += zip(get_label_quality_scores(gold, probabilities), (item.place for item in items), strict=True)
    ranks = {place: rank for rank, (_, place) in reversed(list(enumerate(sorted(qualities), 1)))}
    hits = sorted(ranks[error.note, error.start, error.end, error.label] for error in case.slips)
    return sum(count / rank for count, rank in enumerate(hits, 1)) / len(hits)


def measure_case(name: str, seed: int) -> list[object]:
    case = CASES[name](seed)
    with create_installation() as site:
        import_corpus(site, name, case.notes)
        runs = validate_and_list(site, name, "--quick"), validate_and_list(site, name)
    task_findings = ([finding for finding in run.findings if finding.task == case.task] for run in runs)
    peer = measure_time(lambda: measure_cleanlab(case))
    precisions = [error_injection.score_findings(findings, case.slips).average_precision for findings in task_findings]
    return [name, len(case.slips), *precisions, peer.result, (1 + peer.result) / 2, runs[0].cpu, runs[1].cpu, peer.cpu]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    header = ["Case", "Errors", "AP quick", "AP full", "AP cleanlab", "Aim", "CPU s quick", "full", "cleanlab"]
    print_table(header, [measure_case(name, options.seed) for name in options.cases])


if __name__ == "__main__":
    main()
