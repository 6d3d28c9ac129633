"""Counts a corpus's unknown words, ambiguous abbreviations and candidate phrases, with a sample of occurrences."""

from bisect import insort
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Literal, NamedTuple, get_args

import msgspec
from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

from nlp_engine.document import Range
from nlp_engine.lexical.definitions import find_definitions
from nlp_engine.lexical.entries import fold_form
from nlp_engine.lexical.lexicon import Lexicon
from nlp_engine.lexical.spelling.suggester import Suggester
from nlp_engine.text.tokens import Tokens

Category = Literal["unknown", "acronyms", "phrases"]
CATEGORIES: tuple[Category, ...] = get_args(Category)
PhraseFinder = Callable[[list[Tokens], Lexicon], Iterable[tuple[int, int, int]]]

SAMPLE_SIZE = 20  # occurrences of each word
CONTEXT_TOKENS = 12  # on each side of an occurrence
MAX_WORDS = 200_000  # in memory; past this, the rarer half is discarded
MAX_FIRST_NOTES = 100
MAX_WORD_LENGTH = 60
MAX_GROUPED_WORDS = 1000  # the commonest unknown words, among which variant spellings are grouped


class Occurrence(NamedTuple):
    note: int
    start: int
    end: int
    context_ranges: tuple[Range, ...] = ()  # in characters: the section's heading, if any, and the nearby words


@dataclass(slots=True)
class WordTally:
    """The counts of one word.

    `sample` holds the occurrences with the lowest hashes, so it is uniform and does not depend on sharding.
    """

    spellings: Counter[str] = field(default_factory=Counter)
    notes: int = 0
    last_note: int = -1
    sample: list[Occurrence] = field(default_factory=list)

    @property
    def count(self) -> int:
        return self.spellings.total()

    @property
    def written(self) -> str:
        """The most frequent spelling."""
        return self.spellings.most_common(1)[0][0]

    def add_occurrence(self, note_id: int, tokens: Tokens, token_start: int, token_end: int) -> None:
        """Count the occurrence at tokens `token_start` to `token_end` of note `note_id`."""
        self.spellings[" ".join(tokens.words[token_start:token_end])] += 1
        if note_id != self.last_note:
            self.notes, self.last_note = self.notes + 1, note_id
        occurrence = Occurrence(note_id, tokens.starts.item(token_start), tokens.ends.item(token_end - 1))
        if len(self.sample) < SAMPLE_SIZE or _hash_occurrence(occurrence) < _hash_occurrence(self.sample[-1]):
            occurrence = occurrence._replace(context_ranges=_get_context_ranges(tokens, token_start, token_end))
            insort(self.sample, occurrence, key=_hash_occurrence)
            del self.sample[SAMPLE_SIZE:]

    def merge_counts(self, spellings: dict[str, int], note_count: int, sample: list[Occurrence]) -> None:
        """Add the `spellings`, `note_count` and `sample` of another shard."""
        self.spellings.update(spellings)
        self.notes += note_count
        self.sample = sorted(self.sample + sample, key=_hash_occurrence)[:SAMPLE_SIZE]


_SerializedTallies = dict[Category, dict[str, tuple[dict[str, int], int, list[Occurrence]]]]
_SerializedCensus = tuple[int, int, int, _SerializedTallies, dict[str, Occurrence], dict[str, int], list[int]]


