"""Generates any number of annotated notes from MACCROBAT's 200 case reports, with a growing vocabulary."""

import json
import re
import tempfile
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import NamedTuple

from benchmarks.harness import import_peer_script, require_shared_path
from benchmarks.scale.vocabulary import WORD, WordSampler

Note = tuple[str, list[tuple[int, int, str]]]
LABELS = ["problem", "test", "treatment"]
TOPIC = "Fever"

_MAX_RARE_COUNT = 3  # occurrences of a word in the case reports
_MIN_PASSAGE_LENGTH = 400  # characters
_PASSAGES_PER_NOTE = (2, 8)  # the mean length is then that of a case report
_WORD_OR_NUMBER = re.compile(rf"{WORD.pattern}|[0-9]+")


class _Passage(NamedTuple):
    """Consecutive lines of a case report."""

    pieces: list[str]  # of its text; those at odd indexes are rare words and numbers
    spans: list[tuple[int, int, str]]
    word_count: int


@cache
def load_case_reports() -> list[Note]:
    """Return the case reports with their problem, test and treatment spans."""
    with tempfile.TemporaryDirectory() as directory:
        for split in ("train", "test"):
            with zipfile.ZipFile(require_shared_path(f"corpora/maccrobat/{split}.zip")) as archive:
                archive.extractall(directory)
        return list(import_peer_script("peer_tools").read_brat(Path(directory)))


def generate_notes(count: int) -> Iterator[Note]:
    """Yield the first `count` notes of an endless, seeded sequence.

    Each joins random passages, and has other rare words and numbers of the same lengths. One note in 1,000 has the
    peer script's rare word. Every tenth has a span that ends one character early, so the inbox grows with `count`.
    """
    script, random = import_peer_script("peer_tools"), Random(0)
    passages, common_words = _load_passages()
    sampler = WordSampler(common_words, random)
    for index in range(count):
        note: Note = f"Note {index} {script.RARE if index % 1000 == 999 else 'seen'}\n", []
        for passage in random.sample(passages, random.randint(*_PASSAGES_PER_NOTE)):
            sampler.add_word_count(passage.word_count)
            pieces = passage.pieces.copy()
            pieces[1::2] = [
                str(random.randrange(10 ** (len(piece) - 1), 10 ** len(piece)))
                if piece.isdigit()
                else sampler.draw_word(piece)
                for piece in pieces[1::2]
            ]
            note = script.join(note, ("".join(pieces), passage.spans))
        yield _truncate_one_span(note) if index % 10 == 0 else note


def generate_balanced_notes(count: int) -> list[Note]:
    """Return `count` notes of which a third mention `TOPIC`, so that even a few can train its label."""
    notes = list(generate_notes(5 * count))
    positives = [note for note in notes if _mentions_topic(note[0])][: count // 3]
    return positives + [note for note in notes if not _mentions_topic(note[0])][: count - len(positives)]


def encode_json_lines(annotated_notes: Iterable[Note], *, has_metadata: bool = False) -> Iterator[str]:
    """Yield the line of each note. With `has_metadata`, each has a date, and each five share a patient."""
    for index, (text, spans) in enumerate(annotated_notes):
        span_records = [{"start": start, "end": end, "label": label} for start, end, label in spans]
        labels = {TOPIC: "Y" if _mentions_topic(text) else "N"}
        record = {"name": f"n{index}", "text": text, "spans": span_records, "labels": labels}
        metadata = {"meta": {"patient_id": f"p{index // 5}", "date": f"{2000 + index % 23}-01-15"}}
        yield json.dumps(record | metadata if has_metadata else record) + "\n"


def write_notes(path: Path, annotated_notes: Iterable[Note], *, has_metadata: bool = False) -> Path:
    with path.open("w") as file:
        file.writelines(encode_json_lines(annotated_notes, has_metadata=has_metadata))
    return path


def count_spans(exported: bytes) -> int:
    return sum(len(json.loads(line)["spans"]) for line in exported.splitlines())


@cache
def _load_passages() -> tuple[list[_Passage], set[str]]:
    """Return the passages of the case reports, and the words that are too common to be replaced."""
    word_counts = Counter(word for text, _ in load_case_reports() for word in WORD.findall(text.lower()))
    common_words = {word for word, count in word_counts.items() if count > _MAX_RARE_COUNT or len(word) < 4}
    passages = []
    for text, spans in load_case_reports():
        bounds = [0]
        for line_end in (match.end() for match in re.finditer("\n", text)):
            has_room = min(line_end - bounds[-1], len(text) - line_end) >= _MIN_PASSAGE_LENGTH
            if has_room and not any(start < line_end < end for start, end, _ in spans):
                bounds.append(line_end)
        for left, right in pairwise([*bounds, len(text)]):
            passage_text = text[left:right].removesuffix("\n") + "\n"
            cuts = [
                offset
                for match in _WORD_OR_NUMBER.finditer(passage_text)
                if match[0].lower() not in common_words
                for offset in match.span()
            ]
            pieces = [passage_text[start:end] for start, end in pairwise([0, *cuts, len(passage_text)])]
            inner_spans = [(start - left, end - left, label) for start, end, label in spans if left <= start < right]
            passages.append(_Passage(pieces, inner_spans, len(WORD.findall(passage_text))))
    return passages, common_words


def _mentions_topic(text: str) -> bool:
    return TOPIC.lower() in text


def _truncate_one_span(note: Note) -> Note:
    text, spans = note
    target = next((span for span in spans if span[1] - span[0] > 3 and text[span[1] - 4 : span[1]].isalpha()), None)
    return text, [(start, end - ((start, end, label) == target), label) for start, end, label in spans]
