"""Retrieves candidate corrections. A bitwise comparison of letter counts excludes most words in one operation."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlp_engine.lexical.parts import arrays
from nlp_engine.lexical.spelling.phonetic import compute_phonetic_key

SPELLABLE = re.compile(r"[a-z']{1,30}")
MAX_CANDIDATES = 250  # words, by spelling and by sound each
_COLUMNS = ("words", "sounds", "priors", "letter_bits", "sound_bits", "by_length")


def _build_bit_table(alphabet: str) -> NDArray[np.uint64]:
    """Return the bits for n occurrences of character c, at `[c, n]`. The first of `alphabet` are counted up to 3."""
    table = np.zeros((128, 4), np.uint64)
    for bit, character in enumerate((alphabet * 3)[:64]):
        table[ord(character), 1 + bit // len(alphabet) :] |= np.uint64(1 << bit)
    return table


_LETTER_BITS, _SOUND_BITS = _build_bit_table("eiaonstrlcpmdhugybfvkwxzjq"), _build_bit_table("AsntrlkmdpfbSjgvTwh")


@dataclass
class SpellingIndex:
    """Words ordered by length, with their phonetic keys and their Zipf-scale `priors`."""

    words: NDArray[np.bytes_]
    sounds: NDArray[np.bytes_]
    priors: NDArray[np.float32]
    letter_bits: NDArray[np.uint64]
    sound_bits: NDArray[np.uint64]
    by_length: NDArray[np.intp]  # where the words of each length start

    @classmethod
    def from_priors(cls, priors: Mapping[str, float]) -> SpellingIndex:
        """Build an index of the spellable words in `priors`."""
        sorted_words = sorted(filter(SPELLABLE.fullmatch, priors), key=lambda word: (len(word), word))
        words = np.array(sorted_words, "S30")
        sounds = np.array(compute_phonetic_key("\n".join(sorted_words)).split("\n")[: len(sorted_words)], "S30")
        by_length = np.strings.str_len(words).searchsorted(np.arange(40))
        weights = np.array([priors[word] for word in sorted_words], np.float32)
        return cls(
            words, sounds, weights, _encode_words(words, _LETTER_BITS), _encode_words(sounds, _SOUND_BITS), by_length
        )

    @classmethod
    def load(cls, directory: Path) -> SpellingIndex:
        return cls(*(arrays.load_array(directory, f"spelling_{column}") for column in _COLUMNS))

    def save(self, directory: Path) -> None:
        for column in _COLUMNS:
            arrays.save_array(directory, f"spelling_{column}", getattr(self, column))

    def get_prior(self, word: str) -> float | None:
        start, stop = self.by_length[len(word) : len(word) + 2].tolist()
        row = start + int(self.words[start:stop].searchsorted(word.encode()))
        return self.priors.item(row) if row < stop and self.words.item(row) == word.encode() else None

    def find_candidates(self, word: str, sound: str) -> tuple[list[bytes], list[bytes], NDArray[np.float32]]:
        """Return the likeliest words close to `word` or its key `sound`, with their phonetic keys and priors."""
        max_length_difference = 2 if len(word) < 6 else 3
        start, stop = (
            self.by_length[max(len(word) - max_length_difference, 1)],
            self.by_length[len(word) + max_length_difference + 1],
        )
        priors = self.priors[start:stop]
        by_letter = _find_nearest_rows(
            self.letter_bits[start:stop], _encode_word(word, _LETTER_BITS), priors, 2 + len(word) // 3
        )
        by_sound = _find_nearest_rows(
            self.sound_bits[start:stop], _encode_word(sound, _SOUND_BITS), priors, 1 + len(sound) // 6
        )
        rows = np.concatenate([by_letter, by_sound]) + start
        return self.words[rows].tolist(), self.sounds[rows].tolist(), self.priors[rows]


def _find_nearest_rows(
    bits: NDArray[np.uint64], query_bits: np.uint64, priors: NDArray[Any], max_distance: int
) -> NDArray[np.intp]:
    """Return the best `MAX_CANDIDATES` rows of `bits` within Hamming distance `max_distance` of `query_bits`."""
    distances = np.bitwise_count(bits ^ query_bits)
    rows = np.flatnonzero(distances <= max_distance)
    if len(rows) <= MAX_CANDIDATES:
        return rows
    return rows[np.argpartition(1.5 * distances[rows] - priors[rows], MAX_CANDIDATES)[:MAX_CANDIDATES]]


def _encode_words(words: NDArray[np.bytes_], table: NDArray[np.uint64]) -> NDArray[np.uint64]:
    characters = words.view(np.uint8).reshape(len(words), 30)
    bits = np.zeros(len(words), np.uint64)
    for code in np.flatnonzero(table[:, 1]):
        bits |= table[code][np.minimum(np.count_nonzero(characters == code, axis=1), 3)]
    return bits


def _encode_word(word: str, table: NDArray[np.uint64]) -> np.uint64:
    return np.uint64(sum(table.item(ord(character), min(word.count(character), 3)) for character in set(word)))
