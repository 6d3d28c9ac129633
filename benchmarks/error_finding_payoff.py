"""Measures the test F1 of a model trained on injected errors, before and after a simulated review.

python -m benchmarks.error_finding_payoff [CORPUS ...] [--rate R] [--seed N]

The reviewer inspects as many findings as there are errors, and restores the original wherever one shows an error.
"""

import argparse
from collections import defaultdict
from typing import Any

from benchmarks.harness import create_installation, import_peer_script, print_table, require_shared_path
from benchmarks.inbox_runs import convert_to_documents, import_corpus, validate_and_list
from nlp_engine.concepts import ConceptTagger
from nlp_engine.evaluation import score
from nlp_engine.schema import Schema


def apply_review(
    noisy: list[Any], clean: list[Any], errors: list[Any], inspected_ranges: list[Any]
) -> tuple[list[Any], int]:
    ranges_by_note = defaultdict(list)
    for name, start, end in inspected_ranges:
        ranges_by_note[name].append((start, end))
    found_errors = [
        (name, error_start, error_end)
        for name, error_start, error_end in errors
        if any(start < error_end and error_start < end for start, end in ranges_by_note[name])
    ]
    fixed = []
    for noisy_doc, clean_doc in zip(noisy, clean, strict=True):
        ranges = [(start, end) for name, start, end in found_errors if name == noisy_doc.name]
        differing = set(noisy_doc.spans) ^ set(clean_doc.spans)
        restored_spans = {span for span in differing if any(start < span[1] and span[0] < end for start, end in ranges)}
        fixed.append(type(noisy_doc)(noisy_doc.name, noisy_doc.text, sorted(set(noisy_doc.spans) ^ restored_spans)))
    return fixed, len(found_errors)


def measure_corpus(corpus: str, rate: float, seed: int) -> list[object]:
    clean, test = (
        import_peer_script("spans").read_brat(require_shared_path(f"corpora/{corpus}/{part}.zip"))
        for part in ("train", "test")
    )
    noisy, errors = import_peer_script("plant").plant(clean, rate, seed)
    with create_installation() as site:
        import_corpus(site, corpus, convert_to_documents(noisy))
        fixed, corrected_count = apply_review(
            noisy, clean, errors, validate_and_list(site, corpus).ranges[: len(errors)]
        )
    gold = convert_to_documents(test)
    predictions = (ConceptTagger().fit(convert_to_documents(docs)).predict(gold) for docs in (noisy, fixed, clean))
    scores = [score(gold, predicted, Schema(), ["concepts"])["concepts"]["f1"] for predicted in predictions]
    return [corpus, len(errors), corrected_count, *(f"{100 * f1:.1f}" for f1 in scores)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=["ncbi", "bc5cdr", "maccrobat"], metavar="CORPUS")
    parser.add_argument("--rate", type=float, default=0.03)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    header = ["Corpus", "Errors and looks", "Corrected", "F1 with errors", "F1 after review", "F1 with none planted"]
    print_table(header, [measure_corpus(corpus, options.rate, options.seed) for corpus in options.corpora])


if __name__ == "__main__":
    main()
