"""Proposes trigger terms for a topic from labelled notes.

The candidates are phrases of up to three affirmed words, and pairs of words in one sentence. A greedy search selects
the candidate that corrects the most notes, and repeats while the gain is significant for the number of candidates.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from nlp_engine.labels.preprocessing import PreprocessedNote
from nlp_engine.labels.terms import stem
from nlp_engine.lexical.word_lists import load_word_list

MAX_TERMS = 25
MAX_PHRASE_WORDS = 3
ANCHOR_COUNT = 12  # words whose co-occurring words are tried in each iteration
MIN_PRECISION = 0.55
PAIR_SIZE = 2.5  # there are more pairs than two-word phrases, so more of them score well by chance
MIN_LOG_RATIO, LOG_RATIO_PER_WORD = 7.0, 2.0  # in nats; each further word multiplies the candidates
COST_OF_WORD = 1.0  # in notes
COST_OF_FALSE_HIT = 0.6  # less than a miss, since a learner can override a trigger but not add one


class Proposal(NamedTuple):
    term: str
    gained: int  # positive notes that it matches and no earlier term matched
    lost: int  # negative notes that it matches and no earlier term matched


class TermMiner:
    """An index of the notes' affirmed words, shared by all topics."""

    def __init__(self, notes: Sequence[PreprocessedNote]) -> None:
        word_counts = Counter(chain.from_iterable(note.resolved.words for note in notes))
        id_by_stem: dict[str, int] = {}
        self._words = [""]  # the commonest spelling of each stem; 0 is a word that cannot be in a term
        for word, _ in sorted(word_counts.items(), key=lambda item: (-item[1], item[0])):
            if word.isalpha() and stem(word) not in id_by_stem:
                id_by_stem[stem(word)] = len(self._words)
                self._words.append(word)
        id_by_word = {word: id_by_stem[stem(word)] if word.isalpha() else 0 for word in word_counts}
        all_words = chain.from_iterable(note.resolved.words for note in notes)
        word_ids = np.fromiter(map(id_by_word.__getitem__, all_words), np.int64, word_counts.total())
        word_ids *= np.concatenate([note.affirmed for note in notes])
        lengths = [np.diff(note.resolved.sentences) for note in notes]
        self._note_by_sentence = np.repeat(np.arange(len(notes)), list(map(len, lengths)))
        sentence_by_token = np.repeat(np.arange(len(self._note_by_sentence)), np.concatenate(lengths))
        function_words = load_word_list("function_words.txt")
        is_content = np.array([len(word) > 1 and word not in function_words for word in self._words])[word_ids]
        self._sentences = _build_incidence_matrix(
            sentence_by_token[is_content], word_ids[is_content], (len(self._note_by_sentence), len(self._words))
        )
        self._sentences_by_word = self._sentences.tocsc()
        self._index_phrases(word_ids, is_content, sentence_by_token, len(notes))
        self._cooccurrence_cache: dict[int, Any] = {}

    def propose_terms(self, is_positive: np.ndarray, is_negative: np.ndarray, is_matched: np.ndarray) -> list[Proposal]:
        """Return terms that match the positive notes that are not yet matched.

        `is_positive`, `is_negative` and `is_matched` are masks with one element for each note.
        """
        proposals: list[Proposal] = []
        is_matched = is_matched.copy()
        self._cooccurrence_cache.clear()  # anchors differ by topic, so the cache would grow with the number of labels
        while len(proposals) < MAX_TERMS and (best := self._find_best_term(is_positive, is_negative, is_matched)):
            term, note_indices = best
            newly_matched = note_indices[~is_matched[note_indices]]
            proposals.append(
                Proposal(term, int(is_positive[newly_matched].sum()), int(is_negative[newly_matched].sum()))
            )
            is_matched[note_indices] = True
        return proposals

    def _find_best_term(
        self, is_positive: np.ndarray, is_negative: np.ndarray, is_matched: np.ndarray
    ) -> tuple[str, np.ndarray] | None:
        """Return the best-scoring term and the indices of the notes that it matches, or None if no term qualifies."""
        columns = [is_positive & ~is_matched, is_negative & ~is_matched, is_positive, is_negative]
        masks = np.stack(columns, axis=1).astype(np.float32)
        totals = masks.sum(axis=0)
        if totals[0] < 2:
            return None
        counts = self._phrases @ masks
        scores = _score_candidates(counts, totals, self._sizes)
        options = []
        if len(scores):
            index = int(scores.argmax())
            options.append((scores[index], self._decode_phrase(index), self._phrases, index))
        for anchor in self._select_anchors(counts[self._sizes == 1], totals):
            cooccurrences = self._get_cooccurrences(anchor)
            scores = _score_candidates(cooccurrences @ masks, totals, PAIR_SIZE)
            scores[anchor] = 0
            index = int(scores.argmax())
            options.append((scores[index], f"{self._words[anchor]} + {self._words[index]}", cooccurrences, index))
        if not options:
            return None
        score, term, table, row = max(options, key=lambda option: option[0])
        return (term, table[row].indices) if score > 0 else None

    def _select_anchors(self, counts: np.ndarray, totals: np.ndarray) -> list[int]:
        """Return the IDs of the words most associated with the unmatched positive notes."""
        strength = _compute_log_ratio(counts[:, 0], counts[:, 1], totals[0] / (totals[0] + totals[1]))
        strongest_indices = np.argsort(-strength, kind="stable")[:ANCHOR_COUNT]
        return [int(self._codes[index]) for index in strongest_indices if counts[index, 0] > 1]

    def _get_cooccurrences(self, anchor: int) -> Any:
        """Return a word-by-note matrix that marks where each word occurs in the same sentence as `anchor`."""
        if anchor not in self._cooccurrence_cache:
            sentences = self._sentences_by_word[:, anchor].indices
            nearby_words = self._sentences[sentences].tocoo()
            shape = (len(self._words), self._phrases.shape[1])
            self._cooccurrence_cache[anchor] = _build_incidence_matrix(
                nearby_words.col, self._note_by_sentence[sentences[nearby_words.row]], shape
            )
        return self._cooccurrence_cache[anchor]

    def _index_phrases(
        self, word_ids: np.ndarray, is_content: np.ndarray, sentence_by_token: np.ndarray, note_count: int
    ) -> None:
        """Index the phrases that start and end with a content word and occur in at least two notes.

        A phrase's code is an integer whose digits are its `word_ids`.
        """
        codes, note_indices = [], []
        starts, code = np.flatnonzero(is_content), word_ids[is_content]
        for size in range(1, MAX_PHRASE_WORDS + 1):
            ends_in_content = is_content[starts + size - 1]
            codes.append(code[ends_in_content])
            note_indices.append(self._note_by_sentence[sentence_by_token[starts[ends_in_content]]])
            following = np.minimum(starts + size, len(word_ids) - 1)
            can_extend = (
                (starts + size < len(word_ids))
                & (word_ids[following] > 0)
                & (sentence_by_token[following] == sentence_by_token[starts])
            )
            starts, code = starts[can_extend], code[can_extend] * len(self._words) + word_ids[following[can_extend]]
        distinct, rows = np.unique(np.concatenate(codes), return_inverse=True)
        table = _build_incidence_matrix(rows, np.concatenate(note_indices), (len(distinct), note_count))
        repeated = table.getnnz(axis=1) > 1
        self._codes, self._phrases = distinct[repeated], table[repeated]
        self._sizes = np.searchsorted(len(self._words) ** np.arange(MAX_PHRASE_WORDS), self._codes, "right")

    def _decode_phrase(self, index: int) -> str:
        base, code = len(self._words), int(self._codes[index])
        return " ".join(self._words[code // base**power % base] for power in reversed(range(self._sizes[index])))


def _score_candidates(counts: np.ndarray, totals: np.ndarray, sizes: np.ndarray | float) -> np.ndarray:
    """Score each candidate in `counts` as notes corrected minus weighted errors, or 0 if it is not significant."""
    scores = np.zeros(len(counts))
    indices = np.flatnonzero((counts[:, 0] >= 2) & (counts[:, 0] > counts[:, 1]))
    gained, lost, true_positives, false_positives = counts[indices].T
    size = np.broadcast_to(sizes, len(counts))[indices]
    min_log_ratio = MIN_LOG_RATIO + LOG_RATIO_PER_WORD * size
    is_significant = _compute_log_ratio(gained, lost, totals[0] / (totals[0] + totals[1] + 1)) >= min_log_ratio
    is_significant &= gained >= MIN_PRECISION * (gained + lost)
    # Breaks ties in favour of terms that also fit the notes already matched.
    overall = (true_positives - false_positives) / (totals[2] + 1)
    scores[indices] = is_significant * (gained - COST_OF_FALSE_HIT * lost - COST_OF_WORD * (size - 1) + overall)
    return scores


def _compute_log_ratio(hits: np.ndarray, misses: np.ndarray, rate: float) -> np.ndarray:
    """Return the log-likelihood ratio of `hits` and `misses` against the base `rate`."""
    from scipy.special import rel_entr

    trials = hits + misses
    return (rel_entr(hits, trials * rate) + rel_entr(misses, trials * (1 - rate))) * (hits > trials * rate)


def _build_incidence_matrix(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> Any:
    from scipy.sparse import csr_matrix

    return csr_matrix((np.ones(len(rows), np.bool_), (rows, columns)), shape).astype(np.float32)
