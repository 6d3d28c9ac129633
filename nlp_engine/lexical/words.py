"""Combines the records of a lexicon's parts into the context-free analysis of a word."""

from collections.abc import Sequence
from itertools import islice
from typing import Literal

from msgspec.structs import replace

from nlp_engine.document import FrozenStruct
from nlp_engine.lexical.entries import Entry, fold_form
from nlp_engine.lexical.morphology import is_derived, pluralize_phrase
from nlp_engine.lexical.nonwords import classify_nonword
from nlp_engine.lexical.parts.part import Part, WordRecord
from nlp_engine.text.typography import fold_word, has_variants

Status = Literal["word", "term", "abbreviation", "misspelling", "nonword", "punctuation", "name", "unknown"]
ENGLISH = "english"
MIN_BASE_FREQUENCY = 1.5
MIN_TRUNCATION = 3  # letters
COMMON_WORD_FREQUENCY = (
    4.3  # Zipf frequency from which a listed word is never read as an abbreviation, unless its case rule allows it
)


class WordInfo(FrozenStruct, frozen=True):
    """The context-free analysis of a word."""

    status: Status
    reading: str = ""  # the correction, the commonest expansion, or the class of a non-word
    gazetteers: tuple[str, ...] = ()  # lists that hold the word: `english`, `drug`, a terminology's title, ...
    inside: tuple[str, ...] = ()  # gazetteers with a term that contains it
    ends: tuple[str, ...] = ()  # gazetteers with a term that ends with it
    senses: tuple[Entry, ...] = ()  # of an abbreviation, commonest first
    lemma: str = ""  # this and `pos` are set only where a curator gave them
    pos: str = ""
    frequency: float = 0.0  # Zipf scale: 3 is once in a million words

    @property
    def full_form(self) -> str:
        """The correction or expansion, or "" if the word stands as it is."""
        return self.reading if self.status in ("misspelling", "abbreviation") else ""


PUNCTUATION = WordInfo("punctuation")


class WordInfoCache(dict[str, WordInfo]):
    """Maps any word to its `WordInfo`, computed on first access. Earlier parts take precedence."""

    MAX_CACHE_SIZE = 300_000

    def __init__(self, parts: Sequence[Part]) -> None:
        self._parts = parts

    def __missing__(self, word: str) -> WordInfo:
        if len(self) > self.MAX_CACHE_SIZE:
            self.clear()
        info = self[word] = self._analyze_word(word)
        return info

    def is_base_word(self, key: str) -> bool:
        """Return whether words can be derived from `key`. Rare built-in words are excluded, to expose misspellings."""
        records = filter(None, (part.get_word_record(key) for part in self._parts))
        return any(
            _is_word(record) and (not 0 < record.frequency < MIN_BASE_FREQUENCY or record.uses > 1)
            for record in records
        )

    def has_record(self, word: str) -> bool:
        """Return whether any part has a record of `word`. This is much faster than analyzing an unknown word."""
        key = fold_form(word)
        return any(key in part.words for part in self._parts)

    def is_shortened(self, word: str) -> bool:
        """Return whether `word` takes a full stop: it is an abbreviation but no acronym, or a truncated word."""
        info = self[word]
        if info.status == "abbreviation":
            return any(sense.form[1:].islower() or sense.form.endswith(".") for sense in info.senses)
        if info.status != "unknown" or len(word) < MIN_TRUNCATION:
            return False
        key = fold_form(word)
        completions = (completion for part in self._parts for completion in islice(part.words.iterkeys(key), 20))
        return any(len(completion) > len(key) + 1 for completion in completions)

    def _find_records(self, key: str) -> list[tuple[Part, WordRecord]]:
        return [(part, record) for part in self._parts if (record := part.get_word_record(key)) is not None]

    def _analyze_word(self, word: str) -> WordInfo:
        if not word.isascii():
            word = word.encode(errors="replace").decode()  # a lone surrogate cannot be looked up
        key = fold_form(word)
        part_records = self._find_records(key)
        if not part_records and has_variants(word) and (plain := fold_word(word)) != word:
            return self[plain]
        info = _summarize_records(part_records)
        if (
            len(part_records) == 1
            and not part_records[0][1].entries
            and (part_records[0][1].listed and word[1:].islower())
        ):
            return info  # fast path for the most common case
        if entry_info := self._apply_entries(word, part_records, info):
            return entry_info
        if not word.isalpha():
            if not any(map(str.isalnum, word)):
                return PUNCTUATION
            if kind := classify_nonword(word):
                return WordInfo("nonword", kind)
        if senses := self._list_plural_senses(word, info):
            return replace(info, status="abbreviation", reading=senses[0].value, senses=senses)
        if info.status == "unknown" and is_derived(key, self.is_base_word):
            return replace(info, status="word")
        return info

    def _apply_entries(self, word: str, part_records: list[tuple[Part, WordRecord]], info: WordInfo) -> WordInfo | None:
        """Return the analysis that the entries in `part_records` give to `word`, or None if none applies."""
        for part, record in part_records:
            if not record.entries:
                continue
            if senses := _filter_senses(word, record.entries, info) and _merge_senses(word, part_records, info):
                return replace(info, status="abbreviation", reading=senses[0].value, senses=senses)
            for entry in record.entries:
                if entry.kind == "misspelling":
                    correction_info = _summarize_records(self._find_records(fold_form(entry.value)))
                    return replace(correction_info, status="misspelling", reading=entry.value)
                if entry.kind == "nonword":
                    return WordInfo("nonword", entry.value)
                if entry.kind == "word" and not part.info.title:
                    return replace(info, lemma=entry.value, pos=entry.pos)
        return None

    def _list_plural_senses(self, word: str, info: WordInfo) -> tuple[Entry, ...]:
        if len(word) < 3 or word[-1] != "s" or (ENGLISH in info.gazetteers and not word[:-1].isupper()):
            return ()
        part_records = self._find_records(fold_form(word[:-1]))
        senses = _merge_senses(word[:-1], part_records, _summarize_records(part_records))
        return tuple(replace(sense, value=pluralize_phrase(sense.value)) for sense in senses if sense.plural)


