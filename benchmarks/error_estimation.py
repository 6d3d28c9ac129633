"""Measures the remaining-error interval's coverage and the effect of recalibration, on NeuroTrialNER's real errors.

python -m benchmarks.error_estimation [--samples 200] [--size 100]

The simulated reviewer knows the adjudicated gold. "After review" is after correcting each error that a finding scored
0.3 or more lies on.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from benchmarks.harness import import_peer_script, print_table, require_shared_path
from benchmarks.inbox_runs import convert_to_documents
from nlp_engine.document import Document
from nlp_engine.schema import Schema
from nlp_engine.validation import steps
from nlp_engine.validation.error_estimation import Interval, draw_sample, estimate_errors
from nlp_engine.validation.finding import Finding
from nlp_engine.validation.passages import split_passages, sum_by_passage
from nlp_engine.validation.reranking import rescore
from nlp_engine.validation.study import Study

REVIEWED_SCORE = 0.3
REVIEW_BATCH_SIZE = 10
DECISION_COUNT = 600


class Error(NamedTuple):
    start: int
    end: int
    label: str


class Case(NamedTuple):
    name: str
    notes: list[Document]
    findings: list[Finding]
    errors: dict[str, list[Error]]  # by note name

    def find_errors(self, finding: Finding) -> list[Error]:
        start, end = finding.start or 0, finding.end or 0
        return [error for error in self.errors[finding.note] if error.start < end and start < error.end]


def load_case(annotator: str) -> Case:
    read_brat = import_peer_script("spans").read_brat
    original = read_brat(require_shared_path(f"corpora/neurotrial/annotator-{annotator}.zip"))
    corrected = read_brat(require_shared_path("corpora/neurotrial/adjudicated.zip"))
    spans = {doc.name: doc.spans for doc in original}
    corrected_spans = {doc.name: doc.spans for doc in corrected}
    errors = defaultdict(list)
    for name, start, end in import_peer_script("real_errors").find_errors(original, corrected):
        # An error counts under the label of the span that is there, or else of the one that is missing.
        label = next(span[2] for span in (*spans[name], *corrected_spans[name]) if span[0] < end and start < span[1])
        errors[name].append(Error(start, end, label))
    notes = convert_to_documents(original)
    return Case(annotator, notes, steps.validate(Study(notes, Schema())), errors)


def simulate_review(case: Case) -> Case:
    reviewed = [finding for finding in case.findings if finding.score >= REVIEWED_SCORE]
    corrected = {(finding.note, error) for finding in reviewed for error in case.find_errors(finding)}
    errors = {note.name: [e for e in case.errors[note.name] if (note.name, e) not in corrected] for note in case.notes}
    return Case(f"{case.name}, after review", case.notes, case.findings[len(reviewed) :], errors)


def measure_coverage(case: Case, sample_count: int, sample_size: int) -> list[object]:
    scores, error_counts = _tabulate_passages(case)
    truth = sum(error_counts, Counter[str]())
    totals, label_coverage = [], Counter[str]()
    for seed in range(sample_count):
        sample = draw_sample(np.array(scores), sample_size, np.random.default_rng(seed))
        observations = [(stratum, error_counts[index]) for index, stratum in sample.passages]
        estimate = estimate_errors(sample.stratum_sizes, observations, truth)
        totals.append(estimate.total)
        label_coverage.update(label for label, count in truth.items() if _covers(estimate.by_label[label], count))
    return [
        case.name,
        len(scores),
        truth.total(),
        round(np.mean([total.estimate for total in totals])),
        f"±{np.mean([total.upper - total.lower for total in totals]) / 2 / truth.total():.0%}",
        f"{np.mean([_covers(total, truth.total()) for total in totals]):.1%}",
        f"{min(label_coverage[label] for label in truth) / sample_count:.1%}",
    ]


def measure_recalibration(case: Case) -> Iterator[list[object]]:
    """Decide the top findings in batches, and compare each score, as shown before its decision, with the outcome."""
    for name, is_recalibrated in (("validation's scores", False), ("recalibrated", True)):
        remaining, decisions, shown_scores = list(case.findings), list[tuple[Finding, bool]](), list[float]()
        while remaining and len(decisions) < DECISION_COUNT:
            scores = np.array(rescore(remaining, decisions if is_recalibrated else []))
            batch = np.argsort(-scores, kind="stable")[:REVIEW_BATCH_SIZE].tolist()
            decisions += [(remaining[index], bool(case.find_errors(remaining[index]))) for index in batch]
            shown_scores += scores[batch].tolist()
            remaining = [finding for index, finding in enumerate(remaining) if index not in batch]
        outcomes = np.array([is_error for _, is_error in decisions])
        brier_score = float(np.mean((shown_scores - outcomes) ** 2))
        yield [case.name, name, float(np.mean(shown_scores)), float(outcomes.mean()), brier_score]


def _tabulate_passages(case: Case) -> tuple[list[float], list[Counter[str]]]:
    findings_by_note = defaultdict(list)
    for finding in case.findings:
        findings_by_note[finding.note].append((finding.start or 0, finding.score))
    scores, error_counts = [], []
    for note in case.notes:
        passages = split_passages(note, "concepts")
        scores += sum_by_passage(passages, findings_by_note[note.name])
        errors = case.errors[note.name]
        error_counts += [
            Counter(error.label for error in errors if start <= error.start < end) for start, end in passages
        ]
    return scores, error_counts


def _covers(interval: Interval, count: int) -> bool:
    return interval.lower <= count <= interval.upper


def print_results(cases: Sequence[Case], sample_count: int, sample_size: int) -> None:
    header = [
        "Annotator",
        "Passages",
        "Errors",
        "Mean estimate",
        "Half-width",
        "Coverage",
        "Lowest coverage of a label",
    ]
    states = (state for case in cases for state in (case, simulate_review(case)))
    print_table(header, (measure_coverage(state, sample_count, sample_size) for state in states))
    print()
    header = ["Annotator", f"First {DECISION_COUNT} decisions", "Mean score", "Hit rate", "Brier score"]
    print_table(header, (row for case in cases for row in measure_recalibration(case)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=200)
    parser.add_argument("--size", type=int, default=100)
    options = parser.parse_args()
    print_results([load_case(annotator) for annotator in "abc"], options.samples, options.size)


if __name__ == "__main__":
    main()
