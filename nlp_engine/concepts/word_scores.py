"""Caches what each word adds to a tagger's emission scores, so that its features are extracted only once."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from nlp_engine.concepts.batch import TokenBatch
from nlp_engine.concepts.clusters import WordClusters
from nlp_engine.concepts.features import extract_word_columns
from nlp_engine.concepts.settings import ConceptSettings
from nlp_engine.lexical import Lexicon
from nlp_engine.ml.crf import Block, Crf
from nlp_engine.ml.crf.model import BlockScores
from nlp_engine.ml.row_cache import RowCache


class WordScorer:
    """Scores the word features of `model`. The scores are valid only for this `lexicon` and these `settings`."""

    def __init__(self, model: Crf, lexicon: Lexicon, settings: ConceptSettings, clusters: WordClusters | None) -> None:
        self._model, self._lexicon, self._settings = model, lexicon, settings
        self._extract_columns = partial(extract_word_columns, lexicon=lexicon, settings=settings, clusters=clusters)
        empty_scores = self._score_words([])
        self._first_offset = empty_scores.first_offset
        self._cache = RowCache(np.dtype((np.float32, (len(empty_scores.table), len(model.tags)))))

    def is_valid_for(self, lexicon: Lexicon, settings: ConceptSettings) -> bool:
        return lexicon is self._lexicon and settings is self._settings

    def score_batch(self, batch: TokenBatch) -> BlockScores:
        rows = self._cache.get_rows(batch.words, lambda words: self._score_words(words).table.swapaxes(0, 1))
        return BlockScores(batch.word_ids, self._first_offset, np.ascontiguousarray(rows.swapaxes(0, 1)))

    def _score_words(self, words: Sequence[str]) -> BlockScores:
        return self._model.score_block(Block(None, self._extract_columns(list(words))))
