"""The hold-out rule: two notes are related if they have the same patient, or their texts are equal or near-copies.

Training, validation, evaluation and experiments all keep related notes on one side of a split.
"""

import hashlib
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from nlp_engine.document import Document

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Metadata keys that name a patient, in order of preference. Letter case, spaces and punctuation do not matter.
PATIENT_KEYS = ("patientid", "patient", "subjectid", "personid", "mrn", "patientnumber", "ptid")

SHINGLE_WORDS = 5
SKETCH_SIZE = 64  # the smallest shingle hashes of a text, which are a uniform sample of its shingles
# Two texts are near-copies if one rule holds: (fraction of the shorter one's shingles, number of shared shingles).
NEAR_COPY_RULES = ((0.5, 50), (0.8, 12), (1.0, 6))
MIN_SHARED_SAMPLES = 6
# A shingle in more than half of the distinct texts, clamped to these counts, is a template and is ignored.
TEMPLATE_TEXT_COUNTS = (10, 50)
QUERY_BATCH_SIZE = 1000
NO_PATIENT = 0
PADDING = np.iinfo(np.uint32).max

TEXT_SIGNATURE = np.dtype([("key", "<u8"), ("sketch", "<u4", SKETCH_SIZE)])
type Mask = NDArray[np.bool_]
type Indices = NDArray[np.intp]

_WORD_BYTES = bytes(byte if byte > 127 or chr(byte).isalnum() else ord(" ") for byte in range(256))
_POSITION_WEIGHTS = np.array([pow(0x9E3779B97F4A7C15, power + 1, 2**64) for power in range(SHINGLE_WORDS)], np.uint64)


def get_patient_id(meta: Mapping[str, Any]) -> str | None:
    named = {_normalize_key(key): str(value).strip() for key, value in meta.items() if value is not None}
    return next((named[key] for key in PATIENT_KEYS if named.get(key)), None)


def compute_text_key(text: str) -> bytes:
    """Return a digest that is equal for texts that differ only in letter case and white space."""
    return compute_digest("".join(text.lower().split()))


def compute_digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()


def compute_text_signatures(texts: Iterable[str]) -> NDArray[np.void]:
    """Return a `TEXT_SIGNATURE` record for each text."""
    records = ((int.from_bytes(compute_text_key(text)[:8]), _compute_sketch(text)) for text in texts)
    return np.fromiter(records, TEXT_SIGNATURE)


def compute_patient_hashes(metadata: Iterable[Mapping[str, Any]]) -> NDArray[np.uint64]:
    """Return a hash of the patient in each note's `metadata`, or `NO_PATIENT`."""
    patients = map(get_patient_id, metadata)
    return np.fromiter(
        (int.from_bytes(compute_digest(name)[:8]) if name else NO_PATIENT for name in patients), np.uint64
    )


@dataclass(frozen=True)
class Signatures:
    """What the hold-out rule compares, with one row per note. It holds hashes only."""

    patients: NDArray[np.uint64]
    texts: NDArray[np.void]

    @classmethod
    def from_documents(cls, documents: Sequence[Document]) -> Signatures:
        patients = compute_patient_hashes(document.meta for document in documents)
        return cls(patients, compute_text_signatures(document.text for document in documents))

    @classmethod
    def concatenate(cls, *parts: Signatures) -> Signatures:
        return cls(np.concatenate([part.patients for part in parts]), np.concatenate([part.texts for part in parts]))

    def __len__(self) -> int:
        return len(self.patients)

    def select(self, mask: Mask) -> Signatures:
        return Signatures(self.patients[mask], self.texts[mask])


