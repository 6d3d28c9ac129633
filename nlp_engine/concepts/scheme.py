"""Encodes spans as one tag per token, and decodes a lattice into spans with their probabilities."""

from dataclasses import dataclass

import numpy as np

from nlp_engine.concepts.batch import TokenSpans
from nlp_engine.ml.crf import Lattice
from nlp_engine.ml.crf.features import concatenate_ranges
from nlp_engine.ml.crf.span_crf import BEGIN, END, INSIDE, SINGLE
from nlp_engine.text.tokens import Indices

OUTSIDE = 0


@dataclass(frozen=True)
class TagScheme:
    """Tag 0 is outside any span. Each label then has a tag for each of `parts`: "BI", or "BIES"."""

    labels: tuple[str, ...]
    parts: str

    @property
    def names(self) -> list[str]:
        return ["O", *(f"{part}-{label}" for label in self.labels for part in self.parts)]

    def encode(self, spans: TokenSpans, token_count: int) -> Indices:
        """Return the tags of `token_count` tokens. `spans` must not overlap."""
        tags, lengths = np.full(token_count, OUTSIDE), spans.token_ends - spans.token_starts
        tags[concatenate_ranges(spans.token_starts, lengths)] = self.encode_span_tags(lengths, spans.labels)
        return tags

    def encode_span_tags(self, lengths: Indices, labels: Indices) -> Indices:
        """Return the concatenated tags of spans with these `lengths` and `labels`."""
        parts, ends = np.full(lengths.sum(), INSIDE), lengths.cumsum()
        parts[ends - lengths] = BEGIN
        if "E" in self.parts:
            parts[ends - 1] = np.where(lengths == 1, SINGLE, END)
        return 1 + labels.repeat(lengths) * len(self.parts) + parts

    def find_probable_spans(self, lattice: Lattice, min_probability: float) -> TokenSpans:
        """Return every span whose marginal probability is at least `min_probability`. Below 0.5, some may overlap."""
        marginals, part_count = lattice.marginals, len(self.parts)
        is_probable = marginals >= min_probability
        is_probable[:, OUTSIDE] = False
        cells = is_probable.ravel().nonzero()[0]
        starts, tags = np.divmod(cells, marginals.shape[1])
        labels, parts = np.divmod(tags - 1, part_count)
        start_scores = marginals.take(cells)
        # By step: the indices in `starts` of the spans' first tokens, the spans' last tokens, and their scores.
        seeds = (parts == SINGLE).nonzero()[0]
        steps = [(seeds, starts[seeds], start_scores[seeds])]
        seeds = (parts == BEGIN).nonzero()[0]
        tokens, scores, tags = starts[seeds], start_scores[seeds], tags[seeds]
        inside_tags = tags + (INSIDE - BEGIN)
        while len(seeds):  # extend each prefix, which ends with `tags` at `tokens`, by one token
            extended_scores = scores * lattice.compute_transition_probabilities(tokens, tags, inside_tags)
            if "E" in self.parts:
                end_probabilities = lattice.compute_transition_probabilities(tokens, tags, inside_tags + END - INSIDE)
                steps.append((seeds, tokens + 1, scores * end_probabilities))
            else:
                steps.append((seeds, tokens, scores - extended_scores))
            probable = (extended_scores >= min_probability).nonzero()[0]
            seeds, tokens, scores = seeds[probable], tokens[probable] + 1, extended_scores[probable]
            tags = inside_tags = inside_tags[probable]
        seeds, last_tokens, scores = map(np.concatenate, zip(*steps, strict=True))
        probable = (scores >= min_probability).nonzero()[0]
        probable = probable[starts[seeds[probable]].argsort(kind="stable")]
        seeds = seeds[probable]
        return TokenSpans(starts[seeds], last_tokens[probable] + 1, labels[seeds], scores[probable])
