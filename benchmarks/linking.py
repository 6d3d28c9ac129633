"""Measures top-1 linking accuracy on NCBI's gold spans with MEDIC, and CPU time, beside the TF-IDF peer.

python -m benchmarks.linking [test|develop]

Both systems train on the training split. A span that the linker leaves without a concept counts as wrong.
"""

import csv
import gzip
import json
import re
import sys
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from benchmarks.harness import import_peer_script, measure_time, print_table, require_shared_path
from nlp_engine import formats
from nlp_engine.document import Document, Link, Span
from nlp_engine.io.report import Report
from nlp_engine.io.source import open_source
from nlp_engine.lexical import Lexicon
from nlp_engine.lexical.definitions import find_definitions
from nlp_engine.lexical.parts.compile import compile_part
from nlp_engine.lexical.readers.detection import read_vocabularies
from nlp_engine.lexical.readers.vocabulary import VocabularyReadContext
from nlp_engine.linking import ConceptLinker
from nlp_engine.linking.linker import TASK

MEDIC_PATH = "resources/medic/medic.csv.gz"


def import_terminology(path: Path, output_directory: Path) -> Lexicon:
    """Return the built-in lexicon beneath the terminology at `path`, which is read as an import reads it."""
    with open_source(path, "utf-8", Report()) as files:
        parts = [
            compile_part(item.records, output_directory, title=item.title, properties=item.properties)
            for item in read_vocabularies(files, VocabularyReadContext())
        ]
    return Lexicon([*parts, *Lexicon.builtin().parts])


def read_peer_names() -> list[tuple[str, str]]:
    """Return MEDIC's (code, name) pairs as the peer's own command reads them."""
    with gzip.open(require_shared_path(MEDIC_PATH), "rt", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [(row["code"], name) for row in rows for name in (row["term"], *row["synonyms"].split("|")) if name]


def load_split(split: str, codes: set[str]) -> list[Document]:
    """Return the abstracts of `split` with their mentions of one concept. `codes` are MEDIC's preferred IDs."""
    documents = formats.read(require_shared_path(f"corpora/ncbi/NCBI{split}set_corpus.txt")).documents()
    mentions: dict[str, dict[tuple[int, int], str]] = defaultdict(dict)
    if split == "develop":  # it has no file of links, so mentions with an alternative ID are left out
        for document in documents:
            single_spans = (span for span in document.spans if len(span.links) == 1 and span.links[0].id in codes)
            mentions[document.name] = {(span.start, span.end): span.links[0].id for span in single_spans}
    else:
        for row in map(json.loads, require_shared_path(f"corpora/ncbi/links-{split}.jsonl").read_bytes().splitlines()):
            mentions[row["note"]][row["start"], row["end"]] = row["code"]
    return [
        Document(
            name=document.name,
            text=document.text,
            done=("concepts", TASK),
            spans=tuple(
                Span(f"T{start}", start, end, "Disease", links=(Link("MEDIC", code),))
                for (start, end), code in mentions[document.name].items()
            ),
        )
        for document in documents
    ]


def list_codes(documents: Sequence[Document]) -> list[str]:
    return [span.links[0].id if span.links else "" for document in documents for span in document.spans]


def list_phrases(documents: Sequence[Document], *, expands_definitions: bool) -> list[str]:
    phrases = []
    for document in documents:
        definitions = find_definitions(Lexicon.builtin().tokenize(document.text)) if expands_definitions else {}
        long_forms = {short_form: definition.expansion for short_form, definition in definitions.items()}
        for span in document.spans:
            phrase = span.quote(document.text)
            phrases.append(
                long_forms.get(phrase) or "".join(long_forms.get(word, word) for word in re.split(r"(\W)", phrase))
            )
    return phrases


def main(split: str) -> None:
    link_phrases = import_peer_script("peer_linker").link_phrases
    with tempfile.TemporaryDirectory() as directory:
        lexicon, names = import_terminology(require_shared_path(MEDIC_PATH), Path(directory)), read_peer_names()
        training, documents = (load_split(name, {code for code, _ in names}) for name in ("train", split))
        training_names = dict.fromkeys(
            zip(list_codes(training), list_phrases(training, expands_definitions=True), strict=True)
        )
        phrases, expanded_phrases = (list_phrases(documents, expands_definitions=flag) for flag in (False, True))
        runs = {
            "clinreview, no gold": measure_time(lambda: list_codes(ConceptLinker(lexicon=lexicon).predict(documents))),
            "clinreview, trained": measure_time(
                lambda: list_codes(ConceptLinker(lexicon=lexicon).fit(training).predict(documents))
            ),
            "Peer": measure_time(lambda: link_phrases(names, phrases)),
            "Peer, abbreviations expanded": measure_time(lambda: link_phrases(names, expanded_phrases)),
            "Peer, with the training mentions too": measure_time(
                lambda: link_phrases([*training_names, *names], expanded_phrases)
            ),
        }
    expected_codes, rows = list_codes(documents), []
    for name, run in runs.items():
        correct_count = sum(code == expected for code, expected in zip(run.result, expected_codes, strict=True))
        rows.append((name, 100 * correct_count / len(expected_codes), run.result.count(""), run.cpu))
    print_table((f"NCBI {split}, {len(expected_codes)} mentions", "Accuracy", "No concept", "CPU s"), rows)


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else "test")
