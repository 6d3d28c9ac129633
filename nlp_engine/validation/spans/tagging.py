"""Out-of-fold tag scores: each token is scored by a tagger that was not trained on its note."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nlp_engine.concepts.clusters import WordClusters
from nlp_engine.concepts.features import ADJACENT_OFFSETS, extract_features
from nlp_engine.concepts.settings import ConceptSettings
from nlp_engine.document import FrozenStruct
from nlp_engine.errors import NotEnoughData
from nlp_engine.evaluation.folds import assign_folds
from nlp_engine.ml.crf import Block, Column, Features
from nlp_engine.ml.crf.features import combine_hashes, concatenate_ranges, hash_strings
from nlp_engine.ml.crf.span_crf import SHARED_COUNT, SpanCrf, TagScores
from nlp_engine.ml.crf.training import build_attribute_matrix
from nlp_engine.progress import Progress, scale_progress
from nlp_engine.text.tokens import Indices
from nlp_engine.validation.spans.corpus import Corpus, LabelGroup
from nlp_engine.validation.spans.counting import sum_by_key

FOLD_COUNT = 5
EPOCHS = 5
HIDDEN_SIZE = 24
MIN_ATTRIBUTE_COUNT = 2
INVERSE_TEMPERATURE = 0.85  # the taggers are overconfident on held-out notes


class EncodedScores(FrozenStruct, frozen=True):
    """The arrays of a `TagScores`, in half precision."""

    factors: bytes
    biases: bytes


def build_token_matrix(corpus: Corpus) -> Any:
    """Return the concept model's features and note-level ones, as a sparse matrix. None depends on the gold."""
    clusters = WordClusters.fit([document.text for document in corpus.documents], seed=0)
    blocks = extract_features(corpus.lookups, ConceptSettings(), clusters).blocks
    blocks = [*blocks, *_build_salience_blocks(corpus), *_build_acronym_blocks(corpus)]
    return build_attribute_matrix(Features(corpus.batch.sentence_offsets, blocks), MIN_ATTRIBUTE_COUNT)


def cross_validate(group: LabelGroup, matrix: Any, repeat: int, progress: Progress) -> EncodedScores:
    """Run one cross-validation. Each `repeat` has its own folds; repeat 0 has no hidden layer, for speed."""
    sentence_folds = _assign_sentence_folds(group, repeat)
    token_folds = sentence_folds.repeat(np.diff(group.bounds))
    factors, biases = np.zeros((len(token_folds), SHARED_COUNT + len(group.labels)), np.float16), []
    for fold in np.unique(sentence_folds).tolist():
        model = SpanCrf(matrix.shape[1], len(group.labels), HIDDEN_SIZE if repeat else 0, repeat * FOLD_COUNT + fold)
        fold_progress = scale_progress(progress, fold / FOLD_COUNT, (fold + 1) / FOLD_COUNT)
        model.fit(matrix, group.bounds, group.tags, np.flatnonzero(sentence_folds != fold), EPOCHS, fold_progress)
        scores = model.predict(matrix[token_folds == fold])
        factors[token_folds == fold] = scores.factors
        biases.append(scores.biases)
    return EncodedScores(factors.tobytes(), np.mean(biases, axis=0).astype(np.float16).tobytes())


def average_scores(group: LabelGroup, repeats: Sequence[EncodedScores]) -> TagScores:
    def average(buffers: list[bytes], column_count: int) -> np.ndarray:
        total = np.sum([np.frombuffer(buffer, np.float16) for buffer in buffers], axis=0, dtype=np.float32)
        return total.reshape(-1, column_count) * (INVERSE_TEMPERATURE / len(buffers))

    return TagScores(
        average([scores.factors for scores in repeats], SHARED_COUNT + len(group.labels)),
        average([scores.biases for scores in repeats], len(group.labels)),
    )


def _assign_sentence_folds(group: LabelGroup, seed: int) -> Indices:
    """Keep each patient and each repeated text in one fold, unless that leaves too few folds."""
    documents, notes = group.corpus.documents, group.corpus.note_indices[group.bounds[:-1]]
    try:
        note_folds = assign_folds(documents, FOLD_COUNT, seed)
    except NotEnoughData:
        note_folds = []
    if len(set(note_folds)) == FOLD_COUNT:
        return np.array(note_folds)[notes]
    return (notes if len(documents) >= FOLD_COUNT else np.arange(len(notes))) % FOLD_COUNT


def _build_salience_blocks(corpus: Corpus) -> list[Block]:
    """Encode each word's frequency in its note, its rarity in the corpus, and its presence in the first sentence."""
    batch, note_words = corpus.batch, combine_hashes(corpus.words, corpus.note_indices)
    frequencies = sum_by_key(note_words)
    rarities = _bin_logarithmically(len(corpus.documents) / sum_by_key(corpus.words, 1 / frequencies) + 0.01) // 2
    sentences = np.arange(len(batch.sentence_offsets) - 1).repeat(np.diff(batch.sentence_offsets))
    sentences -= sentences[batch.document_offsets[corpus.note_indices]]
    in_title = sum_by_key(note_words, sentences == 0) > 0
    return [
        Block.from_codes("frequency", 4 * rarities + _bin_logarithmically(frequencies).clip(max=4), ADJACENT_OFFSETS),
        Block.from_codes("title", 3 * rarities + in_title + (sentences == 0) + 1, ADJACENT_OFFSETS),
        Block.from_codes("sentence", _bin_logarithmically(sentences + 1)),
    ]


def _build_acronym_blocks(corpus: Corpus) -> list[Block]:
    """Give each mention of a defined acronym the first and last word of its long form, and mark the long forms."""
    short_forms, long_forms = corpus.definitions
    note_words = combine_hashes(corpus.words, corpus.note_indices)
    distinct, groups = np.unique(note_words, return_inverse=True)
    lowered = hash_strings(corpus.batch.lowered)[corpus.batch.word_ids]
    long_words = np.zeros((len(distinct), 2), np.uint64)
    long_words[groups[short_forms.token_starts]] = lowered[
        np.column_stack([long_forms.token_starts, long_forms.token_ends - 1])
    ]
    roles = np.zeros(len(lowered), np.intp)
    roles[concatenate_ranges(long_forms.token_starts, long_forms.token_ends - long_forms.token_starts)] = 1
    roles[long_forms.token_starts], roles[long_forms.token_ends - 1], roles[long_words[groups, 0] > 0] = 2, 3, 4
    return [Block(groups, [Column("word", long_words)]), Block.from_codes("definition", roles, ADJACENT_OFFSETS)]


def _bin_logarithmically(values: np.ndarray) -> Indices:
    return np.log2(values).astype(np.intp) + 1
