"""Defines `Lexicon`, an immutable snapshot of vocabularies and cues that is identified by a content hash."""

import hashlib
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import astuple

from nlp_engine.document import FrozenStruct
from nlp_engine.errors import UserError
from nlp_engine.lexical.builtin import load_builtin_part
from nlp_engine.lexical.compounds import CompoundFinder
from nlp_engine.lexical.cues import Cue, load_starter_cues
from nlp_engine.lexical.entries import Entry, Term
from nlp_engine.lexical.parts.compile import compile_part
from nlp_engine.lexical.parts.directories import create_staging_directory, link_directory, publish_directory
from nlp_engine.lexical.parts.part import Concept, Part
from nlp_engine.lexical.search import ConceptHit, search_concepts
from nlp_engine.lexical.terms import TermMatch, TermMatcher, TermRanges
from nlp_engine.lexical.verification import TokenAnalysis, Verifier
from nlp_engine.lexical.words import WordInfo, WordInfoCache
from nlp_engine.text.tokens import Indices, Tokens, tokenize, tokenize_all

FORMAT = 1
BUILTIN_REFERENCE = "builtin"  # in a manifest, the built-in part of the installation that opens it


class Manifest(FrozenStruct, frozen=True):
    """The content of a saved lexicon's `lexicon.json`."""

    format: int
    parts: tuple[str, ...]
    cues: msgspec.Raw


