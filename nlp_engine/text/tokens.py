"""Tokenizes text, with array operations over its characters.

A token is a run of letters and digits, or one other character. A leading number is split from its unit (`0.25`, `mg`).
Decimals (`.125` too), thousands, dotted abbreviations (`b.i.d.`) and contractions are single tokens, and so is a
possessive `'s`. Typographic variants are split in the same way as their plain forms.
"""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate, groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from nlp_engine.text.dashes import find_clause_dashes
from nlp_engine.text.sections import Section, find_sections
from nlp_engine.text.sentences import SIGNALS, WordPredicate, find_sentence_bounds
from nlp_engine.text.typography import SOFT_JOINERS, fold_text, has_variants
from nlp_engine.text.word_table import WordTable

Indices = NDArray[np.intp]
Codes = NDArray[np.uint32]
Flags = NDArray[np.bool_]

SPACE, MARK, DIGIT, LETTER = range(4)
PADDING = " " * 4  # around each text, so that neighbouring indices stay in bounds
INVISIBLE = "\u200b\ufeff\x00"
CHARACTER_BATCH_SIZE = 200_000  # few enough to stay in the processor's cache
MAX_TABLE_WORDS = 20_000  # from this size, the next batch starts a new `WordTable`


@dataclass(frozen=True, eq=False)
class Tokens:
    """A tokenized text.

    Token `words[i]` is `text[starts[i]:ends[i]]`, and sentence n is the token range from `sentences[n]` to `sentences[n
    + 1]`.
    """

    text: str
    words: list[str]
    starts: Indices
    ends: Indices
    sentences: Indices
    shared_words: tuple[WordTable, Indices] | None = None  # `indexed_words`, if the tokenizer has computed it

    def __len__(self) -> int:
        return len(self.words)

    def find_token_range(self, start: int, end: int) -> tuple[int, int]:
        """Return the range of the tokens that overlap characters `start` to `end`. It is empty if none does."""
        starts, ends = self._offset_views
        token_start = bisect_right(ends, start)
        return token_start, max(token_start, bisect_left(starts, end))

    def get_sentence_index(self, token_index: int) -> int:
        return bisect_right(self._sentence_bounds, token_index) - 1

    @cached_property
    def indexed_words(self) -> tuple[WordTable, Indices]:
        """A table of distinct words, which other notes may share, and each token's index in it."""
        if self.shared_words:
            return self.shared_words
        table = WordTable()
        return table, table.add_tokens(self.words)

    @cached_property
    def lowered(self) -> list[str]:
        """The words in lower case, with plain typography."""
        table, word_ids = self.indexed_words
        return table.lowered.take(word_ids).tolist()

    @cached_property
    def folded_words(self) -> list[str]:
        table, word_ids = self.indexed_words
        return table.folded_words.take(word_ids).tolist() if has_variants(self.text) else self.words

    @cached_property
    def folded_text(self) -> str:
        """`text` with plain typography and the same offsets."""
        return fold_text(self.text)

    @cached_property
    def sections(self) -> list[Section]:
        return find_sections(self.text)

    @cached_property
    def clause_dashes(self) -> list[int]:
        """The indices of the em dashes and double hyphens that separate clauses, as in `no fever—cough persists`."""
        return [self.find_token_range(offset, offset + 1)[0] for offset in find_clause_dashes(self.text)]

    def get_section(self, token_index: int) -> Section | None:
        """Return the section whose heading or body contains the token at `token_index`."""
        index = bisect_right(self.sections, self.starts.item(token_index), key=lambda section: section.start)
        return self.sections[index - 1] if index else None

    def get_gap(self, token_index: int) -> str:
        """Return the folded white space before the token at `token_index`."""
        starts, ends = self._offset_views
        return self.folded_text[ends[token_index - 1] : starts[token_index]] if 0 < token_index < len(starts) else ""

    @cached_property
    def _offset_views(self) -> tuple[Sequence[int], Sequence[int]]:
        return memoryview(self.starts), memoryview(self.ends)  # indexing gives plain integers, with no copy

    @cached_property
    def _sentence_bounds(self) -> list[int]:
        return self.sentences.tolist()


def tokenize(text: str, is_shortened: WordPredicate | None = None) -> Tokens:
    """Tokenize `text`. `is_shortened` recognizes abbreviations with a full stop beyond those in `sentences.toml`."""
    return tokenize_all([text], is_shortened)[0]


