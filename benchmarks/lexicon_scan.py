"""Times `lexicon scan` on corpora/notes beside the textbook CRF's tagging, and checks what it calls unknown.

python -m benchmarks.lexicon_scan

An "ordinary" word is one that Moby lists as a lower-case English word, or a regular inflection of one. The product
never reads Moby. It lists rare and medical words too, so the count is an overestimate.
"""

import csv
import gzip
import re

from benchmarks.harness import create_installation, import_peer_script, measure_time, print_table, require_shared_path
from nlp_engine.lexical import Lexicon
from nlp_engine.lexical.word_counts import CorpusWordCounts, select_most_frequent

TOP_WORD_COUNT = 200
PEER_TRAINING_NOTES = 50  # its tagging speed hardly depends on the training set's size


def measure_peer_seconds(texts: list[str]) -> float:
    crf, spans = import_peer_script("peer_crf"), import_peer_script("spans")
    tagger = crf.train(spans.read_brat(require_shared_path("corpora/ncbi/train.zip"))[:PEER_TRAINING_NOTES])
    documents = [spans.Doc(str(index), text, []) for index, text in enumerate(texts)]
    return measure_time(lambda: crf.predict(tagger, documents)).cpu


def find_ordinary_unknown_words(texts: list[str]) -> list[str]:
    with gzip.open(require_shared_path("resources/moby/single.txt.gz"), "rt", encoding="ascii") as file:
        moby = set(file.read().split())
    census = CorpusWordCounts(Lexicon.builtin())
    census.add_notes(list(enumerate(texts)))
    words = [tally.written for tally in select_most_frequent(census.tallies["unknown"], TOP_WORD_COUNT).values()]
    long_enough = [word for word in words if word.islower() and len(word) > 3]
    return [
        word for word in long_enough if moby & {word, re.sub(r"(?:s|ed|ing|ly)$", "", word), word.removesuffix("d")}
    ]


def main() -> None:
    path = require_shared_path("corpora/notes/notes.csv.gz")
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        texts = [row["text"] for row in csv.DictReader(file)]
    Lexicon.builtin()
    with create_installation() as site:
        site.run("import", path, "--project", "notes")
        scan = site.run("lexicon", "scan", "--project", "notes")
    print(scan.result)
    print_table(
        ("", "CPU s"),
        [("lexicon scan, whole command", scan.cpu), ("textbook CRF, tagging", measure_peer_seconds(texts))],
    )
    for name, subset in ("all notes", texts), ("held-out notes", texts[1::2]):
        ordinary = find_ordinary_unknown_words(subset)
        print(f"\nOrdinary words among the {TOP_WORD_COUNT} commonest unknown ones, {name}: {len(ordinary)}")
        print(" ".join(ordinary))


if __name__ == "__main__":
    main()
