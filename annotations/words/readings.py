"""Analyzes a note or a single word with the lexicon, for the editor and the lexicon page."""

from itertools import groupby

from msgspec import Struct

from annotations.corpus.access import Access
from annotations.words.names import get_marked_names
from annotations.words.queues import build_suggester
from lexicon.snapshots import get_project_snapshot
from nlp_engine.lexical import Entry, TermMatch
from nlp_engine.lexical.entries import fold_form


class AnalyzedRange(Struct):
    start: int
    end: int
    status: str
    value: str


class NoteReadings(Struct):
    """The lexicon's analysis of a note. A word that is not in `readings` is an ordinary word."""

    readings: list[AnalyzedRange]
    terms: list[TermMatch]


class WordReport(Struct):
    status: str
    reading: str
    gazetteers: list[str]
    senses: list[Entry]
    suggestions: list[str]


def analyze_note(access: Access, note_id: int) -> NoteReadings:
    """Return the ranges of note `note_id` that are not ordinary words, and its terminology matches."""
    lexicon = get_project_snapshot(access.project)
    tokens = lexicon.tokenize(access.get_notes().values_list("text", flat=True).get(pk=note_id))
    names = get_marked_names(access.project)
    ranges = []
    readings = lexicon.verify(tokens)
    for reading, group in groupby(range(len(tokens)), readings.__getitem__):
        indices = list(group)
        if reading.status in ("word", "term", "punctuation"):
            continue
        token_ranges = [(indices[0], indices[-1])] if reading.value else [(index, index) for index in indices]
        for first, last in token_ranges:
            status = (
                "name" if reading.status == "unknown" and fold_form(tokens.words[first]) in names else reading.status
            )
            ranges.append(AnalyzedRange(tokens.starts.item(first), tokens.ends.item(last), status, reading.value))
    return NoteReadings(ranges, lexicon.match(tokens))


def analyze_word(access: Access, word: str) -> WordReport:
    """Return the status, senses and spelling suggestions of `word` in the project's lexicon."""
    lexicon = get_project_snapshot(access.project)
    info = lexicon.get_word_info(word)
    status = "name" if info.status == "unknown" and fold_form(word) in get_marked_names(access.project) else info.status
    suggestions = [
        suggestion
        for suggestion in build_suggester(access.project, lexicon).suggest_corrections(word)
        if suggestion != word
    ]
    return WordReport(status, info.reading, list(info.gazetteers), list(info.senses), suggestions)