def tokenize_all(texts: Sequence[str], is_shortened: WordPredicate | None = None) -> list[Tokens]:
    """Tokenize each of `texts`. For many short texts, this is much faster than calling `tokenize` on each."""
    results: list[Tokens] = []
    table = WordTable()
    batch_start = batch_size = 0
    for batch_end, text in enumerate(texts, 1):
        batch_size += len(text) + len(PADDING)
        if batch_size > CHARACTER_BATCH_SIZE or batch_end == len(texts):
            table = table if len(table.words) < MAX_TABLE_WORDS else WordTable()
            results += _tokenize_batch(texts[batch_start:batch_end], table, is_shortened)
            batch_start, batch_size = batch_end, 0
    return results


def factorize_words(notes: Sequence[Tokens]) -> tuple[list[str], Indices]:
    """Return the distinct folded words of `notes`, and the index of each token's word among them."""
    words: list[str] = []
    parts: list[Indices] = []
    is_distinct = True
    for table, group in groupby(notes, key=lambda note: note.indexed_words[0]):
        word_ids = np.concatenate([note.indexed_words[1] for note in group])
        indices = np.bincount(word_ids)
        used_ids = indices.nonzero()[0]
        indices[used_ids] = np.arange(len(words), len(words) + len(used_ids))
        is_distinct = not parts and table.folded_words is table.words
        words += table.folded_words[used_ids].tolist()
        parts.append(indices.take(word_ids))
    word_ids = np.concatenate([np.empty(0, np.intp), *parts])
    if is_distinct:
        return words, word_ids
    merged_table = WordTable()
    merged_ids = merged_table.add_tokens(words)
    return merged_table.words.tolist(), merged_ids.take(word_ids)


def _encode_texts(texts: Sequence[str]) -> Codes:
    return np.frombuffer(PADDING.join(["", *texts, ""]).encode("utf-32-le", "surrogatepass"), np.uint32)


def _tokenize_batch(texts: Sequence[str], table: WordTable, is_shortened: WordPredicate | None) -> list[Tokens]:
    folded_texts = list(map(fold_text, texts))
    codes = _encode_texts(folded_texts)
    original_codes = _encode_texts(texts) if any(map(has_variants, texts)) else codes
    kinds = _classify_characters(codes)
    is_visible, is_joined = kinds != SPACE, _mark_token_continuations(codes, kinds)
    starts = (is_visible > is_joined).nonzero()[0]
    ends = (is_visible[:-1] > is_joined[1:]).nonzero()[0] + 1
    has_gap = starts[1:] > ends[:-1]
    all_word_ids = table.add_tokens(_split_words(original_codes, is_visible, starts[1:][~has_gap]))

    text_offsets = list(accumulate((len(text) + len(PADDING) for text in texts), initial=len(PADDING)))
    bounds = starts.searchsorted(text_offsets)
    signals = _find_signals(codes, starts, ends, bounds)
    signal_indices = (signals - bounds[bounds.searchsorted(signals, "right") - 1]).tolist()  # within each text
    signal_gaps = has_gap[signals].tolist()
    results = []
    for text, folded_text, text_offset, (token_start, token_end), (signal_start, signal_end) in zip(
        texts,
        folded_texts,
        text_offsets,
        pairwise(bounds.tolist()),
        pairwise(signals.searchsorted(bounds).tolist()),
        strict=False,
    ):
        word_ids = all_word_ids[token_start:token_end]
        offsets = starts[token_start:token_end] - text_offset, ends[token_start:token_end] - text_offset
        words = table.words.take(word_ids).tolist()
        folded_words = table.folded_words.take(word_ids).tolist() if has_variants(text) else words
        note_signals = zip(signal_indices[signal_start:signal_end], signal_gaps[signal_start:signal_end], strict=True)
        sentences = find_sentence_bounds(folded_text, folded_words, *offsets, note_signals, is_shortened)
        results.append(Tokens(text, words, *offsets, sentences, (table, word_ids)))
    return results


def _split_words(codes: Codes, is_visible: Flags, cuts: Indices) -> list[str]:
    """Return the runs of visible characters in `codes`, also split before each of the ascending indices `cuts`."""
    spaced = np.full(len(codes) + len(cuts), ord(" "), np.uint32)
    is_original = np.ones(len(spaced), np.bool_)
    is_original[cuts + np.arange(len(cuts))] = False
    spaced[is_original] = np.where(is_visible, codes, ord(" "))
    return str(spaced.data, "utf-32-le", "surrogatepass").split()


def _find_signals(codes: Codes, starts: Indices, ends: Indices, text_bounds: Indices) -> Indices:
    """Return the tokens that end in one of `SIGNALS`, except those before a comma or the end of their text."""
    is_signal = _IS_SIGNAL.take(codes[ends - 1], mode="clip")
    is_signal[text_bounds[text_bounds > 0] - 1] = False
    signals = is_signal.nonzero()[0]
    return signals[codes[starts[signals + 1]] != ord(",")]