class HoldoutIndex:
    """Finds the related notes among `signatures`, in time linear in their number."""

    def __init__(self, signatures: Signatures) -> None:
        self._patients = signatures.patients
        _, first_rows, self._text_ids = np.unique(signatures.texts["key"], return_index=True, return_inverse=True)
        self._sketches = signatures.texts["sketch"][first_rows]

    def find_related(self, mask: Mask) -> Mask:
        """Return the notes in `mask` and those directly related to one of them."""
        related_texts = np.zeros(len(self._sketches), np.bool_)
        related_texts[self._text_ids[mask]] = True
        for _, copies in self._find_near_copies(np.flatnonzero(related_texts)):
            related_texts[copies] = True
        same_patient = np.isin(self._patients, self._patients[mask]) & (self._patients != NO_PATIENT)
        return related_texts[self._text_ids] | same_patient

    def compute_groups(self) -> Indices:
        """Return each note's group ID. Notes that are related directly or through other notes share a group."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        text_count, has_patient = len(self._sketches), self._patients != NO_PATIENT
        patients, patient_ids = np.unique(self._patients[has_patient], return_inverse=True)
        edges = [(self._text_ids[has_patient], text_count + patient_ids)]
        edges += self._find_near_copies(np.arange(text_count))
        sources, targets = map(np.concatenate, zip(*edges, strict=True))
        node_count = text_count + len(patients)
        graph = coo_array((np.ones(len(sources), np.bool_), (sources, targets)), shape=(node_count, node_count))
        return connected_components(graph, directed=False)[1][self._text_ids]

    def _find_near_copies(self, text_ids: Indices) -> Iterator[tuple[Indices, Indices]]:
        """Yield batches of pairs, each of a text in `text_ids` and a near-copy of it."""
        matrix, transposed, sketches = self._shingle_index
        # A sketch is complete up to its largest hash, so two are compared up to the lower of those limits.
        limits = self._sketches[:, -1]
        for start in range(0, len(text_ids), QUERY_BATCH_SIZE):
            batch = text_ids[start : start + QUERY_BATCH_SIZE]
            overlaps = (matrix[batch] @ transposed).tocoo()
            is_candidate = (overlaps.data >= MIN_SHARED_SAMPLES) & (batch[overlaps.row] != overlaps.col)
            first, second = batch[overlaps.row[is_candidate]], overlaps.col[is_candidate]
            limit = np.minimum(np.minimum(limits[first], limits[second]), PADDING - 1)
            sample_sizes = [(sketches[side] <= limit[:, np.newaxis]).sum(axis=1) for side in (first, second)]
            shared_fraction = overlaps.data[is_candidate] / np.minimum(*sample_sizes)
            shared_count = overlaps.data[is_candidate] * (PADDING / limit)
            is_copy = np.logical_or.reduce(
                [(shared_fraction >= fraction) & (shared_count >= count) for fraction, count in NEAR_COPY_RULES]
            )
            yield first[is_copy], second[is_copy]

    @cached_property
    def _shingle_index(self) -> tuple[csr_array, csr_array, NDArray[np.uint32]]:
        """The text-by-shingle matrix of shared shingles, its transpose, and the sketches without template shingles."""
        from scipy.sparse import csr_array

        text_count = len(self._sketches)
        hashes, text_counts = np.unique(self._sketches, return_counts=True)
        is_template = text_counts > np.clip(text_count // 2, *TEMPLATE_TEXT_COUNTS)
        sketches = np.where(np.isin(self._sketches, hashes[is_template]), PADDING, self._sketches).astype(np.uint32)
        shared = hashes[(text_counts > 1) & ~is_template & (hashes != PADDING)]
        columns = shared.searchsorted(sketches).astype(np.int32)
        is_shared = (np.append(shared, np.uint32(PADDING))[columns] == sketches) & (sketches != PADDING)
        row_starts = np.concatenate([[0], is_shared.sum(axis=1).cumsum()]).astype(np.int32)
        values = np.ones(row_starts[-1], np.int8)
        matrix = csr_array((values, columns[is_shared], row_starts), shape=(text_count, len(shared)))
        return matrix, matrix.T.tocsr(), sketches


def _compute_sketch(text: str) -> NDArray[np.uint32]:
    words = text.lower().encode(errors="surrogatepass").translate(_WORD_BYTES).split()
    sketch = np.full(SKETCH_SIZE, PADDING, np.uint32)
    if len(words) >= SHINGLE_WORDS:
        word_hashes = np.fromiter(map(zlib.crc32, words), np.uint64, len(words))
        hashes = np.sort((np.convolve(word_hashes, _POSITION_WEIGHTS, "valid") >> np.uint64(32)).astype(np.uint32))
        smallest = hashes[np.append(True, hashes[1:] != hashes[:-1])][:SKETCH_SIZE]
        sketch[: len(smallest)] = smallest
    return sketch


@lru_cache(maxsize=1024)
def _normalize_key(key: str) -> str:
    return re.sub(r"[\W_]", "", key).lower()
