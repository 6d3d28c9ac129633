"""Reads one compiled vocabulary. Its files are memory-mapped, so opening costs the same at any size."""

from collections.abc import Iterator
from pathlib import Path

import marisa_trie
import msgspec
import numpy as np
from numpy.typing import NDArray

from nlp_engine.document import FrozenStruct
from nlp_engine.errors import UserError
from nlp_engine.lexical.entries import Entry, Term
from nlp_engine.lexical.parts.arrays import RaggedArray, load_array

FORMAT = 1
NO_TERM = -1


class PartInfo(FrozenStruct, frozen=True):
    format: int
    name: str  # a hash of the content
    title: str
    licensed: bool
    entries: int
    terms: int
    concepts: int


class WordRecord(FrozenStruct, frozen=True, array_like=True):
    """The data of one folded form in a part. The field order is the storage format."""

    entries: tuple[Entry, ...] = ()
    inside: tuple[str, ...] = ()  # groups of the terms that contain it
    ends: tuple[str, ...] = ()  # groups of the terms that end with it
    names: tuple[str, ...] = ()  # groups of the terms that are this word alone
    uses: int = 0  # how many terms contain it; 0 for a fragment of two or three letters
    frequency: float = 0.0  # Zipf scale: 3 is once in a million words
    listed: bool = False  # in the English dictionary


class Concept(FrozenStruct, frozen=True, array_like=True):
    id: str
    name: str
    source: str
    semantic_types: tuple[str, ...]
    group: str


_decode_word_record = msgspec.msgpack.Decoder(WordRecord).decode
_decode_concept = msgspec.msgpack.Decoder(Concept).decode


class Part:
    """The compiled vocabulary in `directory`."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.info = msgspec.json.decode((directory / "part.json").read_bytes(), type=PartInfo)
        if self.info.format != FORMAT:
            raise UserError(f"{directory} has format {self.info.format}, but this release reads format {FORMAT}.")
        self.words = marisa_trie.Trie().mmap(str(directory / "words.marisa"))
        self.term_concepts = load_array(directory, "term_concepts")
        self.term_sizes = load_array(directory, "term_sizes")
        self._hashes = load_array(directory, "hashes")
        self._best_terms = load_array(directory, "best_terms")
        self._continues = load_array(directory, "continues")
        self._hash_terms = RaggedArray(directory, "hash_terms")
        self._word_records = RaggedArray(directory, "word_records")
        self._word_terms = RaggedArray(directory, "word_terms")
        self._term_names = RaggedArray(directory, "term_names")
        self._concepts = RaggedArray(directory, "concepts")
        self._concept_terms = RaggedArray(directory, "concept_terms")

    def get_word_record(self, key: str) -> WordRecord | None:
        row = self.words.get(key)
        return None if row is None else _decode_word_record(self._word_records[row])

    def get_term_concept(self, term_index: int) -> Concept:
        return _decode_concept(self._concepts[self.term_concepts.item(term_index)])

    def get_term_name(self, term_index: int) -> str:
        return str(self._term_names[term_index], "utf-8")

    def list_term_synonyms(self, term_index: int) -> list[str]:
        return [
            self.get_term_name(other_index) for other_index in self._concept_terms[self.term_concepts.item(term_index)]
        ]

    def find_terms_containing(self, word: str) -> NDArray[np.int32]:
        """Return the indices of the terms that contain `word`."""
        row = self.words.get(word)
        return np.empty(0, np.int32) if row is None else np.asarray(self._word_terms[row])

    def find_terms_by_hash(self, phrase_hash: int) -> list[int]:
        """Return the indices of the terms whose key is `phrase_hash`, best first."""
        row = int(self._hashes.searchsorted(np.uint64(phrase_hash)))
        return list(self._hash_terms[row]) if self._hashes.item(row) == phrase_hash else []

    def look_up_hashes(
        self, hashes: NDArray[np.uint64]
    ) -> tuple[NDArray[np.intp], NDArray[np.int32], NDArray[np.bool_]]:
        """Return the indices of the known `hashes`, their best terms or `NO_TERM`, and which begin a longer term."""
        rows = self._hashes.searchsorted(hashes)
        indices = (self._hashes[rows] == hashes).nonzero()[0]
        rows = rows[indices]
        return indices, self._best_terms[rows], self._continues[rows]

    def iter_records(self) -> Iterator[Entry | Term]:
        """Yield the entries and terms that the part was compiled from."""
        if self.info.entries:
            for key in sorted(self.words.iterkeys()):
                yield from _decode_word_record(self._word_records[self.words[key]]).entries
        for term_index in range(self.info.terms):
            concept, name = self.get_term_concept(term_index), self.get_term_name(term_index)
            yield Term(name, concept.id, concept.source, name == concept.name, concept.semantic_types, concept.group)
