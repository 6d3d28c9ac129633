"""The concept model: a CRF for each group of labels, and recognizers for the labels that they predict better."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Self

import msgspec
import numpy as np
from msgspec.structs import replace

from nlp_engine.concepts import consistency, rules
from nlp_engine.concepts.batch import TokenBatch, TokenSpans, split_into_batches
from nlp_engine.concepts.clusters import WordClusters
from nlp_engine.concepts.conventions import Conventions
from nlp_engine.concepts.features import extract_features, extract_token_blocks
from nlp_engine.concepts.flattening import (
    FlatteningLoss,
    describe_losses,
    flatten_spans,
    group_labels,
    remove_offsets_inside_spans,
)
from nlp_engine.concepts.lookups import LexiconLookups
from nlp_engine.concepts.output import replace_spans
from nlp_engine.concepts.probabilities import ConceptProbabilities, GroupProbabilities
from nlp_engine.concepts.recognizers.recognizer_set import RecognizerSet, list_sources
from nlp_engine.concepts.scheme import TagScheme
from nlp_engine.concepts.settings import ConceptSettings
from nlp_engine.concepts.word_scores import WordScorer
from nlp_engine.document import Document, FrozenStruct, Range
from nlp_engine.errors import NotEnoughData, NotTrained, UserError
from nlp_engine.estimator import ModelSummary
from nlp_engine.lexical import Lexicon
from nlp_engine.ml import crf
from nlp_engine.ml.feature_cache import FeatureCache
from nlp_engine.progress import Progress, ignore_progress, scale_progress
from nlp_engine.recognizer_settings import Recognizers
from nlp_engine.schema import PRESETS, Schema
from nlp_engine.takeover import (
    AMPLE_GOLD_COUNT,
    LabelComparison,
    compare_with_rules,
    describe_comparisons,
    select_model_labels,
)
from nlp_engine.text.tokens import Indices, Tokens

FORMAT_VERSION = 1
MAX_SPAN_LABELS = 128  # the CRF's transitions grow with the square of the label count
DEFAULT_SCHEMA = Schema(spans=PRESETS["i2b2-2010"].spans)  # for a schema without span labels
NO_GOLD_MESSAGE = "No note that is marked done has a span"

# Replaces the CRFs' lattices for a batch before they are decoded. Each label group has one scheme and one lattice.
type Rescorer = Callable[[TokenBatch, Sequence[TagScheme], list[crf.Lattice]], list[crf.Lattice]]


class _Group(FrozenStruct, frozen=True):
    scheme: TagScheme
    conventions: Conventions


class _FittedState(FrozenStruct, frozen=True):
    """The stored model, apart from its arrays. The rules have no CRF."""

    format: int
    settings: ConceptSettings
    method: str
    groups: list[_Group]
    messages: list[str]
    recognizers: RecognizerSet = RecognizerSet()
    takeover: dict[str, LabelComparison] | None = None  # None in a model that was saved before recognizers existed

    @property
    def model_labels(self) -> list[str]:
        """The labels that the CRFs decide."""
        return select_model_labels(
            {label for group in self.groups for label in group.scheme.labels}, self.takeover or {}
        )


class ConceptTagger:
    pool: FeatureCache | None = None

    def __init__(
        self, settings: ConceptSettings | None = None, *, schema: Schema | None = None, lexicon: Lexicon | None = None
    ) -> None:
        self.settings, self.schema, self.lexicon = settings or ConceptSettings(), schema, lexicon
        self._state = self._build_rule_state([]) if self.settings.method == "rules" else None
        self._crfs: list[crf.Crf] = []
        self._clusters: WordClusters | None = None
        self._word_scorers: dict[crf.Crf, WordScorer] = {}

    @classmethod
    def from_recognizers(cls, recognizers: RecognizerSet, lexicon: Lexicon | None = None) -> Self:
        """Return a tagger that predicts with `recognizers` alone."""
        tagger = cls(ConceptSettings(method="rules"), lexicon=lexicon)
        tagger._state = replace(tagger._get_state(), recognizers=recognizers)
        return tagger

    def fit(
        self,
        documents: Sequence[Document],
        progress: Progress = ignore_progress,
        *,
        doubted: Mapping[str, Sequence[Range]] | None = None,
    ) -> Self:
        """Train on the `documents` that are done for concepts.

        `doubted` maps note names to character ranges. Sentences that overlap one are excluded from training.
        """
        self.settings.validate_values()
        gold = [document for document in documents if "concepts" in document.done and document.text.strip()]
        groups = group_labels(gold)
        if self.settings.method == "crf" and not groups:
            raise NotEnoughData(f"{NO_GOLD_MESSAGE}, so there is nothing to train the concept CRF on.")
        if self.settings.method == "rules" or not groups:
            prefix = "" if self.settings.method == "rules" else f"{NO_GOLD_MESSAGE}. "
            self._state, self._crfs = self._build_rule_state([f"{prefix}Concepts come from the lexicon and rules."]), []
            return self

        if (label_count := sum(map(len, groups))) > MAX_SPAN_LABELS:
            raise UserError(
                f"The gold has {label_count:,} span labels, and the concept CRF learns at most {MAX_SPAN_LABELS}. "
                "Merge labels in the schema, and store finer distinctions as attributes or links."
            )

        progress(0, "Reading the notes")
        self._state, self._crfs, self._clusters = None, [], None
        if "clusters" in self.settings.features:
            self._clusters = WordClusters.fit([document.text for document in documents], self.settings.seed)
        span_counts = Counter(span.label for document in gold for span in document.spans)
        recognizers = self._select_recognizers(span_counts)
        contested = recognizers.select_labels(
            [
                label
                for label in recognizers.by_label
                if self.settings.method == "auto" and span_counts[label] < AMPLE_GOLD_COUNT
            ]
        )
        comparison_fraction = 0.6 if contested.by_label else 0
        takeover = self._compare_with_recognizers(
            gold, recognizers, contested, scale_progress(progress, 0, comparison_fraction)
        )
        state = self._fit_crfs(
            gold, groups, recognizers, doubted or {}, scale_progress(progress, comparison_fraction, 1)
        )
        messages = describe_comparisons(takeover, "the recognizers") + state.messages
        self._state = replace(state, takeover=takeover, messages=messages)
        return self

    def _select_recognizers(self, span_counts: Counter[str]) -> RecognizerSet:
        """Return the schema's recognizers, except those that only a name implies where a label has ample gold.

        Those come from the lexicon, like the other features, so there they would only cost time.
        """
        schema = self.schema or Schema()
        return RecognizerSet.from_schema(schema).select_labels(
            [entry.name for entry in schema.spans if entry.recognizers or span_counts[entry.name] < AMPLE_GOLD_COUNT]
        )

    def _compare_with_recognizers(
        self, gold: Sequence[Document], recognizers: RecognizerSet, contested: RecognizerSet, progress: Progress
    ) -> dict[str, LabelComparison]:
        """Cross-validate CRFs that have `recognizers` as features against those of the `contested` labels."""
        fold_tagger = ConceptTagger(self.settings, lexicon=self.lexicon)
        fold_tagger._clusters = self._clusters

        def predict_fold(training: Sequence[Document], held_out: Sequence[Document]) -> list[Document]:
            state = fold_tagger._fit_crfs(training, group_labels(training), recognizers, {}, ignore_progress)
            fold_tagger._state = state
            return fold_tagger.predict(held_out, with_rules=False)

        return compare_with_rules(
            gold,
            contested.by_label,
            list_items=lambda document: [(span.label, span.ranges) for span in document.spans],
            predict_rules=ConceptTagger.from_recognizers(contested, self.lexicon).predict,
            predict_fold=predict_fold,
            seed=self.settings.seed,
            progress=progress,
        )

    def _fit_crfs(
        self,
        gold: Sequence[Document],
        groups: Sequence[tuple[str, ...]],
        recognizers: RecognizerSet,
        doubted: Mapping[str, Sequence[Range]],
        progress: Progress,
    ) -> _FittedState:
        """Train a CRF for each of `groups`, and return the state that describes them."""
        self._crfs, self._word_scorers, lookups = [], {}, self._build_lookups(gold)
        batch = lookups.batch
        blocks = self._extract_features(gold, lookups, recognizers).blocks
        suspect_tokens = find_tokens(batch, gold, doubted)
        losses: list[FlatteningLoss] = []
        fitted_groups, excluded_count = [], 0
        for group_index, labels in enumerate(groups):
            scheme, flattened = (
                TagScheme(labels, self.settings.scheme.replace("O", "")),
                flatten_spans(batch, gold, labels),
            )
            features = crf.Features(remove_offsets_inside_spans(batch.sentence_offsets, flattened.spans), blocks)
            is_included = np.ones(len(features.lengths), np.bool_)
            is_included[features.sentence_offsets.searchsorted(suspect_tokens, side="right") - 1] = False
            tags = scheme.encode(flattened.spans, len(batch))[is_included.repeat(features.lengths)]
            group_progress = scale_progress(progress, group_index / len(groups), (group_index + 1) / len(groups))
            features = features if is_included.all() else features.select_sentences(np.flatnonzero(is_included))
            training = self.settings.training
            self._crfs.append(
                crf.train(features, tags, scheme.names, training, seed=self.settings.seed, progress=group_progress)
            )
            fitted_groups.append(_Group(scheme, Conventions.fit(batch, flattened.spans)))
            losses, excluded_count = losses + flattened.losses, max(excluded_count, int((~is_included).sum()))
        messages = [f"Sentences left out for their doubted annotations: {excluded_count:,}."] if excluded_count else []
        messages = describe_losses(losses) + messages
        return _FittedState(FORMAT_VERSION, self.settings, "crf", fitted_groups, messages, recognizers, {})

    def predict(
        self,
        documents: Sequence[Document],
        *,
        tokens: list[Tokens] | None = None,
        with_rules: bool = True,
        rescore: Rescorer | None = None,
    ) -> list[Document]:
        """Return `documents` with predicted spans. Pass their `tokens` if they are already tokenized.

        Without `with_rules`, the labels that the model leaves to recognizers are not predicted.
        """
        self._get_state()
        batches = [documents] if tokens else split_into_batches(documents)
        return [tagged for batch in batches for tagged in self._predict(batch, tokens, with_rules, rescore)]

    def probabilities(self, documents: Sequence[Document], *, rescore: Rescorer | None = None) -> ConceptProbabilities:
        """Return the CRFs' probabilities for `documents` and for the spans that they have."""
        if self._get_state().method == "rules":
            raise NotTrained("Rules give no probabilities. Train the concept CRF on some finished notes first.")
        lookups, schemes = self._build_lookups(documents), [group.scheme for group in self._get_state().groups]
        batch = lookups.batch
        gold = [flatten_spans(batch, documents, scheme.labels) for scheme in schemes]
        offsets = [remove_offsets_inside_spans(batch.sentence_offsets, flattened.spans) for flattened in gold]
        lattices = self._build_lattices(documents, lookups, offsets, rescore)
        return ConceptProbabilities(batch, list(map(GroupProbabilities, schemes, lattices, gold, strict=True)))

    def summary(self) -> ModelSummary:
        state = self._get_state()
        summary: ModelSummary = {
            "method": state.method,
            "weights": sum(model.weight_count for model in self._crfs),
            "messages": state.messages,
            "groups": [list(group.scheme.labels) for group in state.groups] or [list(state.recognizers.by_label)],
            "model_labels": state.model_labels,
        }
        if state.takeover is not None:
            summary["takeover"] = msgspec.to_builtins(state.takeover)
        return summary

    def save(self, directory: Path) -> None:
        (directory / "concepts.json").write_bytes(msgspec.json.encode(self._get_state()))
        for group_index, model in enumerate(self._crfs):
            model.save(directory / f"concepts-{group_index}.npz")
        if self._clusters:
            self._clusters.save(directory / "clusters.npz")

    @classmethod
    def load(cls, directory: Path, *, lexicon: Lexicon | None = None) -> Self:
        state = msgspec.json.decode((directory / "concepts.json").read_bytes(), type=_FittedState)
        if state.format > FORMAT_VERSION:
            raise UserError(
                f"The concept model in {directory} is from a later release of clinreview. Upgrade to use it."
            )
        if state.method == "rules" and state.groups:  # saved before recognizers existed
            [group] = state.groups
            builtins = (Recognizers(builtins=(name,)) for name in rules.LABELS)
            recognizers = RecognizerSet(dict(zip(group.scheme.labels, builtins, strict=True)), group.conventions)
            state = replace(state, groups=[], recognizers=recognizers, takeover={})
        tagger = cls(state.settings, lexicon=lexicon)
        tagger._state = state
        if state.method == "crf":
            tagger._crfs = [
                crf.Crf.load(directory / f"concepts-{group_index}.npz") for group_index in range(len(state.groups))
            ]
            if "clusters" in state.settings.features:
                tagger._clusters = WordClusters.load(directory / "clusters.npz")
        return tagger

    def _predict(
        self, documents: Sequence[Document], tokens: list[Tokens] | None, with_rules: bool, rescore: Rescorer | None
    ) -> list[Document]:
        state, lookups = self._get_state(), self._build_lookups(documents, tokens)
        batch, model_labels = lookups.batch, set(state.model_labels)
        labels: list[str] = []
        span_lists = []
        for group, spans in zip(state.groups, self._predict_with_crfs(documents, lookups, rescore), strict=True):
            is_model_label = np.array([label in model_labels for label in group.scheme.labels])
            adjusted = group.conventions.apply(batch, spans) if self.settings.conventions else spans
            adjusted = adjusted.take(is_model_label[adjusted.labels])
            span_lists.append(adjusted._replace(labels=adjusted.labels + len(labels)))
            labels += group.scheme.labels
        reasons = [""] * len(labels)
        if with_rules:
            recognizers = state.recognizers.select_labels(state.recognizers.by_label.keys() - model_labels)
            for label, spans in recognizers.find_spans(lookups).items():
                span_lists.append(spans._replace(labels=spans.labels + len(labels), scores=spans.scores * np.nan))
                sources = list_sources(recognizers.by_label[label])
                labels += [label] * len(sources)
                reasons += [f"Found by the {source}." for source in sources]
        return replace_spans(documents, batch, TokenSpans.concatenate(span_lists), labels, reasons)

    def _build_lattices(
        self,
        documents: Sequence[Document],
        lookups: LexiconLookups,
        sentence_offsets: Sequence[Indices],
        rescore: Rescorer | None,
    ) -> list[crf.Lattice]:
        """Return each label group's lattice, for the sentences in its entry of `sentence_offsets`."""
        state = self._get_state()
        if self.pool:
            blocks = self._extract_features(documents, lookups, state.recognizers).blocks
        else:
            blocks = extract_token_blocks(lookups, self.settings, self._recognize_features(lookups, state.recognizers))
        lattices = []
        for model, offsets in zip(self._crfs, sentence_offsets, strict=True):
            word_scores = (
                [] if self.pool else [self._get_word_scorer(model, lookups.lexicon).score_batch(lookups.batch)]
            )
            lattices.append(model.build_lattice(crf.Features(offsets, blocks), word_scores))
        return rescore(lookups.batch, [group.scheme for group in state.groups], lattices) if rescore else lattices

    def _get_word_scorer(self, model: crf.Crf, lexicon: Lexicon) -> WordScorer:
        scorer = self._word_scorers.get(model)
        if not (scorer and scorer.is_valid_for(lexicon, self.settings)):
            scorer = self._word_scorers[model] = WordScorer(model, lexicon, self.settings, self._clusters)
        return scorer

    def _recognize_features(self, lookups: LexiconLookups, recognizers: RecognizerSet) -> dict[str, TokenSpans]:
        """Return the matches of `recognizers` by label, if they are one of the feature sets."""
        return recognizers.find_spans(lookups) if "recognizers" in self.settings.features else {}

    def _predict_with_crfs(
        self, documents: Sequence[Document], lookups: LexiconLookups, rescore: Rescorer | None
    ) -> list[TokenSpans]:
        if not (groups := self._get_state().groups):
            return []
        lattices = self._build_lattices(documents, lookups, [lookups.batch.sentence_offsets] * len(groups), rescore)
        group_spans = []
        for group, lattice in zip(groups, lattices, strict=True):
            min_score = min(consistency.MIN_MENTION_SCORE, self.settings.threshold)
            spans = group.scheme.find_probable_spans(lattice, min_score)
            if "consistency" in self.settings.features:
                spans = consistency.pool_mention_scores(lookups, spans, len(group.scheme.labels))
            group_spans.append(spans.take(spans.scores >= self.settings.threshold).remove_overlaps())
        return group_spans

    def _build_rule_state(self, messages: list[str]) -> _FittedState:
        """Return the state in which recognizers find every label: problem, test and treatment if there is no label."""
        recognizers = RecognizerSet.from_schema(self.schema if self.schema and self.schema.spans else DEFAULT_SCHEMA)
        if not self.settings.conventions:
            recognizers = replace(recognizers, conventions=Conventions())
        return _FittedState(FORMAT_VERSION, self.settings, "rules", [], messages, recognizers, {})

    def _build_lookups(self, documents: Sequence[Document], tokens: list[Tokens] | None = None) -> LexiconLookups:
        lexicon, texts = self.lexicon or Lexicon.builtin(), [document.text for document in documents]
        return LexiconLookups(TokenBatch(texts, tokens or lexicon.tokenize_all(texts)), lexicon)

    def _extract_features(
        self, documents: Sequence[Document], lookups: LexiconLookups, recognizers: RecognizerSet
    ) -> crf.Features:
        if not (pool := self.pool):
            return extract_features(
                lookups, self.settings, self._clusters, None, self._recognize_features(lookups, recognizers)
            )
        cached_lookups = pool.get_or_compute(("concepts", "lookups"), lambda: self._build_lookups(pool.documents))
        key = "concepts", "recognizers", msgspec.json.encode(recognizers), "recognizers" in self.settings.features
        recognized_spans = pool.get_or_compute(key, lambda: self._recognize_features(cached_lookups, recognizers))
        features = extract_features(cached_lookups, self.settings, self._clusters, pool, recognized_spans)
        return features.select_sentences(cached_lookups.batch.get_sentence_indices(pool.get_indices(documents)))

    def _get_state(self) -> _FittedState:
        if not self._state:
            raise NotTrained("The concept tagger has not been trained. Call fit first, or load a saved one.")
        return self._state


def find_tokens(batch: TokenBatch, documents: Sequence[Document], ranges: Mapping[str, Sequence[Range]]) -> Indices:
    """Return the tokens of `batch` that overlap `ranges`, which are character ranges by note name."""
    tokens = [
        offset + token
        for document, note, offset in zip(documents, batch.notes, batch.document_offsets.tolist(), strict=False)
        for start, end in ranges.get(document.name, ())
        for token in range(*note.find_token_range(start, end))
    ]
    return np.array(tokens, np.intp)
