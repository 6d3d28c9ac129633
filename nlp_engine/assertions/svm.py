"""Classifies assertions with a linear SVM, from one row of features for each problem."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from nlp_engine.assertions.problems import Problem
from nlp_engine.assertions.settings import AssertionSettings
from nlp_engine.ml.linear import FeatureGroup, LinearModel, join_feature_groups, softmax

SENTENCE_WINDOW = 8  # tokens on each side for the "sentence" feature set


@dataclass(frozen=True)
class AssertionSvm:
    model: LinearModel

    @classmethod
    def train(cls, problems: Sequence[Problem], settings: AssertionSettings) -> Self:
        """Train an SVM on the gold assertions of `problems`."""
        targets = [problem.span.assertion or "" for problem in problems]
        return cls(
            LinearModel.train(extract_feature_rows(problems, settings), targets, c=settings.c, seed=settings.seed)
        )

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(LinearModel.load(path))

    @property
    def classes(self) -> list[str]:
        return self.model.classes

    def probabilities(self, problems: Sequence[Problem], settings: AssertionSettings) -> NDArray[np.float64]:
        """Return a row of class probabilities for each of `problems`."""
        return softmax(self.model.compute_group_scores(_extract_feature_groups(problems, settings), len(problems)))


def extract_feature_rows(problems: Sequence[Problem], settings: AssertionSettings) -> list[list[str]]:
    return join_feature_groups(_extract_feature_groups(problems, settings), len(problems))


def _extract_feature_groups(problems: Sequence[Problem], settings: AssertionSettings) -> Iterator[FeatureGroup]:
    """Yield the features of `problems` for the feature sets of `settings`."""
    feature_sets, window = settings.features, settings.window
    judgments, reach = [problem.judgment for problem in problems], max(window, SENTENCE_WINDOW)
    preceding, following = [], []  # the nearest words in the sentence
    for problem in problems:
        words, (sentence_start, sentence_end) = problem.scopes.words, problem.sentence
        preceding.append(words[max(sentence_start, problem.token_start - reach) : problem.token_start])
        following.append(words[problem.token_end : min(sentence_end, problem.token_end + reach)])
    if "words" in feature_sets:
        yield "<", [words[-window:] for words in preceding]
        yield ">", [words[:window] for words in following]
    if "lexicon_type" in feature_sets:
        yield (
            "type ",
            [(scopes.get_lexicon_type(start),) if start < end else () for _, _, start, end, _, scopes in problems],
        )
    if "negation" in feature_sets:
        yield "negated", [("",) if judgment.label == "absent" else () for judgment in judgments]
    if "boundary" in feature_sets:
        yield "=", [scopes.words[start:end] for _, _, start, end, _, scopes in problems]
        yield "label ", [(problem.span.label,) for problem in problems]
        yield "before ", [words[-1:] or ("",) for words in preceding]
    if "rules" in feature_sets:
        # The label is repeated, so that a small training set follows the rules.
        yield "rules ", [(judgment.label,) * 3 for judgment in judgments]
        yield "cue ", [(judgment.cue.phrase[:60],) if judgment.cue else () for judgment in judgments]
        yield "quote ", [(problem.cue_quote,) if problem.judgment.cue else () for problem in problems]
    if "sentence" in feature_sets:
        yield "<<", [set(words[-SENTENCE_WINDOW:]) for words in preceding]
        yield ">>", [set(words[:SENTENCE_WINDOW]) for words in following]
