"""Estimates the probability that each gold value is wrong.

The true value follows a small logistic model of the out-of-fold scores and the rules' answer, and the annotator
replaces it by another value at an assumed rate. The weights are fitted to the corpus's own gold. Other layers then
shift the odds.
"""

import numpy as np
from numpy.typing import NDArray

from nlp_engine.ml.linear import softmax
from nlp_engine.text.tokens import Flags, Indices
from nlp_engine.validation.classification.dataset import UNKNOWN, ClassificationDataset, ErrorEstimates, Scores
from nlp_engine.validation.layers import compute_layer_weights

Numbers = NDArray[np.float64]

# The means of the parameters' normal priors, whose variance is 1.
MODEL_WEIGHT, RULES_WEIGHT, PEER_WEIGHT = 1.5, 1.5, 0.3
CONFUSION_EXPONENT = 0.5  # an error takes a value in proportion to this power of its frequency
FORBIDDEN_LOGIT = -1e4


def estimate_error_probabilities(dataset: ClassificationDataset, scores: Scores) -> ErrorEstimates:
    from scipy.optimize import minimize

    values = np.arange(len(dataset.values))
    is_gold = dataset.gold[:, None] == values
    sources: list[tuple[float, NDArray]] = [
        (MODEL_WEIGHT, scores),
        *((PEER_WEIGHT, _count_peer_values(group_ids, is_gold)) for group_ids in dataset.peer_groups),
    ]
    if dataset.rules is not None:
        sources.append((RULES_WEIGHT, dataset.rules[:, None] == values))
    evidence = np.stack([column for _, column in sources], axis=2)
    prior = np.array([weight for weight, _ in sources] + [0.0] * len(values))
    allowed = is_gold | (True if dataset.allowed is None else dataset.allowed)
    is_labelled = dataset.gold != UNKNOWN
    model = _LabelNoiseModel(
        evidence[is_labelled], allowed[is_labelled], is_gold[is_labelled], np.asarray(dataset.error_rates), prior
    )
    fitted = minimize(model.compute_loss, prior, jac=True, method="L-BFGS-B", options={"maxiter": 40}).x
    probabilities = model.compute_probabilities(fitted, evidence, allowed)
    probabilities[is_labelled] = model.compute_posterior(fitted)[0]
    for answers in dataset.layers.values():
        disagreement_weight, agreement_weight = compute_layer_weights(*_compute_kappa(answers, dataset.gold))
        probabilities *= np.exp((answers[:, None] == values) * np.where(is_gold, agreement_weight, disagreement_weight))
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    others = probabilities * ~is_gold
    return ErrorEstimates(others.sum(axis=1) * is_labelled, others.argmax(axis=1))


def _count_peer_values(group_ids: Indices, is_gold: Flags) -> Numbers:
    """Return, on a log scale, how many of the other items in each item's group have each value."""
    counts = np.column_stack([np.bincount(group_ids, column) for column in is_gold.T])
    return np.log1p(2 * (counts[group_ids] - is_gold))


def _compute_kappa(answers: Indices, gold: Indices) -> tuple[float, int]:
    """Return the chance-corrected agreement of `answers` with `gold`, and the number of items compared."""
    both = (answers != UNKNOWN) & (gold != UNKNOWN)
    if not (count := int(both.sum())):
        return 0.0, 0
    expected_agreement = np.bincount(answers[both], minlength=gold.max() + 1)[gold[both]].mean() / count
    return float(((answers == gold)[both].mean() - expected_agreement) / max(1 - expected_agreement, 1e-9)), count


class _LabelNoiseModel:
    """Parameters are the weights of the evidence, then each value's bias."""

    def __init__(self, evidence: Scores, allowed: Flags, is_gold: Flags, rates: Numbers, prior: Numbers) -> None:
        self._evidence, self._allowed, self._prior = evidence, allowed, prior
        confusion_weights = allowed * (is_gold.sum(axis=0) + 1) ** CONFUSION_EXPONENT
        normalizers = (confusion_weights.sum(axis=1, keepdims=True) - confusion_weights).clip(min=1)
        gold_weights = (confusion_weights * is_gold).sum(axis=1, keepdims=True)
        self._confusion = np.where(is_gold, 1 - rates, rates * gold_weights / normalizers)  # P(gold | true value)

    def compute_probabilities(self, parameters: Numbers, evidence: Scores, allowed: Flags) -> Numbers:
        weights, biases = np.split(parameters, [evidence.shape[2]])
        return softmax(np.where(allowed, evidence @ weights + biases, FORBIDDEN_LOGIT))

    def compute_posterior(self, parameters: Numbers) -> tuple[Numbers, Numbers, Numbers]:
        """Return the probability of each true value given the gold, the same without it, and the gold's likelihood."""
        probabilities = self.compute_probabilities(parameters, self._evidence, self._allowed)
        likelihood = (probabilities * self._confusion).sum(axis=1, keepdims=True)
        return probabilities * self._confusion / likelihood, probabilities, likelihood

    def compute_loss(self, parameters: Numbers) -> tuple[float, Numbers]:
        posterior, probabilities, likelihood = self.compute_posterior(parameters)
        residuals, deviations = posterior - probabilities, parameters - self._prior
        gradient = np.append(np.tensordot(residuals, self._evidence, 2), residuals.sum(axis=0))
        return deviations @ deviations / 2 - np.log(likelihood).sum(), deviations - gradient
