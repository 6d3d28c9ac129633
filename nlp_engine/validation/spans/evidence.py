"""Evidence on spans beside the taggers: lexicon terms, defined acronyms, boundary conventions, layers, an encoder."""

import numpy as np

from nlp_engine.concepts.batch import TokenSpans
from nlp_engine.concepts.flattening import flatten_spans
from nlp_engine.document import Annotations, Document
from nlp_engine.ml.crf.features import Hashes, combine_hashes, concatenate_ranges, factorize
from nlp_engine.text.tokens import Indices
from nlp_engine.validation.layers import compute_layer_weights, covers_task
from nlp_engine.validation.spans.corpus import NONE, LabelGroup, build_spans
from nlp_engine.validation.spans.counting import Floats, KeyCounter, RangeHasher, VoteCounter, sum_by_key
from nlp_engine.validation.spans.encoder_scores import EncoderScores
from nlp_engine.validation.study import Study

MIN_TERM_FRACTION = 0.1


class Terms:
    """`fractions[category, label]` of the lexicon's terms in each category (drug, disorder, ...) have that label."""

    def __init__(self, group: LabelGroup) -> None:
        matches, concepts = group.corpus.lookups.terms
        self.categories, category_indices = factorize(concept.group for concept in concepts)
        self.spans = matches._replace(labels=category_indices[matches.labels])
        starts, ends, categories, _ = self.spans
        labels = group.get_exact_labels(starts, ends)
        is_counted = (labels != NONE) | (group.taggings.hash_ranges(starts, ends) == 0)
        weights = 1 / sum_by_key(group.corpus.phrases.hash_ranges(starts, ends)[is_counted])
        counts = np.zeros((len(self.categories) + 1, len(group.labels) + 1))  # the last row and column are for NONE
        np.add.at(counts, (categories[is_counted], labels[is_counted]), weights)
        self.fractions = counts / (counts.sum(axis=1, keepdims=True) + 2)
        self.fractions[:, NONE] = 0

    def propose_spans(self) -> TokenSpans:
        labels = self.fractions.argmax(axis=1)[self.spans.labels]
        return self.spans._replace(labels=labels).take(self.fractions[self.spans.labels, labels] > MIN_TERM_FRACTION)

    def get_categories(self, starts: Indices, ends: Indices) -> Indices:
        """Return the category of the term with exactly each range, or NONE."""
        indices = self.spans.token_starts.searchsorted(starts)
        term_starts, term_ends, categories = (np.append(values, NONE)[indices] for values in self.spans[:3])
        return np.where((term_starts == starts) & (term_ends == ends), categories, NONE)


class Acronyms:
    """The two forms in "long form (LF)" name one thing, so they should have one label throughout their note."""

    def __init__(self, group: LabelGroup) -> None:
        self._corpus = group.corpus
        short_forms, long_forms = group.corpus.definitions
        self._forms = TokenSpans.concatenate([short_forms, long_forms])
        partners = TokenSpans.concatenate([long_forms, short_forms])
        partners = partners._replace(labels=group.token_labels[partners.token_ends - 1])
        self._partners = TokenSpans.concatenate([TokenSpans.from_triples([(0, 0, NONE)]), partners])
        keys, indices = np.unique(
            self._hash_in_note(self._forms.token_starts, self._forms.token_ends), return_index=True
        )
        self._partner_indices = KeyCounter(keys, indices + 1)

    def propose_spans(self) -> TokenSpans:
        starts, ends = self._corpus.find_occurrences(self._forms.token_starts, self._forms.token_ends)
        labels = self.get_partners(starts, ends).labels
        return build_spans(starts, ends, labels).take(labels != NONE)

    def get_partners(self, starts: Indices, ends: Indices) -> TokenSpans:
        """Return the other form of each range with its gold label, or an empty span if the note defines none."""
        return self._partners.take(self._partner_indices.get_counts(self._hash_in_note(starts, ends)).astype(np.intp))

    def _hash_in_note(self, starts: Indices, ends: Indices) -> Hashes:
        return combine_hashes(self._corpus.phrases.hash_ranges(starts, ends), self._corpus.note_indices[starts])


