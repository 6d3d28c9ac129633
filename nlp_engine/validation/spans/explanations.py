"""Explains a correction in sentences that a reviewer can check, with the occurrences that support it."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from nlp_engine.ml.crf.features import Hashes, combine_hashes
from nlp_engine.text.tokens import Indices
from nlp_engine.validation.finding import MAX_PLACES, Occurrence, quote_text
from nlp_engine.validation.spans.corpus import NONE
from nlp_engine.validation.spans.corrections import Corrections
from nlp_engine.validation.spans.counting import KeyCounter

MAX_SENTENCES = 2
MIN_TERM_FRACTION = 0.3


class Explanation(NamedTuple):
    text: str
    places: tuple[Occurrence, ...] = ()


class _TokenIndex:
    """Token indices by key."""

    def __init__(self, keys: Hashes, tokens: Indices) -> None:
        order = np.lexsort((tokens, keys))
        self._keys, self._tokens = keys[order], tokens[order]

    def get_tokens(self, key: np.uint64) -> Indices:
        return self._tokens[self._keys.searchsorted(key) : self._keys.searchsorted(key, "right")]


class Explainer:
    def __init__(self, corrections: Corrections) -> None:
        self._corrections, self._group, self._corpus = corrections, corrections.group, corrections.group.corpus
        self._sources = sources = corrections.candidates.sources
        starts, ends = corrections.occurrences
        phrases = self._corpus.phrases.hash_ranges(starts, ends)
        self._occurrences = _TokenIndex(combine_hashes(phrases, self._group.taggings.hash_ranges(starts, ends)), starts)
        self._corrected_keys = combine_hashes(corrections.phrases, corrections.new_taggings)
        # An occurrence within a longer span is no evidence either way.
        self._other_counts = (
            KeyCounter(phrases, ~self._group.is_nested(starts, ends)).get_counts(corrections.phrases) - 1
        )
        self._boundary_words = {
            side: [_TokenIndex(self._corpus.words[tokens], tokens) for tokens in (words.included, words.excluded)]
            for side, words in (("leading", sources.leading_words), ("following", sources.trailing_words))
        }
        self._partners = sources.acronyms.get_partners(corrections.new.token_starts, corrections.new.token_ends)
        self._categories = sources.terms.get_categories(corrections.new.token_starts, corrections.new.token_ends)
        self._layer_supports = {layer.name: corrections.compute_layer_support(layer) for layer in sources.layers}
        self._gold_probabilities = corrections.candidates.probabilities[corrections.candidates.is_gold]

    def explain(self, index: int) -> Explanation:
        explainers = (self._cite_phrase, self._cite_boundary, self._cite_acronym, self._cite_term, self._cite_model)
        parts = list(islice((part for explainer in explainers for part in explainer(index)), MAX_SENTENCES))
        layers = [f"Layer {name} agrees." for name, supports in self._layer_supports.items() if supports[index] > 0]
        text = " ".join([*(part.text for part in parts), *layers])
        return Explanation(text, next((part.places for part in parts if part.places), ()))

    def _get_label(self, index: int) -> str:
        label = self._corrections.new.labels[index]
        return "" if label == NONE else self._group.labels[label]

    def _cite_phrase(self, index: int) -> Iterator[Explanation]:
        corrections, label = self._corrections, self._get_label(index)
        matches, total = self._occurrences.get_tokens(self._corrected_keys[index]), int(self._other_counts[index])
        if not len(matches):
            return
        start, end = corrections.starts[index], corrections.ends[index]
        new_range = corrections.new.token_starts[index], corrections.new.token_ends[index]
        fraction = f"{len(matches):,} of {total:,} other places" if total > 1 else "its one other place"
        if (
            new_range == (corrections.old.token_starts[index], corrections.old.token_ends[index])
            and corrections.removed_ends[index] - corrections.removed_starts[index] < 2
        ):
            text = f"Labelled {label} in {fraction}." if label else f"Not labelled in {fraction}."
        elif corrections.added[index, 1] != NONE:
            text = f"{quote_text(self._corpus.get_text(start, end))} is two spans in {fraction}."
        else:
            new_text = quote_text(self._corpus.get_text(*new_range))
            state = f"is one {label} span" if new_range == (start, end) else f"has only {new_text} labelled"
            text = f"{quote_text(self._corpus.get_text(start, end))} {state} in {fraction}."
        offsets = _select_nearest(matches, start) - start
        yield Explanation(
            text, tuple(self._corpus.get_place(new_range[0] + n, new_range[1] + n, label) for n in offsets)
        )

    def _cite_boundary(self, index: int) -> Iterator[Explanation]:
        corrections, gold = self._corrections, self._group.spans
        start_growth = corrections.old.token_starts[index] - corrections.new.token_starts[index]
        growth = start_growth or corrections.new.token_ends[index] - corrections.old.token_ends[index]
        if not growth or corrections.added[index, 1] != NONE:
            return
        side, token = (
            ("leading", corrections.starts[index]) if start_growth else ("following", corrections.ends[index] - 1)
        )
        included, excluded = (tokens.get_tokens(self._corpus.words[token]) for tokens in self._boundary_words[side])
        usual, verb = (included, "include") if growth > 0 else (excluded, "leave out")
        total = max(len(included) + len(excluded) - 1, len(usual))
        if len(usual) > 1 and 2 * len(usual) > total:
            word = quote_text(self._corpus.get_text(token, token + 1))
            spans = gold.take(self._group.span_indices[_select_nearest(usual, token) + (1 if start_growth else -1)])
            places = (
                self._corpus.get_place(start, end, self._group.labels[label])
                for start, end, label, _ in zip(*spans, strict=True)
            )
            yield Explanation(
                f"Spans {verb} a {side} {word} in {len(usual):,} of {total:,} other places.", tuple(places)
            )

    def _cite_acronym(self, index: int) -> Iterator[Explanation]:
        start, end, label_index, _ = (values[index] for values in self._partners)
        if start < end and label_index == self._corrections.new.labels[index]:
            label, partner = self._get_label(index), quote_text(self._corpus.get_text(start, end))
            state = f"is labelled {label}" if label else "is not labelled"
            place = self._corpus.get_place(start, end, label)
            yield Explanation(f"The note defines it as the same as {partner}, which {state}.", (place,))

    def _cite_term(self, index: int) -> Iterator[Explanation]:
        terms, category = self._sources.terms, self._categories[index]
        fraction = terms.fractions[category, self._corrections.new.labels[index]]
        if fraction > MIN_TERM_FRACTION:
            name, label = terms.categories[category], self._get_label(index)
            yield Explanation(f"The dictionary lists it under “{name}”, and {fraction:.0%} of those are {label}.")

    def _cite_model(self, index: int) -> Iterator[Explanation]:
        corrections, clauses = self._corrections, []
        if corrections.adds[index]:
            added = corrections.added[index]
            probability = corrections.candidates.probabilities[added[added != NONE]].min()
            clauses.append(f"the proposed span is {_format_percentage(probability)} likely")
        if corrections.removes[index]:
            probability = self._gold_probabilities[corrections.removed_starts[index]]
            clauses.append(f"the current span is {_format_percentage(probability)} likely")
        yield Explanation(f"Judging from the other notes, {' and '.join(clauses)}.")


def _select_nearest(sorted_tokens: Indices, token: int) -> Indices:
    middle = sorted_tokens.searchsorted(token)
    window = sorted_tokens[max(middle - MAX_PLACES, 0) : middle + MAX_PLACES]
    return window[np.argsort(abs(window - token), kind="stable")[:MAX_PLACES]]


def _format_percentage(probability: float) -> str:
    return "under 1%" if probability < 0.01 else f"{min(probability, 0.99):.0%}"
