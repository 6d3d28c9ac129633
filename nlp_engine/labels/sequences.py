"""Parses and matches sequence terms, which list words in order and have alternatives, optional words and gaps.

quit|stopped smoking    alternatives
former (heavy) smoker   an optional word
former ~2 smoker        a gap of up to two words
smoker ... quit         a long gap, which may extend into the next sentence
@number packs           a class of `word_classes.toml`
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path

from nlp_engine.document import Range
from nlp_engine.errors import UserError
from nlp_engine.text.tokens import Tokens, tokenize_all

SKIPPED_TOKENS = frozenset(("-", "'s"))
MAX_GAP_TOKENS = 20
NUMBER = "0"  # matches any token that starts with a digit
PROMPT_MARKS = (":", "?")  # an answer continues the sentence of its prompt
_SEQUENCE_SYNTAX = re.compile(r"[\w*]\|[\w@]|\s(?:\.\.\.|~\d+)\s|(?:^|[\s(])@[a-z]")
_SHORT_GAP = re.compile(r"~(\d{1,9})")


@dataclass(frozen=True, eq=False)
class Slot:
    """One position of a sequence. It matches one of `phrases`, which are keyed by first word, or one of `prefixes`."""

    phrases: dict[str, list[list[str]]]
    prefixes: tuple[str, ...]
    is_optional: bool


@dataclass(frozen=True)
class Gap:
    max_tokens: int
    is_long: bool


type Elements = tuple[Slot | Gap, ...]
# A partial match: the number of tokens in its gaps, and the token range of each of its long gaps.
type _Path = tuple[int, tuple[Range, ...]]


def is_sequence(term: str) -> bool:
    return bool(_SEQUENCE_SYNTAX.search(term))


def parse_sequence(term: str) -> Elements:
    """Parse the sequence `term`. Raise `UserError` if it is malformed."""
    elements: list[Slot | Gap] = []
    for part in term.lower().split():
        if part == "...":
            elements.append(Gap(MAX_GAP_TOKENS, is_long=True))
        elif gap := _SHORT_GAP.fullmatch(part):
            if int(gap[1]) > MAX_GAP_TOKENS:
                raise UserError(f"“{term}” has a gap of more than {MAX_GAP_TOKENS} words.")
            elements.append(Gap(int(gap[1]), is_long=False))
        else:
            elements.append(_parse_slot(part))
    required = [element for element in elements if isinstance(element, Gap) or not element.is_optional]
    gap_indices = {index for index, element in enumerate(required) if isinstance(element, Gap)}
    if not required or any(index in (0, len(required) - 1) or index + 1 in gap_indices for index in gap_indices):
        raise UserError(f"“{term}” needs a word that is not optional, and one on each side of every gap.")
    return tuple(elements)


@cache
def load_word_classes() -> dict[str, list[str]]:
    """Return the phrases of each word class, with references to earlier classes expanded."""
    classes: dict[str, list[str]] = {}
    for name, phrases in tomllib.loads(Path(__file__).with_name("word_classes.toml").read_text("utf-8")).items():
        classes[name] = [item for phrase in phrases for item in (classes[phrase[1:]] if phrase[0] == "@" else [phrase])]
    return classes


class SequenceIndex:
    """Matches sequences in `tokens`, whose words are in lower case and exclude `SKIPPED_TOKENS`."""

    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        self._words = _normalize_numbers(tokens.words)
        self._vocabulary = set(self._words)

    def find_matches(self, elements: Elements) -> Iterator[tuple[Range, ...]]:
        """Yield the character ranges of the best match of `elements` at each token. A long gap separates ranges."""
        slots = [element for element in elements if isinstance(element, Slot)]
        if not all(slot.is_optional or self._list_first_words(slot) for slot in slots):
            return
        first_required = next(index for index, slot in enumerate(slots) if not slot.is_optional)
        first_words = {word for slot in slots[: first_required + 1] for word in self._list_first_words(slot)}
        for start in sorted(index for word in first_words for index in self._indices_by_word[word]):
            paths: dict[int, _Path] = {start: (0, ())}
            for element in elements:
                if not (paths := self._advance_paths(paths, element, start)):
                    break
            else:
                end = min(paths, key=lambda index: (paths[index][0], -index))
                bounds = [start, *(bound for gap in paths[end][1] for bound in gap), end]
                yield tuple(
                    (self._tokens.starts.item(token_start), self._tokens.ends.item(token_end - 1))
                    for token_start, token_end in zip(bounds[::2], bounds[1::2], strict=True)
                )

    @cached_property
    def _indices_by_word(self) -> dict[str, list[int]]:
        indices = defaultdict(list)
        for index, word in enumerate(self._words):
            indices[word].append(index)
        return indices

    @cached_property
    def _sentence_starts(self) -> set[int]:
        return {index for index in self._tokens.sentences.tolist() if self._words[index - 1] not in PROMPT_MARKS}

    def _list_first_words(self, slot: Slot) -> list[str]:
        """Return the words of the text at which `slot` may match."""
        prefixed_words = [word for word in self._vocabulary if word.startswith(slot.prefixes)] if slot.prefixes else []
        return [*self._vocabulary.intersection(slot.phrases), *prefixed_words]

    def _advance_paths(self, paths: dict[int, _Path], element: Slot | Gap, start: int) -> dict[int, _Path]:
        """Extend `paths`, which are keyed by end index, by `element`. Only one is kept for each end."""
        advanced: dict[int, _Path] = {}
        for index, (gap_size, long_gaps) in paths.items():
            if isinstance(element, Slot):
                may_start_sentence = index == start or bool(long_gaps and long_gaps[-1][1] == index)
                ends = list(self._match_slot(element, index, may_start_sentence=may_start_sentence))
                candidates = [(end, (gap_size, long_gaps)) for end in ends]
            else:
                candidates = [
                    (end, (gap_size + end - index, (*long_gaps, (index, end)) if element.is_long else long_gaps))
                    for end in self._match_gap(element, index)
                ]
            for end, path in candidates:
                advanced[end] = min(path, advanced.get(end, path))
        return advanced

    def _match_slot(self, slot: Slot, index: int, *, may_start_sentence: bool) -> Iterator[int]:
        """Yield the end of each match of `slot` at `index`."""
        if slot.is_optional:
            yield index
        if index == len(self._words) or (index in self._sentence_starts and not may_start_sentence):
            return
        if self._words[index].startswith(slot.prefixes):
            yield index + 1
        for phrase in slot.phrases.get(self._words[index], ()):
            end = index + len(phrase)
            if self._words[index:end] == phrase and self._sentence_starts.isdisjoint(range(index + 1, end)):
                yield end

    def _match_gap(self, gap: Gap, start: int) -> Iterator[int]:
        """Yield each end of `gap` from `start`. A short gap has no punctuation other than a slash."""
        yield start
        sentence_count = 0
        for index in range(start, min(start + gap.max_tokens, len(self._words))):
            word = self._words[index]
            if gap.is_long:
                sentence_count += (index == start and index in self._sentence_starts) + (
                    index + 1 in self._sentence_starts
                )
                if sentence_count > 1:
                    return
            elif index in self._sentence_starts or not (word[0].isalnum() or word == "/"):
                return
            yield index + 1


@lru_cache(maxsize=4096)
def _parse_slot(part: str) -> Slot:
    is_optional = part.startswith("(") and part.endswith(")")
    texts, prefixes = [], []
    for alternative in (part[1:-1] if is_optional else part).split("|"):
        if alternative.startswith("@"):
            if alternative[1:] not in (classes := load_word_classes()):
                raise UserError(f"“{alternative}” is not a word class. The classes: @{', @'.join(classes)}.")
            texts += classes[alternative[1:]]
        elif re.fullmatch(r"\w{3,}\*", alternative):
            prefixes.append(alternative[:-1])
        elif not alternative.strip("-") or any(sign in alternative for sign in "*()+"):
            raise UserError(f"“{part}” is not a word, a prefix (calcif*) or alternatives (quit|stopped).")
        else:
            texts.append(alternative)
    phrases = defaultdict(list)
    for tokens in tokenize_all(texts):
        if words := _normalize_numbers(word for word in tokens.lowered if word not in SKIPPED_TOKENS):
            phrases[words[0]].append(words)
    return Slot(dict(phrases), tuple(prefixes), is_optional)


def _normalize_numbers(words: Iterable[str]) -> list[str]:
    return [NUMBER if word.removeprefix(".")[:1].isdigit() else word for word in words]