def _is_word(record: WordRecord) -> bool:
    return bool(record.frequency or record.uses or any(entry.kind in ("word", "gazetteer") for entry in record.entries))


def _summarize_records(part_records: list[tuple[Part, WordRecord]]) -> WordInfo:
    """Return the status, gazetteers and frequency that `part_records` give, before any entry is applied."""
    status: Status = "unknown"
    gazetteers: tuple[str, ...] = ()
    inside: tuple[str, ...] = ()
    ends: tuple[str, ...] = ()
    frequency = 0.0
    for part, record in part_records:
        inside += record.inside
        ends += record.ends
        if not _is_word(record):
            continue
        status = "term" if record.names or status == "term" else "word"
        gazetteers += record.names
        if record.listed:
            gazetteers += (ENGLISH,)
        if record.entries:
            gazetteers += tuple(entry.value for entry in record.entries if entry.kind == "gazetteer")
        if part.info.title and not record.frequency:
            gazetteers += (part.info.title,)
        frequency = frequency or record.frequency
    if len(part_records) > 1 or (part_records and part_records[0][1].entries):
        gazetteers, inside, ends = (tuple(dict.fromkeys(names)) for names in (gazetteers, inside, ends))
    return WordInfo(status, "", gazetteers, inside, ends, frequency=frequency)


def _filter_senses(word: str, entries: Sequence[Entry], info: WordInfo) -> tuple[Entry, ...]:
    return tuple(entry for entry in entries if entry.kind == "abbreviation" and _matches_case_rule(word, entry, info))


def _merge_senses(word: str, part_records: list[tuple[Part, WordRecord]], info: WordInfo) -> tuple[Entry, ...]:
    """Return the senses of `word` from all parts, by descending weight. A difference in case reduces the weight."""
    merged: dict[str, Entry] = {}
    for _, record in part_records:
        for sense in _filter_senses(word, record.entries, info):
            if sense.form.replace(".", "") != word.replace(".", ""):
                sense = replace(sense, weight=sense.weight / 4)
            existing = merged.setdefault(sense.value.lower(), sense)
            if existing is not sense:  # a curator's weight is final, but a published list's may be raised
                weight = max(existing.weight, sense.weight) if existing.source else existing.weight
                hints = tuple(dict.fromkeys(existing.hints + sense.hints))
                contexts = tuple(dict.fromkeys(existing.contexts + sense.contexts))
                merged[sense.value.lower()] = replace(existing, weight=weight, hints=hints, contexts=contexts)
    return tuple(sorted((sense for sense in merged.values() if sense.weight), key=lambda sense: -sense.weight))


def _matches_case_rule(word: str, entry: Entry, info: WordInfo) -> bool:
    if entry.case == "exact":
        return word.replace(".", "") == entry.form.replace(".", "")
    if entry.case == "any":
        return True
    if len(word) == 1:
        return False
    if ENGLISH not in info.gazetteers or "." in word or not word[1:].islower():
        return True
    # The word as written is ordinary English too: `all`, `Pet`, `temp`.
    is_plain = entry.form[1:].islower() and "." not in entry.form[:-1]
    return is_plain and not entry.source and info.frequency < COMMON_WORD_FREQUENCY
