"""Finds medications: a drug from the lexicon, with its dose, route, frequency and duration."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from string import Template
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nlp_engine.lexical.lexicon import Lexicon
from nlp_engine.text.tokens import Indices, Tokens

_RULES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
_CLASSES = {word: letter for letter, words in reversed(_RULES["classes"].items()) for word in words.split()}
_PATTERNS = {letter: re.compile(pattern) for letter, pattern in _RULES["patterns"].items()}
_NUMBER = "[9v](?:[-,]9|&a?v|[0v]|9a9){0,3}"
_FIELD = re.compile(
    "|".join(f"(?P<{name}>{Template(pattern).substitute(n=_NUMBER)})" for name, pattern in _RULES["fields"].items())
)

FIELDS = ("", "drug", "dose", "route", "frequency", "duration")
MAX_TOKENS_BEFORE, MAX_TOKENS_AFTER = 6, 24  # how many tokens from its drug a field may lie
MAX_GAP_TOKENS = 3  # between a field and the rest of its medication


class Field(NamedTuple):
    """The token range of the field `name` of the medication whose drug starts at token `drug`."""

    name: str
    token_start: int
    token_end: int
    drug: int


def find_medications(notes: Sequence[Tokens], lexicon: Lexicon) -> list[list[Field]]:
    """Return the medication fields of each of `notes`, in text order."""
    fields_by_note = []
    for note, matches in zip(notes, lexicon.match_all(notes), strict=True):
        drug_tokens = [token for match in matches if match.group == "drug" for token in range(match.first, match.past)]
        fields: Iterable[Field] = ()
        if drug_tokens:
            codes = np.frombuffer("".join(map(classify_word, note.lowered)).encode(), np.uint8)
            fields = find_fields(codes, note.sentences, np.array(drug_tokens))
        fields_by_note.append(sorted(fields, key=lambda field: field.token_start))
    return fields_by_note


def find_fields(codes: NDArray[np.uint8], sentence_bounds: Indices, drug_tokens: Indices) -> Iterator[Field]:
    """Yield the fields around the ascending `drug_tokens`. `codes` holds the character code of each token's class."""
    codes = codes.copy()
    codes[drug_tokens] = ord("D")
    letters = codes.tobytes().decode()
    sentences = sentence_bounds.searchsorted(drug_tokens, side="right")
    window_starts = np.maximum(sentence_bounds[sentences - 1], drug_tokens - MAX_TOKENS_BEFORE)
    window_ends = np.minimum(sentence_bounds[sentences], drug_tokens + MAX_TOKENS_AFTER)
    previous_end = 0
    for window_start, drug_index, window_end in zip(
        window_starts.tolist(), drug_tokens.tolist(), window_ends.tolist(), strict=True
    ):
        if drug_index >= previous_end:
            for field in _find_medication_fields(letters, max(window_start, previous_end), drug_index, window_end):
                previous_end = max(previous_end, field.token_end)
                yield field


def find_field_candidates(codes: NDArray[np.uint8], sentence_bounds: Indices) -> Iterator[tuple[str, int, int]]:
    """Yield the name and token range of everything that has the form of a field, whether or not a drug is near."""
    letters, starts = codes.tobytes().decode(), np.flatnonzero(codes != ord("_"))
    limits = np.minimum(sentence_bounds[sentence_bounds.searchsorted(starts, side="right")], starts + MAX_TOKENS_AFTER)
    previous_end = 0
    for start, limit in zip(starts.tolist(), limits.tolist(), strict=True):
        if start >= previous_end and (match := _FIELD.match(letters, start, limit)):
            previous_end = match.end()
            yield match.lastgroup or "", start, previous_end


@lru_cache(maxsize=100_000)
def classify_word(word: str) -> str:
    """Return the one-letter class of `word` in the patterns of `medications.toml`."""
    if word[-1].isdecimal() and word[0] in ".0123456789":
        return "0" if word == "000" else "9"
    if letter := _CLASSES.get(word.replace(".", "") or word):
        return letter
    patterns = _PATTERNS.items() if not word.isalpha() else ()
    return next((letter for letter, pattern in patterns if pattern.fullmatch(word)), "_")


def _find_medication_fields(letters: str, window_start: int, drug_index: int, window_end: int) -> Iterator[Field]:
    """Yield the fields of the drug at `drug_index`, up to the next drug. `letters` holds each token's class."""
    boundary = drug_index
    for match in reversed(list(_FIELD.finditer(letters, window_start, drug_index))):
        if letters[match.end() : boundary] not in ("", "o"):
            break
        boundary = match.start()
        yield Field(match.lastgroup or "", *match.span(), drug_index)
    boundary = drug_index
    for match in _FIELD.finditer(letters, drug_index, window_end):
        if match.start() > drug_index and (match.lastgroup == "drug" or match.start() - boundary > MAX_GAP_TOKENS):
            break
        if (
            match.lastgroup in ("dose", "route")
            and match.start() > boundary
            and letters.startswith(("D", "oD"), match.end())
        ):
            break  # it opens the next medication
        boundary = match.end()
        yield Field(match.lastgroup or "", *match.span(), drug_index)
