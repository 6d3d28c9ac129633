"""Preprocesses texts for the label models. The result is independent of labels and triggers, so fits can share it."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import compress

import numpy as np

from nlp_engine.context.cue_matching import compile_cues
from nlp_engine.context.scopes import Scopes
from nlp_engine.labels.sequences import SKIPPED_TOKENS
from nlp_engine.labels.terms import stem
from nlp_engine.lexical import Lexicon
from nlp_engine.text.tokens import Tokens, tokenize

MAX_CACHED_CHARACTERS = 2_500_000
AFFIRMED = frozenset(("present", "conditional", "possible"))
RESOLVED = ("abbreviation", "misspelling")
# Yao's 13 UMLS semantic types: body parts, findings, diseases, tests, procedures, drugs, materials and symptoms.
SEMANTIC_TYPES = frozenset(
    ("T023", "T033", "T034", "T047", "T048", "T049", "T059", "T060", "T061", "T121", "T122", "T123", "T184")
)


class NormalizedTokens(Tokens):
    """Lower-cased words, each with the offsets of its source text."""

    @property
    def lowered(self) -> list[str]:
        return self.words

    @cached_property
    def distinct_stems(self) -> tuple[str, ...]:
        return tuple(map(stem, set(self.words)))


class PreprocessedNote:
    """The analysis of one text. Each property is computed on first use."""

    def __init__(self, tokens: Tokens, lexicon: Lexicon, scopes: Scopes) -> None:
        self.tokens, self.lexicon, self.scopes = tokens, lexicon, scopes

    @cached_property
    def resolved(self) -> NormalizedTokens:
        """The words with abbreviations expanded and misspellings corrected."""
        return self._normalize_tokens(self._full_forms)

    @cached_property
    def literal(self) -> NormalizedTokens:
        return self._normalize_tokens([])

    @cached_property
    def replaced_stems(self) -> frozenset[str]:
        """The stems of the words that `literal` has and `resolved` lacks."""
        return frozenset(
            stem(word)
            for token_start, token_end, _ in self._full_forms
            for word in self.tokens.lowered[token_start:token_end]
        )

    @cached_property
    def affirmed(self) -> np.ndarray:
        """For each resolved word, whether it refers to the patient and is not negated."""
        is_affirmed = np.array([label in AFFIRMED for label in self.scopes.list_token_assertions()], np.bool_)
        return is_affirmed[self.tokens.starts.searchsorted(self.resolved.starts)]

    @cached_property
    def affirmed_stems(self) -> list[str]:
        return sorted(set(map(stem, filter(str.isalpha, compress(self.resolved.words, self.affirmed.tolist())))))

    @cached_property
    def concepts(self) -> tuple[list[str], list[str]]:
        """The distinct concepts in order of first mention, as two lists: those of `SEMANTIC_TYPES`, and all."""
        types = {match.concept: match.semantic_types for match in self.lexicon.match(self.tokens)}
        filtered_concepts = [concept for concept in types if not SEMANTIC_TYPES.isdisjoint(types[concept])]
        return filtered_concepts, list(types)

    def is_under_allergies(self, offset: int) -> bool:
        section = self.tokens.get_section(self.tokens.find_token_range(offset, offset + 1)[0])
        return section is not None and section.kind == "allergies"

    @cached_property
    def _full_forms(self) -> list[tuple[int, int, str]]:
        """The token range and replacement text of each abbreviation, such as `h/o`, and of each misspelling."""
        replacements: list[tuple[int, int, str]] = []
        tokens = self.tokens
        for index, analysis in enumerate(self.lexicon.verify(tokens)):
            if analysis.status in RESOLVED and analysis.value:
                extends_previous = (
                    replacements
                    and replacements[-1][1:] == (index, analysis.value)
                    and tokens.starts[index] == tokens.ends[index - 1]
                )
                replacements.append((replacements.pop()[0] if extends_previous else index, index + 1, analysis.value))
        return replacements

    def _normalize_tokens(self, full_forms: list[tuple[int, int, str]]) -> NormalizedTokens:
        """Return the lower-cased tokens with the `full_forms` substituted and `SKIPPED_TOKENS` removed."""
        tokens, lowered = self.tokens, self.tokens.lowered
        sizes, ends = np.ones(len(tokens), np.intp), tokens.ends.copy()
        words: list[str] = []
        position = 0
        for token_start, token_end, full_form in full_forms:
            replacement = _tokenize_full_form(full_form)
            words += (*lowered[position:token_start], *replacement)
            sizes[token_start:token_end] = 0
            sizes[token_start] = len(replacement)
            ends[token_start] = ends[token_end - 1]
            position = token_end
        words += lowered[position:]
        is_retained = [word not in SKIPPED_TOKENS for word in words]
        source_tokens = np.repeat(np.arange(len(tokens)), sizes)[np.array(is_retained, np.bool_)]
        words = list(map(sys.intern, compress(words, is_retained)))
        return NormalizedTokens(
            tokens.text,
            words,
            tokens.starts[source_tokens],
            ends[source_tokens],
            source_tokens.searchsorted(tokens.sentences),
        )


class Preprocessor:
    """Preprocesses texts with one lexicon, and caches a bounded number of them for the next fit or preview."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon, self._cues = lexicon, compile_cues(lexicon.cues)
        self._cache: dict[str, PreprocessedNote] = {}

    def preprocess_texts(self, texts: Sequence[str], *, cache: bool = False) -> list[PreprocessedNote]:
        """Return a preprocessed note for each of `texts`. If `cache` is set, add the notes to the cache."""
        cached_notes = self._cache
        uncached_texts = [text for text in dict.fromkeys(texts) if text not in cached_notes]
        tokenized = self.lexicon.tokenize_all(uncached_texts)
        new_notes = {
            tokens.text: PreprocessedNote(tokens, self.lexicon, Scopes(tokens, self._cues)) for tokens in tokenized
        }
        notes = [new_notes.get(text) or cached_notes[text] for text in texts]
        if cache:
            self._cache = {
                note.tokens.text: note
                for note in _limit_total_length(MAX_CACHED_CHARACTERS, dict.fromkeys([*notes, *cached_notes.values()]))
            }
        return notes


_readers: dict[str, Preprocessor] = {}


def get_preprocessor(lexicon: Lexicon) -> Preprocessor:
    """Return this process's preprocessor for `lexicon`. Only that of the most recent lexicon is cached."""
    if not (preprocessor := _readers.get(lexicon.name)):
        _readers.clear()
        preprocessor = _readers[lexicon.name] = Preprocessor(lexicon)
    return preprocessor


def _limit_total_length(remaining_characters: int, notes: Iterable[PreprocessedNote]) -> Iterator[PreprocessedNote]:
    """Yield `notes` until their total length would exceed `remaining_characters`."""
    for note in notes:
        if (remaining_characters := remaining_characters - len(note.tokens.text)) < 0:
            return
        yield note


@lru_cache(maxsize=20_000)
def _tokenize_full_form(full_form: str) -> list[str]:
    return tokenize(full_form).lowered
