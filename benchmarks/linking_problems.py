"""Lists the commonest problem phrases of the public notes, each with the ICD-10-CM code that it gets most often.

python -m benchmarks.linking_problems [PHRASE_COUNT]

The built-in rules find the spans, and nothing is trained.
"""

import csv
import gzip
import sys
from collections import Counter, defaultdict

from benchmarks.harness import print_table, require_shared_path
from nlp_engine.concepts import ConceptSettings, ConceptTagger
from nlp_engine.document import Document, Link
from nlp_engine.linking import ConceptLinker, normalize_phrase
from nlp_engine.schema import Schema, SpanType


def main(phrase_count: int) -> None:
    with gzip.open(require_shared_path("corpora/notes/notes.csv.gz"), "rt", encoding="utf-8", newline="") as file:
        notes = [Document(name=row["id"], text=row["text"]) for row in csv.DictReader(file)]
    schema = Schema(spans=tuple(map(SpanType, ("problem", "test", "treatment"))))
    tagged_notes = ConceptTagger(ConceptSettings(method="rules"), schema=schema).fit([]).predict(notes)
    link_counts: dict[str, Counter[Link]] = defaultdict(Counter)
    for note in ConceptLinker().predict(tagged_notes):
        for span in note.spans:
            if span.label == "problem":
                link_counts[normalize_phrase(span.quote(note.text))].update(span.links or [Link("", "", "no concept")])
    rows = []
    for phrase, counts in sorted(link_counts.items(), key=lambda item: -item[1].total())[:phrase_count]:
        link = counts.most_common(1)[0][0]
        rows.append((phrase, counts.total(), link.id, link.name))
    print_table(("Phrase", "Mentions", "Code", "Name"), rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 50)