class Lexicon:
    """A sequence of compiled parts, of which earlier ones take precedence, and a list of cues."""

    def __init__(self, parts: Sequence[Part], cues: Sequence[Cue] | None = None) -> None:
        self.parts = tuple(parts)
        self._cues = cues
        self.words = WordInfoCache(self.parts)
        self._compounds = CompoundFinder(self.parts, self.words)
        self._terms = self.build_term_matcher(self.parts)
        self._verifier = Verifier(self.words, self._compounds)

    @staticmethod
    @cache
    def builtin() -> Lexicon:
        """Return the built-in lexicon: English, drugs, disorders, findings and the starter lists.

        It is compiled on first use, into the user's cache directory.
        """
        return Lexicon([load_builtin_part()])

    @classmethod
    def open(cls, directory: Path) -> Lexicon:
        """Open the lexicon that `save` wrote to `directory`. Raise `UserError` if it is missing or invalid."""
        try:
            manifest = msgspec.json.decode((directory / "lexicon.json").read_bytes(), type=Manifest)
            if manifest.format != FORMAT or not all(map(str.isalnum, manifest.parts)):
                raise ValueError(f"it is not in format {FORMAT}")
            cues = msgspec.json.decode(manifest.cues, type=tuple[Cue, ...])
            parts = [
                load_builtin_part() if name == BUILTIN_REFERENCE else Part(directory / name) for name in manifest.parts
            ]
            return cls(parts, cues)
        except (OSError, ValueError, RuntimeError) as error:
            raise UserError(f"The lexicon in {directory} cannot be opened: {error}") from error

    def save(self, directory: Path, *, include_builtin: bool = True) -> None:
        """Write a copy to the new `directory`, hard-linking parts where possible.

        Without `include_builtin`, the copy holds a reference instead of the built-in part's third-party data.
        """
        parts = {part.info.name: part for part in self.parts}
        omitted = [] if include_builtin else [part for part in self.parts[-1:] if part.info.title == "built-in"]
        for part in omitted:
            del parts[part.info.name]
        with create_staging_directory(directory.parent) as staging_directory:
            for name, part in parts.items():
                link_directory(part.directory, staging_directory / name)
            names = (*parts, *(BUILTIN_REFERENCE for _ in omitted))
            manifest = Manifest(FORMAT, names, msgspec.Raw(msgspec.json.encode(self.cues)))
            (staging_directory / "lexicon.json").write_bytes(msgspec.json.encode(manifest))
            publish_directory(staging_directory, directory)

    def with_records(self, records: Iterable[Entry | Term], directory: Path) -> Lexicon:
        """Return a lexicon in which `records`, compiled into `directory`, take precedence over this one's parts."""
        return Lexicon([compile_part(records, directory), *self.parts], self._cues)

    def with_cues(self, cues: Sequence[Cue]) -> Lexicon:
        """Return a lexicon with the same parts and with `cues`."""
        return Lexicon(self.parts, cues)

    def without_licensed_parts(self) -> Lexicon:
        """Return a redistributable lexicon, without licensed terminologies such as UMLS and SNOMED CT."""
        return Lexicon([part for part in self.parts if not part.info.licensed], self._cues)

    @cached_property
    def name(self) -> str:
        """A hash of the parts and the cues."""
        content = msgspec.json.encode([[part.info.name for part in self.parts], list(map(astuple, self.cues))])
        return hashlib.sha256(content).hexdigest()[:16]

    @cached_property
    def cues(self) -> tuple[Cue, ...]:
        return tuple(load_starter_cues() if self._cues is None else self._cues)

    def get_word_info(self, word: str) -> WordInfo:
        """Return the context-free analysis of `word`. `words[word]` is equivalent, and avoids the call overhead."""
        return self.words[word]

    def tokenize(self, text: str) -> Tokens:
        """Tokenize `text`. A full stop after one of this lexicon's abbreviations need not end a sentence."""
        return tokenize(text, self.words.is_shortened)

    def tokenize_all(self, texts: Sequence[str]) -> list[Tokens]:
        """Tokenize each of `texts`. For many short texts, this is much faster than calling `tokenize` on each."""
        return tokenize_all(texts, self.words.is_shortened)

    def verify(self, tokens: Tokens) -> list[TokenAnalysis]:
        """Return the status of each of `tokens`, with its expansion, correction or non-word class."""
        return self._verifier.verify_tokens(tokens)

    def match(self, tokens: Tokens) -> list[TermMatch]:
        """Return the leftmost, longest terms in `tokens`, after approved corrections and expansions. None overlap."""
        return self._terms.match_all([tokens])[0]

    def match_all(self, notes: Sequence[Tokens]) -> list[list[TermMatch]]:
        """Return the result of `match` for each of `notes`. Batching makes it several times as fast."""
        return self._terms.match_all(notes)

    def build_term_matcher(self, parts: Sequence[Part]) -> TermMatcher:
        """Return a matcher for the terms of `parts` alone, which applies all corrections and expansions."""
        return TermMatcher(parts, self.words, self._compounds)

    def locate_terms(
        self, unique_words: Sequence[str], word_ids: Indices, sentence_bounds: Indices, notes: Sequence[Tokens] = ()
    ) -> TermRanges:
        """Return term matches as arrays, where token i is `unique_words[word_ids[i]]`.

        `sentence_bounds` holds the first token of each sentence, then the number of tokens. `notes` holds the same
        tokens by note. Without it, abbreviations take their most frequent sense and multi-token entries are not
        matched.
        """
        return self._terms.locate_terms(unique_words, word_ids, sentence_bounds, notes)

    def find_concepts(self, name: str) -> list[Concept]:
        """Return the concepts that have the term `name`, best first."""
        return [part.get_term_concept(term) for part, term in self._terms.find_terms_by_name(name)]

    def list_synonyms(self, name: str) -> list[str]:
        """Return the other terms of every concept that has the term `name`."""
        names = (
            synonym for part, term in self._terms.find_terms_by_name(name) for synonym in part.list_term_synonyms(term)
        )
        synonyms_by_key = {synonym.lower(): synonym for synonym in names}
        synonyms_by_key.pop(name.lower(), None)
        return list(synonyms_by_key.values())

    def search_concepts(self, query: str, limit: int = 10) -> list[ConceptHit]:
        """Return up to `limit` concepts for the incomplete `query`. The senses of an abbreviation come first."""
        senses = [sense.value for sense in self.words[query.strip()].senses[:3]]
        hits = [hit for sense in senses for hit in search_concepts(self.parts, sense, 1)]
        hits += search_concepts(self.parts, query, limit)
        hits_by_id = {hit.id: hit for hit in hits}
        return list(hits_by_id.values())[:limit]

    def __reduce__(self) -> tuple[Any, ...]:
        """Serialize only the parts' directories, so that another process memory-maps the same files."""
        return _reopen_lexicon, ([part.directory for part in self.parts], self._cues)


def _reopen_lexicon(directories: list[Path], cues: Sequence[Cue] | None) -> Lexicon:
    return Lexicon([Part(directory) for directory in directories], cues)
