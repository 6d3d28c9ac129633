"""Collects a stream of terms in flat arrays, about 200 bytes a term, and writes their index files."""

from array import array
from collections import defaultdict
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from nlp_engine.lexical.entries import Term
from nlp_engine.lexical.parts import keys
from nlp_engine.lexical.parts.arrays import BytesWriter, save_array, save_grouped_values
from nlp_engine.lexical.parts.part import NO_TERM, Concept
from nlp_engine.lexical.semantic_types import get_default_semantic_types, get_semantic_group

ConceptAttributes = tuple[str, tuple[str, ...], str]  # source, semantic types, group


class TermTable:
    def __init__(self) -> None:
        self.vocabulary: dict[str, int] = defaultdict(count().__next__)  # piece -> number
        self.concepts: dict[str, int] = {}
        self._concept_attributes: list[ConceptAttributes] = []
        self._intern_attributes = cache(_complete_attributes)
        self._preferred_terms = array("i")  # by concept: the term that names it
        self._names = BytesWriter()
        self._pieces = array("i")
        self._sizes = array("B")
        self._term_concepts = array("i")
        self._preferred = array("B")
        self._acronyms: dict[int, int] = {}

    def __len__(self) -> int:
        return len(self._sizes)

    def add_term(self, term: Term) -> None:
        """Add `term`. One that is too long to be matched in a note can still be searched by its first words."""
        pieces = keys.split_pieces(term.name)[: keys.MAX_TERM_PIECES + 1]
        if not pieces:
            return
        row = len(self._sizes)
        concept = self.concepts.setdefault(term.concept, len(self._concept_attributes))
        if concept == len(self._concept_attributes):
            self._concept_attributes.append(self._intern_attributes(term.source, term.semantic_types, term.group))
            self._preferred_terms.append(row)
        elif term.preferred and not self._preferred[self._preferred_terms[concept]]:
            self._preferred_terms[concept] = row
        if keys.is_acronym(term.name):
            self._acronyms[row] = keys.hash_acronym(term.name)
        self._names.append(term.name.encode())
        self._pieces.extend(map(self.vocabulary.__getitem__, pieces))
        self._sizes.append(len(pieces))
        self._term_concepts.append(concept)
        self._preferred.append(term.preferred)

    def count_piece_uses(self) -> list[int]:
        """Return the number of occurrences of each piece in the terms."""
        return np.bincount(np.asarray(self._pieces), minlength=len(self.vocabulary)).tolist()

    def list_piece_groups(self) -> list[dict[int, list[str]]]:
        """Return three maps by piece: the groups of the terms that contain it, end with it, and consist of it."""
        names = sorted({group for _, _, group in self._concept_attributes})
        group_indices = {name: index for index, name in enumerate(names)}
        by_term = np.array([group_indices[group] for _, _, group in self._concept_attributes], np.int32)[
            np.asarray(self._term_concepts)
        ]
        by_term[list(self._acronyms)] = -1
        sizes, pieces = np.asarray(self._sizes), np.asarray(self._pieces)
        last_pieces = pieces[sizes.cumsum(dtype=np.int64) - 1]
        groups_by_piece: list[dict[int, list[str]]] = []
        for selected_pieces, groups in (
            (pieces, by_term.repeat(sizes)),
            (last_pieces, by_term),
            (last_pieces[sizes == 1], by_term[sizes == 1]),
        ):
            groups_by_piece.append(defaultdict(list))
            for index, name in enumerate(names):
                for piece in np.flatnonzero(np.bincount(selected_pieces[groups == index])).tolist() if name else ():
                    groups_by_piece[-1][piece].append(name)
        return groups_by_piece

    def save(self, directory: Path, word_rows: NDArray[np.int32], word_count: int) -> None:
        """Write the term files to `directory`.

        `word_rows` holds each piece's row among the part's `word_count` words.
        """
        sizes, concepts = np.asarray(self._sizes), np.asarray(self._term_concepts)
        terms = np.arange(len(sizes), dtype=np.int32)
        self._names.save(directory, "term_names")
        save_array(directory, "term_sizes", sizes)
        save_array(directory, "term_concepts", concepts)
        save_grouped_values(directory, "concept_terms", concepts, terms, len(self.concepts))
        save_grouped_values(
            directory, "word_terms", word_rows[np.asarray(self._pieces)], terms.repeat(sizes), word_count
        )
        self._save_concepts(directory)
        self._save_hashes(directory)

    def _save_concepts(self, directory: Path) -> None:
        records, encode = BytesWriter(), msgspec.msgpack.Encoder().encode
        for concept, preferred_term, attributes in zip(
            self.concepts, self._preferred_terms, self._concept_attributes, strict=True
        ):
            records.append(encode(Concept(concept, self._names[preferred_term].decode(), *attributes)))
        records.save(directory, "concepts")

    def _save_hashes(self, directory: Path) -> None:
        term_hashes, prefixes = self._compute_hashes()
        # The maximum hash is a sentinel, so that a binary search always returns a valid index.
        hashes = _merge_unique([term_hashes, prefixes, np.array([keys.HASH_MASK], np.uint64)])
        continues = np.zeros(len(hashes), np.bool_)
        continues[hashes.searchsorted(prefixes)] = True
        ungrouped = np.array([not group for _, _, group in self._concept_attributes], np.bool_)[
            np.asarray(self._term_concepts)
        ]
        order = np.lexsort((ungrouped, term_hashes))
        order = order[np.asarray(self._sizes)[order] <= keys.MAX_TERM_PIECES]
        rows = hashes.searchsorted(term_hashes[order])
        is_first = np.diff(rows, prepend=-1) > 0
        best_terms = np.full(len(hashes), NO_TERM, np.int32)
        best_terms[rows[is_first]] = order[is_first]
        save_array(directory, "hashes", hashes)
        save_array(directory, "continues", continues)
        save_array(directory, "best_terms", best_terms)
        save_grouped_values(directory, "hash_terms", rows, order, len(hashes))

    def _compute_hashes(self) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
        """Return each term's hash, and the distinct hashes of the terms' prefixes."""
        piece_hashes = np.fromiter(map(keys.hash_piece, self.vocabulary), np.uint64, len(self.vocabulary))
        sizes, pieces = np.asarray(self._sizes), np.asarray(self._pieces)
        starts = sizes.cumsum(dtype=np.int64) - sizes
        term_hashes = piece_hashes[pieces[starts]]
        prefixes = []
        for position in range(1, keys.MAX_TERM_PIECES):
            longer_terms = np.flatnonzero((sizes > position) & (sizes <= keys.MAX_TERM_PIECES))
            prefixes.append(_merge_unique([term_hashes[longer_terms]]))
            term_hashes[longer_terms] = (
                term_hashes[longer_terms] * np.uint64(keys.HASH_MULTIPLIER)
                + piece_hashes[pieces[starts[longer_terms] + position]]
            )
        term_hashes[list(self._acronyms)] = np.array(list(self._acronyms.values()), np.uint64)
        return term_hashes, _merge_unique(prefixes)


def _complete_attributes(source: str, semantic_types: tuple[str, ...], group: str) -> ConceptAttributes:
    """Return the attributes of a concept, deriving `semantic_types` or `group` from the other if it is empty."""
    return source, semantic_types or get_default_semantic_types(group), group or get_semantic_group(semantic_types)


def _merge_unique(arrays: list[NDArray[Any]]) -> NDArray[np.uint64]:
    values = np.concatenate(arrays)
    values.sort()
    return np.concatenate([values[:1], values[1:][values[1:] != values[:-1]]])
