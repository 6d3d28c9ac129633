"""Predicts the gazetteer of a phrase from its contexts, with naive Bayes trained on the terms in the same notes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from nlp_engine.curation.phrases import MAX_SPECIALIZED_FREQUENCY, NounPhrases
from nlp_engine.lexical.word_lists import load_word_list

PREDICTED_GAZETTEERS = ("drug", "device", "procedure", "test", "finding")
CLASSES = (*PREDICTED_GAZETTEERS, "anatomy", "everyday")
CLASS_INDICES = {name: index for index, name in enumerate(CLASSES)} | {"disorder": CLASSES.index("finding")}
SMOOTHING = 0.3
RELATIVE_SMOOTHING = 0.1  # of the count that a feature would have if it were independent of the class
EVIDENCE_SCALE = 1.5
MAX_MODIFIERS = 5
WINDOW = 4


class GazetteerClassifier:
    def __init__(self, phrases: NounPhrases) -> None:
        self._phrases = phrases
        batch = phrases.batch
        self._words = [batch.lowered[row] for row in batch.word_ids.tolist()]
        self._starts_sentence = batch.is_sentence_start.tolist()
        is_number = np.array([word[0].isdecimal() for word in batch.words], np.bool_)[batch.word_ids]
        self._is_inside_phrase = (phrases.is_modifier | is_number | batch.match_words(frozenset("-#"))).tolist()
        self._log_ratios = self._fit()

    def predict_probabilities(self, occurrences: Sequence[tuple[int, int]]) -> dict[str, float]:
        """Return each class's probability for the phrase with the token ranges `occurrences` in the batch."""
        scores = np.zeros(len(CLASSES))
        for token_start, token_end in occurrences:
            for feature in self._extract_features(token_start, token_end):
                scores += self._log_ratios.get(feature, 0)
        scores *= EVIDENCE_SCALE / (len(occurrences) + 1)
        weights = np.exp(scores - scores.max())
        return dict(zip(CLASSES, (weights / weights.sum()).tolist(), strict=True))

    def _fit(self) -> dict[str, NDArray[np.float64]]:
        """Return each feature's smoothed log-likelihood ratio for each class."""
        examples = list(self._find_examples())
        head_counts = Counter(self._words[token_end - 1] for _, token_end, _ in examples)
        counts: dict[str, list[float]] = defaultdict(lambda: [0.0] * len(CLASSES))
        totals = np.ones(len(CLASSES))
        for token_start, token_end, class_index in examples:
            weight = (
                head_counts[self._words[token_end - 1]] ** -0.6
            )  # so that one frequent term does not define its class
            totals[class_index] += weight
            for feature in self._extract_features(token_start, token_end):
                counts[feature][class_index] += weight
        matrix = np.array(list(counts.values())).reshape(-1, len(CLASSES))
        expected = matrix.sum(axis=1, keepdims=True) * totals / totals.sum()
        prior = SMOOTHING + RELATIVE_SMOOTHING * expected
        return dict(zip(counts, np.log((matrix + prior) / (expected + prior)), strict=True))

    def _find_examples(self) -> Iterator[tuple[int, int, int]]:
        """Yield the token range and class index of each term, and of each common noun that is not a term."""
        lookups = self._phrases.lookups
        terms, concepts = lookups.terms
        for token_start, token_end, label in zip(
            terms.token_starts.tolist(), terms.token_ends.tolist(), terms.labels.tolist(), strict=True
        ):
            if (class_index := CLASS_INDICES.get(concepts[label].group)) is not None:
                yield token_start, token_end, class_index
        heads = self._phrases.uncovered_heads
        frequencies = np.array([info.frequency for info in lookups.word_infos])[self._phrases.batch.word_ids[heads]]
        for head in heads[frequencies > MAX_SPECIALIZED_FREQUENCY + 0.5].tolist():
            yield head, head + 1, CLASS_INDICES["everyday"]

    def _extract_features(self, token_start: int, token_end: int) -> Iterator[str]:
        words, function_words = self._words, load_word_list("function_words.txt")
        head = words[token_end - 1].removesuffix("s")
        yield f"suffix {head[-3:]}"
        yield f"long suffix {head[-5:]}"
        start = token_start
        while (
            token_start - start < MAX_MODIFIERS
            and not self._starts_sentence[start]
            and self._is_inside_phrase[start - 1]
        ):
            start -= 1
        if start < token_start:
            yield f"modifier {'#' if words[token_start - 1][0].isdecimal() else words[token_start - 1]}"
        before: list[str] = []
        after: list[str] = []
        while len(before) < WINDOW and not self._starts_sentence[start]:
            start -= 1
            before.append(words[start])
        while len(after) < WINDOW and not self._starts_sentence[token_end]:
            after.append("#" if words[token_end][0].isdecimal() else words[token_end])
            token_end += 1
        for side, neighbours in (("before", before), ("after", after)):
            yield f"{side} {' '.join(neighbours[:2])}"
            if content := next((word for word in neighbours if word.isalpha() and word not in function_words), ""):
                yield f"content {side} {content}"
