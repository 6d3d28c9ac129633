"""Classifies assertions with a CRF, which tags a problem's tokens with its class and all other tokens as outside."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from nlp_engine.assertions.problems import Problem
from nlp_engine.assertions.settings import AssertionSettings
from nlp_engine.ml.crf import Block, Crf, CrfTrainingSettings, Features, train

OUTSIDE = ""
TRAINING = CrfTrainingSettings(passes=40, l1=0.0, l2=0.5)
CONTEXT_TOKENS = 6  # on each side of the problem; the lexicon type feature covers more distant cues


@dataclass(frozen=True)
class AssertionCrf:
    model: Crf

    @classmethod
    def train(cls, problems: Sequence[Problem], settings: AssertionSettings) -> Self:
        """Train a CRF on the gold assertions of `problems`."""
        tag_names = [OUTSIDE, *sorted({problem.span.assertion or "" for problem in problems})]
        features, token_ranges = _extract_features(problems, settings)
        tags = np.zeros(len(features), np.intp)
        for problem, (token_start, token_end) in zip(problems, token_ranges, strict=True):
            tags[token_start:token_end] = tag_names.index(problem.span.assertion or "")
        return cls(train(features, tags, tag_names, TRAINING, seed=settings.seed))

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(Crf.load(path))

    @property
    def classes(self) -> list[str]:
        return self.model.tags[1:]

    def probabilities(self, problems: Sequence[Problem], settings: AssertionSettings) -> NDArray[np.float64]:
        """Return a row for each of `problems`: the normalized sum of its tokens' marginals for each class."""
        features, token_ranges = _extract_features(problems, settings)
        marginals = self.model.build_lattice(features).marginals[:, 1:].astype(np.float64)
        cumulative_marginals = np.vstack([np.zeros(len(self.classes)), marginals.cumsum(axis=0)])
        token_starts, token_ends = np.array(token_ranges).T
        class_masses = np.maximum(cumulative_marginals[token_ends] - cumulative_marginals[token_starts], 1e-9)
        return class_masses / class_masses.sum(axis=1, keepdims=True)


def _extract_features(
    problems: Sequence[Problem], settings: AssertionSettings
) -> tuple[Features, list[tuple[int, int]]]:
    """Return the features of `problems`, and each problem's token range within them.

    Each problem has a separate sequence, so problems may overlap.
    """
    words: list[str] = []
    columns: dict[str, list[str]] = {name: [] for name in ("type", "edge", "own", "negated", "rules", "cue")}
    sequence_offsets, token_ranges = [0], []
    for problem in problems:
        _, _, token_start, token_end, judgment, scopes = problem
        sentence_start, sentence_end = problem.sentence
        window_start, window_end = (
            max(sentence_start, token_start - CONTEXT_TOKENS),
            min(sentence_end, token_end + CONTEXT_TOKENS),
        )
        span_words = scopes.words[token_start:token_end] or [" "]
        before, after = [""] * (token_start - window_start), [""] * (window_end - token_end)
        cue = problem.cue_quote
        token_ranges.append((len(words) + len(before), len(words) + len(before) + len(span_words)))
        words += [*scopes.words[window_start:token_start], *span_words, *scopes.words[token_end:window_end]]
        sequence_offsets.append(len(words))
        columns["type"] += (
            scopes.list_lexicon_types(window_start, window_end) if token_start < token_end else ["present"]
        )
        columns["edge"] += [*["O"] * len(before), "B", *["I"] * (len(span_words) - 1), *["O"] * len(after)]
        columns["own"] += [*before, *span_words, *after]
        for name, value in (("negated", str(judgment.label == "absent")), ("rules", judgment.label), ("cue", cue)):
            columns[name] += [*before, *[value] * len(span_words), *after]
    blocks = {
        "words": [Block.from_strings("word", words, settings.offsets)],
        "lexicon_type": [Block.from_strings("type", columns["type"])],
        "negation": [Block.from_strings("negated", columns["negated"])],
        "boundary": [Block.from_strings("edge", columns["edge"]), Block.from_strings("own", columns["own"])],
        "rules": [Block.from_strings("rules", columns["rules"]), Block.from_strings("cue", columns["cue"])],
        "sentence": [Block.from_strings("far", words, (-5, -4, -3, -2, 2, 3))],
    }
    constant = Block.from_codes("bias", np.ones(len(words), np.intp))
    selected_blocks = [block for name in settings.features for block in blocks[name]]
    return Features(np.array(sequence_offsets), [constant, *selected_blocks]), token_ranges