class CorpusWordCounts:
    """Accumulates word counts over notes. Memory grows with the number of distinct words, up to `MAX_WORDS`."""

    def __init__(self, lexicon: Lexicon, phrase_finder: PhraseFinder | None = None) -> None:
        self.lexicon = lexicon
        self._phrase_finder = phrase_finder
        self.notes = 0
        self.words = 0  # tokens other than punctuation and non-words
        self.unknown_words = 0
        # By folded form; acronyms by form as written, since case distinguishes senses.
        self.tallies: dict[Category, dict[str, WordTally]] = {category: {} for category in CATEGORIES}
        self.long_forms: dict[str, Occurrence] = {}  # by folded form: the first definition in a note
        self.vocabulary: Counter[str] = Counter()
        self.first_note_ids: list[int] = []

    def add_notes(self, notes: Sequence[tuple[int, str]]) -> None:
        """Count `notes`, which are pairs of an ID and a text."""
        tokenized = self.lexicon.tokenize_all([text for _, text in notes])
        for (note_id, _), tokens in zip(notes, tokenized, strict=True):
            self._add_note(note_id, tokens)
        for index, token_start, token_end in (
            self._phrase_finder(tokenized, self.lexicon) if self._phrase_finder else ()
        ):
            if len(key := fold_form(" ".join(tokenized[index].words[token_start:token_end]))) <= MAX_WORD_LENGTH:
                self._get_tally("phrases", key).add_occurrence(
                    notes[index][0], tokenized[index], token_start, token_end
                )
        self.notes += len(notes)
        self.first_note_ids = [*self.first_note_ids, *(note_id for note_id, _ in notes)][:MAX_FIRST_NOTES]
        self._discard_rare_words()

    def to_bytes(self) -> bytes:
        """Serialize the counts, for `merge`."""
        tallies = {
            category: {key: (tally.spellings, tally.notes, tally.sample) for key, tally in by_key.items()}
            for category, by_key in self.tallies.items()
        }
        totals = self.notes, self.words, self.unknown_words
        return msgspec.msgpack.encode((*totals, tallies, self.long_forms, self.vocabulary, self.first_note_ids))

    def merge(self, serialized: bytes) -> None:
        """Add the counts in `serialized`, which is the result of `to_bytes` for later notes."""
        fields = msgspec.msgpack.decode(serialized, type=_SerializedCensus)
        note_count, word_count, unknown_count, tallies, long_forms, vocabulary, note_ids = fields
        self.first_note_ids = (self.first_note_ids + note_ids)[:MAX_FIRST_NOTES]
        self.notes += note_count
        self.words += word_count
        self.unknown_words += unknown_count
        for category, by_key in tallies.items():
            for key, counts in by_key.items():
                self._get_tally(category, key).merge_counts(*counts)
        self.long_forms = long_forms | self.long_forms
        self.vocabulary.update(vocabulary)
        self._discard_rare_words()

    def _get_tally(self, category: Category, key: str) -> WordTally:
        tallies = self.tallies[category]
        return tallies.get(key) or tallies.setdefault(key, WordTally())

    def _discard_rare_words(self) -> None:
        if len(self.vocabulary) > MAX_WORDS:
            self.vocabulary = Counter(dict(self.vocabulary.most_common(MAX_WORDS // 2)))
        for category, tallies in self.tallies.items():
            if len(tallies) > MAX_WORDS:
                self.tallies[category] = select_most_frequent(tallies, MAX_WORDS // 2)
        if len(self.long_forms) > MAX_WORDS:
            self.long_forms = {key: value for key, value in self.long_forms.items() if key in self.tallies["unknown"]}

    def _add_note(self, note_id: int, tokens: Tokens) -> None:
        readings = self.lexicon.verify(tokens)
        statuses = [reading.status for reading in readings]
        self.words += len(statuses) - statuses.count("punctuation") - statuses.count("nonword")
        self.unknown_words += statuses.count("unknown")
        self.vocabulary.update(tokens.lowered)
        for index in compress(range(len(statuses)), map(("unknown", "abbreviation").__contains__, statuses)):
            word = tokens.words[index]
            if statuses[index] == "unknown" and len(word) <= MAX_WORD_LENGTH:
                self._get_tally("unknown", fold_form(word)).add_occurrence(note_id, tokens, index, index + 1)
            elif readings[index].senses > 1 and self._is_ambiguous(word):
                self._get_tally("acronyms", word).add_occurrence(note_id, tokens, index, index + 1)
        for short_form, definition in find_definitions(tokens).items():
            token_start, token_end = definition.long_range
            long_form = Occurrence(note_id, tokens.starts.item(token_start), tokens.ends.item(token_end - 1))
            self.long_forms.setdefault(fold_form(short_form), long_form)

    def _is_ambiguous(self, word: str) -> bool:
        """Return whether `word` has several senses of its own. A plural, or one token of `d/c`, has none."""
        senses = self.lexicon.get_word_info(word).senses
        return len(senses) > 1 and fold_form(senses[0].form) == fold_form(word)


def select_most_frequent(tallies: dict[str, WordTally], max_count: int) -> dict[str, WordTally]:
    """Return the `max_count` most frequent of `tallies`, in descending order."""
    return dict(sorted(tallies.items(), key=lambda item: (-item[1].count, item[0]))[:max_count])


def group_variants(words: Sequence[str], suggester: Suggester | None) -> dict[str, str]:
    """Map each of `words`, given in descending frequency, to the head word of its group.

    A group is a word with its plural and, given a `suggester`, the close spellings with the same first suggestion.
    """
    heads = {word: word for word in words}
    by_suggestion: dict[str, list[str]] = {}
    for word in words[:MAX_GROUPED_WORDS]:
        suggestions = suggester.suggest_corrections(word, 1) if suggester and len(word) > 4 else []
        if suggestions and OSA.distance(word, suggestions[0]) <= 2:
            group_heads = by_suggestion.setdefault(suggestions[0], [])
            if close_matches := extract(word, group_heads, scorer=OSA.distance, score_cutoff=2, limit=1):
                heads[word] = close_matches[0][0]
            else:
                group_heads.append(word)
    for word in sorted(words, key=len):
        if (singular := strip_plural_suffix(word)) in heads and heads[word] == word:
            heads[word] = heads[singular]
    return {word: heads[head] for word, head in heads.items()}


def strip_plural_suffix(word: str) -> str:
    """Return `word` without its final `s`, or "" if it is not a regular plural."""
    return word[:-1] if len(word) > 3 and word.endswith("s") else ""


def _hash_occurrence(occurrence: Occurrence) -> int:
    return hash((occurrence.note, occurrence.start))


def _get_context_ranges(tokens: Tokens, token_start: int, token_end: int) -> tuple[Range, ...]:
    sentence = tokens.get_sentence_index(token_start)
    start = tokens.starts.item(max(tokens.sentences.item(sentence), token_start - CONTEXT_TOKENS))
    end = tokens.ends.item(max(min(tokens.sentences.item(sentence + 1), token_end + CONTEXT_TOKENS), token_end) - 1)
    if (section := tokens.get_section(token_start)) is None:
        return ((start, end),)
    if start <= section.body:
        return ((min(section.start, start), max(section.body, end)),)
    return (section.start, section.body), (start, end)