@lru_cache(maxsize=1 << 14)
def _classify_character(code: int) -> int:
    character = chr(code)
    if character.isspace() or character in INVISIBLE:
        return SPACE
    if character.isdecimal():
        return DIGIT
    return LETTER if unicodedata.category(character)[0] in "LM" or character in SOFT_JOINERS else MARK


_KIND_BY_BYTE = bytes(map(_classify_character, range(256)))
_NEIGHBOUR_OFFSETS = np.array([0, 1, 2, 3, 4, -4, -3, -2, -1])[:, None]
_IS_SIGNAL = np.array([chr(code) in SIGNALS for code in range(128)])
_IS_BEFORE_FRACTION = np.array([chr(code) in "(=<>~/-" for code in range(128)])


def _classify_characters(codes: Codes) -> NDArray[np.uint8]:
    kinds = np.frombuffer(bytearray(codes.astype(np.uint8)).translate(_KIND_BY_BYTE), np.uint8)  # faster than `take`
    if len(non_ascii_indices := (codes > 127).nonzero()[0]):
        kinds[non_ascii_indices] = list(map(_classify_character, codes[non_ascii_indices].tolist()))
    return kinds


def _mark_token_continuations(codes: Codes, kinds: NDArray[np.uint8]) -> Flags:
    """Return whether each character of `codes` belongs to the same token as the character before it."""
    is_digit, is_alphanumeric = kinds == DIGIT, kinds >= DIGIT
    is_joined = np.zeros(len(codes), np.bool_)
    is_joined[1:] = is_alphanumeric[1:] & is_alphanumeric[:-1]

    # Most full stops and commas are followed by a space, and join nothing.
    mark_indices = ((kinds[:-1] == MARK) & is_alphanumeric[1:]).nonzero()[0]
    mark_codes = codes[mark_indices]
    if len(apostrophes := mark_indices[mark_codes == ord("'")]):
        _join_at_apostrophes(is_joined, apostrophes, codes, kinds)
    if len(indices := mark_indices[(mark_codes == ord(".")) | (mark_codes == ord(","))]):
        is_dot = codes[indices] == ord(".")
        digits, letters, alphanumerics = _gather_neighbours(kinds, indices)
        is_thousands_separator = digits[2] & digits[3] & ~(digits[4] | digits[-4])
        numeric = indices[digits[-1] & digits[1] & (is_dot | is_thousands_separator)]
        previous = indices - 1
        may_start_number = (kinds[previous] == SPACE) | _IS_BEFORE_FRACTION.take(codes[previous], mode="clip")
        fractions = indices[is_dot & digits[1] & may_start_number]
        dotted = indices[is_dot & letters[-1] & letters[1] & ~(alphanumerics[-2] | alphanumerics[2])]
        final_dots = dotted[codes[dotted + 2] == ord(".")] + 2
        is_joined[np.concatenate([numeric, numeric + 1, fractions + 1, dotted, dotted + 1, final_dots])] = True
        is_digit[numeric] = is_digit[fractions] = True

    edges = (is_digit[1:] != is_digit[:-1]).nonzero()[0] + 1
    is_joined[edges[1::2][~is_joined[edges[::2]]]] = False  # after a number that opens its token
    return is_joined


def _gather_neighbours(kinds: NDArray[np.uint8], indices: Indices) -> tuple[Flags, Flags, Flags]:
    """Return whether the characters at -4 to 4 from `indices` are digits, letters, or either. Index by the offset."""
    neighbours = kinds.take(indices + _NEIGHBOUR_OFFSETS)
    return neighbours == DIGIT, neighbours == LETTER, neighbours >= DIGIT


def _join_at_apostrophes(is_joined: Flags, indices: Indices, codes: Codes, kinds: NDArray[np.uint8]) -> None:
    """Update `is_joined` for the apostrophes at `indices`: a contraction is one token, and `'s` starts one."""
    _, letters, alphanumerics = _gather_neighbours(kinds, indices)
    is_possessive = ((codes[indices + 1] | 32) == ord("s")) & ~alphanumerics[2]
    is_detached = is_possessive & (kinds[indices - 1] == SPACE) & (codes[indices + 2] != ord("'"))  # `Crohn 's`
    is_inner = (letters[-1] & letters[1]) | is_detached
    is_joined[indices[is_inner] + 1] = is_joined[indices[is_inner & ~is_possessive]] = True