class BoundaryWords:
    """The tokens that gold spans include beside another token, and those that they exclude, on one side."""

    def __init__(self, group: LabelGroup, *, leading: bool) -> None:
        self._corpus, gold = group.corpus, group.spans
        self.included = concatenate_ranges(gold.token_starts + (not leading), gold.token_ends - gold.token_starts - 1)
        boundaries = gold.token_starts if leading else gold.token_ends
        self.excluded = boundaries[~np.isin(boundaries, self._corpus.batch.document_offsets)] - leading
        tokens = np.concatenate([self.included, self.excluded])
        is_included = np.repeat([1, 0], [len(self.included), len(self.excluded)])
        self._votes = VoteCounter(self._corpus.words[tokens], self._corpus.note_indices[tokens], is_included)

    def compute_log_odds(self, tokens: Indices) -> Floats:
        """Return the log-odds that other notes include each token's word in an adjacent span."""
        words = self._corpus.words.take(tokens, mode="wrap")
        notes = self._corpus.note_indices.take(tokens, mode="wrap")
        included, excluded = (self._votes.count_votes(words, notes, np.array([value])).other_notes for value in (1, 0))
        return np.log((included + 0.5) / (excluded + 0.5))


class Layer:
    """Another annotator or system, weighted by its agreement with the gold on the notes that both have."""

    def __init__(self, group: LabelGroup, name: str, annotations: dict[str, Annotations]) -> None:
        corpus, gold = group.corpus, group.spans
        notes = [
            Document.from_annotations(note.name, note.text, annotations.get(note.name, Annotations()))
            for note in corpus.documents
        ]
        self.name, self.spans = name, flatten_spans(corpus.batch, notes, group.labels).spans
        self.taggings = RangeHasher(group.scheme.encode(self.spans, len(group.tags)))
        self.uses_label = np.append(np.bincount(self.spans.labels, minlength=len(group.labels)) > 0, True)
        self.covers_note = np.array([covers_task(note, "concepts") for note in notes])
        gold_count = (self.covers_note[corpus.note_indices[gold.token_starts]] & self.uses_label[gold.labels]).sum()
        match_count = (
            group.get_exact_labels(self.spans.token_starts, self.spans.token_ends) == self.spans.labels
        ).sum()
        agreement = 2 * match_count / max(gold_count + len(self.spans.token_starts), 1)
        self.disagreement_weight, self.agreement_weight = compute_layer_weights(agreement, gold_count)


class EvidenceSources:
    def __init__(self, group: LabelGroup, study: Study) -> None:
        self.terms, self.acronyms = Terms(group), Acronyms(group)
        self.leading_words, self.trailing_words = (BoundaryWords(group, leading=side) for side in (True, False))
        self.layers = [Layer(group, name, annotations) for name, annotations in study.layers.items()]
        self.encoder = EncoderScores(group, study.encoder_spans) if study.encoder_spans else None


def find_enclosing_names(group: LabelGroup, terms: Terms) -> TokenSpans:
    """Return for each gold span the longer name of something else that contains it, or an empty span.

    An example is "insulin" in "insulin resistance". A tagger cannot find this error if the gold is consistent in it.
    """
    corpus, gold = group.corpus, group.spans
    token_counts = corpus.count_covered_tokens(
        [(index, span.start, span.end) for index, note in enumerate(corpus.documents) for span in note.spans]
    )
    is_unlabelled = np.diff(token_counts) == 0
    usual_categories = terms.fractions.argmax(axis=0)[gold.labels]
    own_categories = terms.get_categories(gold.token_starts, gold.token_ends)
    short_forms, long_forms = corpus.definitions
    starts, ends = np.zeros((2, len(gold.token_starts)), np.intp)
    for names in (long_forms.take(is_unlabelled[short_forms.token_starts]), terms.spans):
        names = names.take(is_unlabelled[names.token_ends - 1])
        names = TokenSpans.concatenate(
            [names.take(np.argsort(names.token_starts)), TokenSpans.from_triples([(0, 0, NONE)])]
        )
        nearest = names.take(names.token_starts[:-1].searchsorted(gold.token_starts, "right") - 1)
        is_other = (nearest.labels == NONE) | (
            (nearest.labels != own_categories) & (nearest.labels != usual_categories)
        )
        encloses = (gold.token_ends < nearest.token_ends) & is_other
        starts[encloses], ends[encloses] = nearest.token_starts[encloses], nearest.token_ends[encloses]
    return build_spans(starts, ends, NONE)
