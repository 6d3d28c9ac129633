"""Counts the rule predictions on corpora/notes that the word queue's first decisions change, in two orders.

python -m benchmarks.word_queue [DECISIONS]

The baseline order is unknown words by frequency. Each word gets its model-labelled decision from
word_queue_decisions.toml; a word that the file lacks gets no entry, and is listed.
"""

import csv
import gzip
import sys
import tomllib
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import print_table, require_shared_path
from nlp_engine.concepts import ConceptSettings, ConceptTagger
from nlp_engine.curation.decisions import Decision, build_entries
from nlp_engine.curation.phrases import find_candidate_phrases
from nlp_engine.curation.ranking import QueueItem, build_queue
from nlp_engine.document import Document
from nlp_engine.lexical import Lexicon
from nlp_engine.lexical.word_counts import CorpusWordCounts

Prediction = tuple[int, int, str]
Group = list[QueueItem]


def read_decisions() -> dict[str, Decision | None]:
    """Map each lower-cased form to its decision, or to None if it needs no entry."""
    labels = tomllib.loads(Path(__file__).with_name("word_queue_decisions.toml").read_text("utf-8"))
    decisions: dict[str, Decision | None] = dict.fromkeys(labels["no_entry"])
    decisions |= {form: Decision("file", name) for name, forms in labels["file"].items() for form in forms}
    return decisions | {form: Decision("expand", value) for form, value in labels["expand"].items()}


def predict_with_rules(texts: Sequence[str], lexicon: Lexicon) -> list[set[Prediction]]:
    tagger = ConceptTagger(ConceptSettings(method="rules"), lexicon=lexicon)
    documents = tagger.predict([Document(name=str(index), text=text) for index, text in enumerate(texts)])
    return [{(span.start, span.end, span.label) for span in document.spans} for document in documents]


def count_changes(before: set[Prediction], after: set[Prediction]) -> int:
    """Count added and removed predictions. One that an overlapping prediction replaces counts once."""
    added, removed = after - before, before - after
    return len(added) + sum(not any(new[0] < old[1] and old[0] < new[1] for new in added) for old in removed)


def build_groups(texts: Sequence[str], lexicon: Lexicon) -> list[Group]:
    census = CorpusWordCounts(lexicon, find_candidate_phrases)
    census.add_notes(list(enumerate(texts)))
    groups: dict[tuple[str, str], Group] = {}
    for item in build_queue(census, lambda note_ids: ((note_id, texts[note_id]) for note_id in note_ids)):
        groups.setdefault((item.category, item.head), []).append(item)
    return [sorted(group, key=lambda item: item.key != item.head) for group in groups.values()]


def main(decision_count: int) -> None:
    with gzip.open(require_shared_path("corpora/notes/notes.csv.gz"), "rt", encoding="utf-8", newline="") as file:
        texts = [row["text"] for row in csv.DictReader(file)]
    lexicon, decisions = Lexicon.builtin(), read_decisions()
    groups = sorted(build_groups(texts, lexicon), key=lambda group: -sum(item.tally.count for item in group))
    orders = {
        "unknown words by frequency": [group for group in groups if group[0].category == "unknown"],
        "one queue by effect": sorted(groups, key=lambda group: -sum(item.effect for item in group)),
    }
    baseline, rows = predict_with_rules(texts, lexicon), []
    for name, order in orders.items():
        first_groups = order[:decision_count]
        decided = [(group, decision) for group in first_groups if (decision := decisions.get(group[0].key.lower()))]
        entries = [entry for group, decision in decided for entry in build_entries(lexicon, group, decision)]
        with TemporaryDirectory() as directory:
            predictions = predict_with_rules(texts, lexicon.with_records(entries, Path(directory)))
        changed_count = sum(map(count_changes, baseline, predictions, strict=True))
        estimate = sum(item.effect for group, _ in decided for item in group) if "effect" in name else ""
        rows.append((name, len(decided), changed_count, estimate))
        if unlabelled := [group[0].key for group in first_groups if group[0].key.lower() not in decisions]:
            print(f"Unlabelled in {name}: {', '.join(unlabelled)}")
    print(f"{sum(map(len, baseline)):,} predictions in {len(texts):,} notes; the first {decision_count} decisions")
    print_table(("Order", "Decisions with an entry", "Predictions changed", "Estimated by the scan"), rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 20)
