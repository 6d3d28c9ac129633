"""Active learning: ranks notes by how much a model would learn from them for each word that someone reads."""

import heapq
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from nlp_engine.concepts import ConceptTagger
from nlp_engine.concepts.batch import TokenBatch
from nlp_engine.document import Document, Task
from nlp_engine.estimator import Estimator
from nlp_engine.text.tokens import tokenize_all

if TYPE_CHECKING:
    from scipy import sparse

REPEAT_DISCOUNT = 0.25  # multiplies a word's weight each time a note with that word is ranked
FREQUENCY_EXPONENT = 0.5  # a word that occurs in n notes has the weight n to this power
NOTE_OVERHEAD_WORDS = 40  # opening a note costs about as much as reading this many words

# By task, in order of preference: settings that train in seconds.
QUICK_SETTINGS: dict[Task, dict[str, Any]] = {
    "concepts": {"method": "crf"},
    "labels": {"method": "wide"},
}


def rank_by_uncertainty(
    model: Estimator | None, notes: Sequence[Document], seen_texts: Sequence[str] = ()
) -> list[int]:
    """Return the indices of `notes` by descending uncertainty of `model`, discounting the words of earlier notes.

    `model` is a trained concept tagger or document classifier; with None, all words are equally uncertain.
    `seen_texts` count as earlier notes.
    """
    if not notes:
        return []
    uncertainty, token_counts, words = _compute_word_uncertainty(model, notes)
    note_frequencies = np.bincount(uncertainty.indices, minlength=uncertainty.shape[1])
    word_weights = note_frequencies.astype(float) ** FREQUENCY_EXPONENT
    seen_counts = Counter(word for tokens in tokenize_all(seen_texts) for word in set(map(str.lower, tokens.words)))
    word_weights *= REPEAT_DISCOUNT ** np.array([seen_counts[word] for word in words], float)

    def get_row_slice(index: int) -> slice:
        return slice(uncertainty.indptr[index], uncertainty.indptr[index + 1])

    def compute_gain(index: int) -> float:
        row = get_row_slice(index)
        weighted_sum = float(uncertainty.data[row] @ word_weights[uncertainty.indices[row]])
        return weighted_sum / (token_counts[index] + NOTE_OVERHEAD_WORDS)

    # Gains only fall as notes are ranked, so a stale gain is recomputed only when it reaches the top of the heap.
    heap = [(-compute_gain(index), index) for index in range(len(notes))]
    heapq.heapify(heap)
    ranking: list[int] = []
    while heap:
        index = heapq.heappop(heap)[1]
        if heap and (entry := (-compute_gain(index), index)) > heap[0]:
            heapq.heappush(heap, entry)
            continue
        ranking.append(index)
        word_weights[uncertainty.indices[get_row_slice(index)]] *= REPEAT_DISCOUNT
    return ranking


def _compute_word_uncertainty(
    model: Estimator | None, notes: Sequence[Document]
) -> tuple[sparse.csr_array, NDArray[np.intp], list[str]]:
    """Return the mean uncertainty of `model` by note and word, the token count of each note, and the words."""
    from scipy import sparse  # slow to import

    unannotated = [note.strip_annotations() for note in notes]
    if isinstance(model, ConceptTagger):
        probabilities = model.probabilities(unannotated)
        batch = probabilities.batch
        note_indices = batch.get_note_indices(np.arange(len(batch.word_ids)))
        uncertainty = np.sum([1 - group.lattice.marginals.max(axis=1) for group in probabilities.groups], axis=0)
    else:
        batch = TokenBatch([note.text for note in unannotated])
        note_indices = batch.get_note_indices(np.arange(len(batch.word_ids)))
        by_note = [1.0] * len(notes)
        if model:
            distributions = model.probabilities(unannotated)  # type: ignore[attr-defined]
            by_note = [sum(1 - max(values.values()) for values in by_label.values()) for by_label in distributions]
        uncertainty = np.array(by_note, float)[note_indices]
    word_indices: dict[str, int] = {}
    lowercase_ids = np.array(
        [word_indices.setdefault(word.lower(), len(word_indices)) for word in batch.words], np.intp
    )
    coordinates = (note_indices, lowercase_ids[batch.word_ids])
    shape = (len(notes), len(word_indices))
    means = sparse.csr_array((uncertainty, coordinates), shape)
    means.data /= sparse.csr_array((np.ones_like(uncertainty), coordinates), shape).data
    return means, np.bincount(note_indices, minlength=len(notes)), list(word_indices)
