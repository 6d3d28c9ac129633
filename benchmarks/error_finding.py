"""Measures the inbox's average precision and CPU time on errors in spans, beside cleanlab (`pip install cleanlab`).

python -m benchmarks.error_finding [CASE ...] [--seed N] [--no-peer] [--no-review]
"""

import argparse
import random
import re
from collections import defaultdict
from typing import Any, NamedTuple

import msgspec

from benchmarks.harness import (
    Installation,
    create_installation,
    import_peer_script,
    measure_time,
    print_table,
    require_shared_path,
)
from benchmarks.inbox_runs import convert_to_documents, import_corpus, validate_and_list
from benchmarks.review_simulation import ErrorRange, count_decisions_with_learning
from nlp_engine.concepts import ConceptTagger

CORPORA = ("ncbi", "bc5cdr", "maccrobat")
ANNOTATORS = ("neurotrial-a", "neurotrial-b", "neurotrial-c")
CASES = (*ANNOTATORS, "revised", *CORPORA, *(f"{corpus}-repeated" for corpus in CORPORA), "ncbi-predicted")
MODEL_TRAINING_NOTE_COUNT = 100


class Case(NamedTuple):
    """`corrected` holds only the notes in which `errors` are known."""

    original: list[Any]
    corrected: list[Any]
    errors: list[ErrorRange]


def inject_repeated_errors(docs: list[Any], seed: int, rate: float = 0.03) -> tuple[list[Any], list[ErrorRange]]:
    """Drop, shorten or relabel every mention of a phrase in a note, until `rate` of the spans are wrong."""
    rng, labels = random.Random(seed), sorted({span[2] for doc in docs for span in doc.spans})
    groups = defaultdict(list)
    for index, doc in enumerate(docs):
        for start, end, label in doc.spans:
            groups[index, doc.text[start:end].lower(), label].append((start, end))
    recurring = [key for key, ranges in groups.items() if len(ranges) > 1]
    spans, errors = [set(doc.spans) for doc in docs], list[ErrorRange]()
    for index, phrase, label in rng.sample(recurring, len(recurring)):
        if len(errors) >= rate * sum(len(doc.spans) for doc in docs):
            break
        first_word = re.match(r"\S+\s+", phrase)
        kind = rng.choice(["drop", "drop"] + ["shorten"] * 2 * bool(first_word) + ["relabel"] * (len(labels) > 1))
        wrong_label = rng.choice([other for other in labels if other != label]) if kind == "relabel" else label
        for start, end in groups[index, phrase, label]:
            spans[index].discard((start, end, label))
            if kind != "drop":
                spans[index].add(
                    (start + (first_word.end() if first_word and kind == "shorten" else 0), end, wrong_label)
                )
            errors.append((docs[index].name, start, end))
    return [
        type(doc)(doc.name, doc.text, sorted(note_spans)) for doc, note_spans in zip(docs, spans, strict=True)
    ], errors


def predict_spans(training: list[Any], docs: list[Any]) -> list[Any]:
    """Return `docs` with the spans of a concept model that is trained on `training`."""
    tagger = ConceptTagger().fit(convert_to_documents(training))
    predictions = tagger.predict([document.strip_annotations() for document in convert_to_documents(docs)])
    return [
        type(doc)(doc.name, doc.text, sorted((span.start, span.end, span.label) for span in prediction.spans))
        for doc, prediction in zip(docs, predictions, strict=True)
    ]


def load_case(name: str, seed: int) -> Case:
    plant, read_brat = import_peer_script("plant"), import_peer_script("spans").read_brat
    corpus, _, variant = name.partition("-")
    if name in ANNOTATORS:
        original = read_brat(require_shared_path(f"corpora/neurotrial/annotator-{variant}.zip"))
        corrected = read_brat(require_shared_path("corpora/neurotrial/adjudicated.zip"))
        return Case(original, corrected, import_peer_script("real_errors").find_errors(original, corrected))
    if name == "revised":
        original, corrected = (
            read_brat(require_shared_path(f"corpora/bc5cdr/{part}.zip")) for part in (name, f"{name}-corrected")
        )
        return Case(original, corrected, plant.read_errors(require_shared_path("corpora/bc5cdr/revised.json"))[0])
    corrected = read_brat(require_shared_path(f"corpora/{corpus}/train.zip"))
    if variant == "predicted":
        training, corrected = corrected[:MODEL_TRAINING_NOTE_COUNT], corrected[MODEL_TRAINING_NOTE_COUNT:]
        original = predict_spans(training, corrected)
        return Case(original, corrected, import_peer_script("real_errors").find_errors(original, corrected))
    original, errors = (inject_repeated_errors if variant else plant.plant)(corrected, seed=seed)
    return Case(original, corrected, errors)


def measure_case(site: Installation, name: str, options: argparse.Namespace) -> dict[str, object]:
    case = load_case(name, options.seed)
    notes = sorted(doc.name for doc in case.corrected)

    def score_ranking(ranges: list[Any], note_names: list[str] = notes) -> dict[str, float]:
        checked = set(note_names)
        return import_peer_script("plant").score(
            ranges, [error for error in case.errors if error[0] in checked], checked
        )

    layer = "model" if name.endswith("-predicted") else "gold"
    import_corpus(site, name, convert_to_documents(case.original), layer)
    quick, full = validate_and_list(site, name, "--quick", layer=layer), validate_and_list(site, name, layer=layer)
    rows = msgspec.to_builtins(full.findings)
    figures, fixes = score_ranking(full.ranges), import_peer_script("real_errors").score_findings(*case[:2], rows)
    result: dict[str, object] = {
        "Errors": len(case.errors),
        "Listed": len(full.findings),
        "Recall": figures["recall"],
        "AP quick": score_ranking(quick.ranges)["ap"],
        "AP": figures["ap"],
        "AP, even notes": score_ranking(full.ranges, notes[::2])["ap"],
        "AP, odd notes": score_ranking(full.ranges, notes[1::2])["ap"],
        "Exact fixes in 100": round(100 * fixes["fixes_at_100"]),
        "Mean score": fixes["mean_score"],
        "Hit rate": fixes["hit_rate"],
        "Decisions for half": figures["looks_50"],
        "CPU s quick": quick.cpu,
        "CPU s": full.cpu,
    }
    if not options.no_peer:
        peer = measure_time(lambda: import_peer_script("peer_crf").cleanlab(case.original))
        peer_figures = score_ranking(peer.result)
        result |= {"cleanlab AP": peer_figures["ap"], "cleanlab decisions": peer_figures["looks_50"]}
        result["cleanlab CPU s"] = peer.cpu
    if name in ANNOTATORS and not options.no_review:
        result["Decisions with learning"] = count_decisions_with_learning(*case, full.findings)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES, metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-peer", action="store_true")
    parser.add_argument("--no-review", action="store_true", help="skip the simulated review with learning")
    options = parser.parse_args()
    with create_installation() as site:
        site.run("lexicon", "suggest")  # the built-in lexicon is compiled on first use
        results = [measure_case(site, name, options) for name in options.cases]
    measures = dict.fromkeys(measure for result in results for measure in result)
    print_table(["", *options.cases], [[key, *(result.get(key, "") for result in results)] for key in measures])


if __name__ == "__main__":
    main()
