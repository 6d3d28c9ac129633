"""A log-linear distribution over the non-overlapping subsets of some candidate spans (a semi-Markov CRF)."""

from itertools import pairwise

import numpy as np

from nlp_engine.text.tokens import Flags, Indices
from nlp_engine.validation.spans.counting import Floats

PRIOR_PRECISION = 3.0
MAX_ITERATIONS = 60


class SpanLattice:
    """A graph with a node at each span boundary, an edge for each span, and a skip edge between adjacent nodes.

    It is cut into components wherever no span crosses a boundary, so that all components advance together.
    """

    def __init__(self, starts: Indices, ends: Indices) -> None:
        boundaries = np.unique(np.concatenate([starts, ends]))
        is_cut = np.sort(starts).searchsorted(boundaries) == np.sort(ends).searchsorted(boundaries, "right")
        start_indices = boundaries.searchsorted(starts)
        self._components = is_cut.cumsum()[start_indices] - 1
        # A cut is two nodes: the last of one component and the first of the next.
        self._sources = start_indices + self._components
        self._targets = boundaries.searchsorted(ends) + self._components
        first_nodes = np.flatnonzero(is_cut) + np.arange(is_cut.sum())
        sizes = np.diff(first_nodes, append=len(boundaries) + len(first_nodes))
        self._last_nodes = first_nodes + sizes - 1
        depths = np.arange(sizes.sum()) - first_nodes.repeat(sizes)
        skips = np.flatnonzero(depths)
        sources, targets = np.append(self._sources, skips - 1), np.append(self._targets, skips)
        self._skip_count = len(skips)
        self._forward = _Recursion(sources, targets, depths)
        self._backward = _Recursion(targets, sources, sizes.repeat(sizes) - 1 - depths)

    def compute_marginals(self, scores: Floats) -> tuple[Floats, float]:
        """Return each span's probability, and the log partition function."""
        edge_scores = np.append(scores, np.zeros(self._skip_count))
        forward, backward = self._forward.run(edge_scores), self._backward.run(edge_scores)
        totals = forward[self._last_nodes]
        log_marginals = forward[self._sources] + scores + backward[self._targets] - totals[self._components]
        return np.exp(log_marginals), float(totals.sum())

    def fit_weights(self, features: Floats, is_gold: Flags, prior_weights: Floats) -> Floats:
        """Return the maximum a posteriori weights of `features` (span by feature), under a Gaussian prior."""
        from scipy.optimize import minimize

        # Whitening the features takes L-BFGS to the optimum in a third of the iterations.
        marginals = self.compute_marginals(features @ prior_weights)[0]
        curvature = features.T @ (features * (marginals * (1 - marginals))[:, None])
        whitening = np.linalg.inv(np.linalg.cholesky(curvature + PRIOR_PRECISION * np.eye(len(curvature)))).T

        def compute_loss(parameters: Floats) -> tuple[float, Floats]:
            deviations = whitening @ parameters
            scores = features @ (prior_weights + deviations)
            marginals, log_partition = self.compute_marginals(scores)
            loss = log_partition - scores[is_gold].sum() + PRIOR_PRECISION * deviations @ deviations / 2
            return float(loss), ((marginals - is_gold) @ features + PRIOR_PRECISION * deviations) @ whitening

        options = {"maxiter": MAX_ITERATIONS, "ftol": 1e-6}
        result = minimize(compute_loss, np.zeros(len(curvature)), jac=True, method="L-BFGS-B", options=options)
        return prior_weights + whitening @ result.x


class _Recursion:
    """Sums the scores of all paths to each node in log space, for all nodes of one depth at a time."""

    def __init__(self, sources: Indices, targets: Indices, depths: Indices) -> None:
        order = np.lexsort((targets, depths[targets]))
        cuts = depths[targets[order]].searchsorted(np.arange(1, depths.max(initial=0) + 2))
        levels = (order[start:stop] for start, stop in pairwise(cuts.tolist()))
        self._levels = [(edges, sources[edges], *np.unique(targets[edges], return_index=True)) for edges in levels]
        self._node_count = len(depths)

    def run(self, edge_scores: Floats) -> Floats:
        totals = np.zeros(self._node_count)
        for edges, sources, nodes, offsets in self._levels:
            totals[nodes] = np.logaddexp.reduceat(totals[sources] + edge_scores[edges], offsets)
        return totals
