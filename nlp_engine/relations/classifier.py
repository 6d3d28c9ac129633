"""The estimator for relations: one linear model detects related pairs of spans, and another classifies them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import msgspec
import numpy as np
from msgspec.structs import replace

from nlp_engine.document import Document, Evidence, FrozenStruct, Relation, merge_tasks
from nlp_engine.editing.builder import AnnotationBuilder
from nlp_engine.errors import NotEnoughData, NotTrained
from nlp_engine.estimator import ModelSummary
from nlp_engine.lexical import Lexicon
from nlp_engine.ml.feature_cache import FeatureCache
from nlp_engine.ml.linear import LinearModel
from nlp_engine.progress import Progress, ignore_progress, scale_progress
from nlp_engine.relations.features import extract_pair_features
from nlp_engine.relations.nearest import add_nearest_relations, link_nearest_spans
from nlp_engine.relations.pairs import RelationClasses, SpanPair, restrict_to_observed_pairs
from nlp_engine.relations.settings import METHODS, RelationSettings
from nlp_engine.schema import RelationType, Schema
from nlp_engine.takeover import (
    AMPLE_GOLD_COUNT,
    LabelComparison,
    compare_with_rules,
    describe_comparisons,
    select_model_labels,
)
from nlp_engine.tasks import validate_names
from nlp_engine.text.tokens import Tokens

UNRELATED, RELATED = "", "related"
NOTE_BATCH_SIZE = 100
CLASSIFIER_C_SCALE = 3  # the relation classes are learned from far fewer pairs
LOGISTIC_C_SCALE = 10  # logistic regression needs a larger C than an SVM to fit as closely
NEAREST_FEATURE_WEIGHT = 4  # how many times a row repeats the feature of the nearest-span rule
EXCLUDED_RELATIONS_MESSAGE = (
    "{:,} of {:,} gold relations were not learned from: they cross a sentence's end, break the schema, or share both "
    "spans with another."
)


class _StoredState(FrozenStruct, frozen=True):
    format: int
    settings: RelationSettings
    schema: Schema  # its relation types have the pairs that they were seen to join
    messages: list[str]
    rules: tuple[RelationType, ...] = ()
    takeover: dict[str, LabelComparison] | None = None  # None in a model that was saved before rules existed


class ScoredPair(NamedTuple):
    pair: SpanPair
    features: list[str]
    related_probability: float
    class_probabilities: dict[str, float]  # given that the pair is related, over the classes that the schema allows


type Rescorer = Callable[[list[ScoredPair]], list[ScoredPair]]  # replaces the probabilities of a batch of pairs


class RelationClassifier:
    """Predicts the relations between the spans of each sentence."""

    pool: FeatureCache | None = None

    def __init__(
        self, settings: RelationSettings | None = None, *, schema: Schema | None = None, lexicon: Lexicon | None = None
    ) -> None:
        self.settings, self.schema, self.lexicon = settings or RelationSettings(), schema, lexicon
        self._fitted_schema = Schema()
        self._rules = tuple(schema.nearest_rules) if schema else ()
        self._takeover: dict[str, LabelComparison] | None = {}
        self._models: tuple[LinearModel, LinearModel] | None = None  # the detector and the classifier
        self._messages: list[str] = []

    def fit(self, documents: Sequence[Document], progress: Progress = ignore_progress) -> Self:
        """Train on the `documents` that are done for relations."""
        validate_names("relations", "method", [self.settings.method], METHODS)
        if self.settings.method == "rules":
            return self
        gold = [document for document in documents if "relations" in document.done]
        counts = Counter(relation.label for document in gold for relation in document.relations)
        contested = [rule for rule in self._rules if counts[rule.name] < AMPLE_GOLD_COUNT]
        comparison_start = 0.4 if contested else 1
        self._fit_linear_models(gold, scale_progress(progress, 0, comparison_start))
        self._takeover = self._compare_with_rules(gold, contested, scale_progress(progress, comparison_start, 1))
        self._messages = describe_comparisons(self._takeover, "the nearest-span rule") + self._messages
        return self

    def _compare_with_rules(
        self, gold: Sequence[Document], rules: Sequence[RelationType], progress: Progress
    ) -> dict[str, LabelComparison]:
        """Cross-validate the linear models against `rules`, on the gold spans."""

        def predict_fold(training: Sequence[Document], held_out: Sequence[Document]) -> list[Document]:
            model = RelationClassifier(self.settings, schema=self.schema, lexicon=self.lexicon)
            model.pool = self.pool
            try:
                model._fit_linear_models(training, ignore_progress)
            except NotEnoughData:
                return [replace(note, relations=()) for note in held_out]
            return model.predict(held_out, with_rules=False)

        return compare_with_rules(
            gold,
            [rule.name for rule in rules],
            list_items=self.list_relation_keys,
            predict_rules=lambda notes: self._add_rule_relations(
                [replace(note, relations=()) for note in notes], rules
            ),
            predict_fold=predict_fold,
            seed=self.settings.seed,
            progress=progress,
        )

    def list_relation_keys(self, document: Document) -> list[tuple[str, tuple[str, ...]]]:
        """Return the label and the span IDs of each relation of `document`, sorted if its type is symmetric."""
        symmetric_labels = self._fitted_schema.symmetric_relations
        return [
            (
                item.label,
                tuple(sorted((item.head, item.tail))) if item.label in symmetric_labels else (item.head, item.tail),
            )
            for item in document.relations
        ]

    def _fit_linear_models(self, gold: Sequence[Document], progress: Progress) -> None:
        schema = restrict_to_observed_pairs(self.schema or Schema(), gold)
        classes = RelationClasses(schema)
        pairs, rows = self._get_examples(gold, classes, progress=scale_progress(progress, 0, 0.6))
        gold_classes = [classes.get_gold_classes(document) for document in gold]
        targets = [gold_classes[index].get((earlier.id, later.id), UNRELATED) for index, earlier, later in pairs]
        related_rows = [row for row, target in zip(rows, targets, strict=True) if target]
        if not related_rows:
            raise NotEnoughData(
                "There is nothing to learn relations from: no note that is marked done has one within a sentence."
            )
        progress(0.6, "Learning which pairs are related")
        detector = self._train_linear_model(rows, [RELATED if target else UNRELATED for target in targets])
        progress(0.9, "Learning the kinds of relation")
        classifier = self._train_linear_model(related_rows, list(filter(None, targets)), CLASSIFIER_C_SCALE)
        self._fitted_schema, self._models = schema, (detector, classifier)
        relation_count = sum(len(document.relations) for document in gold)
        excluded_count = relation_count - len(related_rows)
        message = EXCLUDED_RELATIONS_MESSAGE.format(excluded_count, relation_count)
        self._messages = [message] if excluded_count > 0 else []

    def predict(
        self,
        documents: Sequence[Document],
        *,
        tokens: list[Tokens] | None = None,
        with_rules: bool = True,
        rescore: Rescorer | None = None,
    ) -> list[Document]:
        """Return `documents` with predicted relations. `tokens` are theirs, if the caller has already tokenized.

        Without `with_rules`, the types that the model leaves to their nearest-span rules are not predicted.
        """
        model_labels = self._list_model_labels()
        drafts = [
            AnnotationBuilder(replace(note, relations=(), done=merge_tasks(note.done, "relations")))
            for note in documents
        ]
        uses_model = self.settings.method != "rules" and (model_labels or not self._models)
        scored_pairs = self.score_pairs(documents, tokens, self.settings.threshold, rescore) if uses_model else ()
        for pair, features, related, class_probabilities in scored_pairs:
            class_name = max(class_probabilities, key=class_probabilities.__getitem__)
            if class_name[:-1] not in model_labels:
                continue
            head, tail = pair.get_head_and_tail(class_name)
            score = round(related * class_probabilities[class_name], 3)
            evidence = self._build_evidence(pair, features, class_name, score)
            draft = drafts[pair.note_index]
            relation = Relation(
                draft.allocate_id("R"), head.id, tail.id, class_name[:-1], score=score, evidence=evidence
            )
            draft.relations[relation.id] = relation
        rules = [rule for rule in self._rules if with_rules and rule.name not in model_labels]
        return self._add_rule_relations([draft.finish() for draft in drafts], rules, tokens)

    def probabilities(
        self, documents: Sequence[Document], *, rescore: Rescorer | None = None
    ) -> list[dict[tuple[str, str], dict[str, float]]]:
        """Return the label probabilities by (head ID, tail ID) for each of `documents`. The label "" means unrelated.

        A pair is listed in both directions if the schema allows both.
        """
        results: list[dict[tuple[str, str], dict[str, float]]] = [{} for _ in documents]
        for pair, _, related, class_probabilities in self.score_pairs(documents, rescore=rescore):
            for class_name, probability in class_probabilities.items():
                head, tail = pair.get_head_and_tail(class_name)
                distribution = results[pair.note_index].setdefault((head.id, tail.id), {UNRELATED: 1.0})
                distribution[class_name[:-1]] = related * probability
                distribution[UNRELATED] = max(distribution[UNRELATED] - related * probability, 0.0)
        return results

    def extract_examples(self, documents: Sequence[Document]) -> tuple[list[SpanPair], list[list[str]]]:
        """Return the candidate pairs in `documents` and their features, which do not depend on a gold relation."""
        return self._get_pair_examples(documents, RelationClasses((self.schema or Schema()).extend_with(documents)))

    def summary(self) -> ModelSummary:
        """Describe the model."""
        weight_count = sum(model.weight_count for model in self._models or ())
        summary: ModelSummary = {
            "method": self.settings.method,
            "weights": weight_count,
            "messages": self._messages,
            "model_labels": self._list_model_labels(),
        }
        if self._takeover is not None:
            summary["takeover"] = msgspec.to_builtins(self._takeover)
        return summary

    def save(self, directory: Path) -> None:
        """Write the model into the existing `directory`."""
        if self.settings.method != "rules":
            detector, classifier = self._require_models()
            detector.save(directory / "relations-related.npz")
            classifier.save(directory / "relations-kinds.npz")
        state = _StoredState(1, self.settings, self._fitted_schema, self._messages, self._rules, self._takeover)
        (directory / "relations.json").write_bytes(msgspec.json.encode(state))

    @classmethod
    def load(cls, directory: Path, *, lexicon: Lexicon | None = None) -> Self:
        """Read the model that `save` wrote into `directory`."""
        state = msgspec.json.decode((directory / "relations.json").read_bytes(), type=_StoredState)
        model = cls(state.settings, schema=state.schema, lexicon=lexicon)
        model._fitted_schema, model._messages = state.schema, state.messages
        model._rules, model._takeover = state.rules, state.takeover
        if state.settings.method != "rules":
            model._models = (
                LinearModel.load(directory / "relations-related.npz"),
                LinearModel.load(directory / "relations-kinds.npz"),
            )
        return model

    @property
    def class_names(self) -> list[str]:
        """The learned classes, each a relation label followed by a direction."""
        return self._require_models()[1].classes

    @property
    def relation_classes(self) -> RelationClasses:
        """The classes that may join each pair of span labels, according to the gold and the schema."""
        return RelationClasses(self._fitted_schema)

    def _list_model_labels(self) -> list[str]:
        """Return the relation types that the linear models decide."""
        learned_labels = {name[:-1] for name in self._models[1].classes} if self._models else set()
        return select_model_labels(learned_labels, self._takeover or {})

    def _tokenize_documents(self, documents: Sequence[Document]) -> list[Tokens]:
        return (self.lexicon or Lexicon.builtin()).tokenize_all([document.text for document in documents])

    def _add_rule_relations(
        self, documents: list[Document], rules: Sequence[RelationType], tokens: list[Tokens] | None = None
    ) -> list[Document]:
        if not rules:
            return documents
        token_lists = tokens or self._tokenize_documents(documents)
        return [add_nearest_relations(*note, rules) for note in zip(documents, token_lists, strict=True)]

    def _require_models(self) -> tuple[LinearModel, LinearModel]:
        """Return the detector and the classifier. Raise `NotTrained` if there are none."""
        if not self._models:
            raise NotTrained("The relation classifier has not been trained. Call fit first, or load a saved one.")
        return self._models

    def _train_linear_model(self, rows: list[list[str]], targets: list[str], c_scale: float = 1) -> LinearModel:
        """Train on `rows` and `targets`, with the setting `c` multiplied by `c_scale`."""
        c, seed = self.settings.c * c_scale, self.settings.seed
        if self.settings.method == "logistic":
            return LinearModel.train(rows, targets, learner="logistic", c=c * LOGISTIC_C_SCALE, seed=seed)
        return LinearModel.train(rows, targets, c=c, seed=seed)

    def _get_examples(
        self,
        documents: Sequence[Document],
        classes: RelationClasses,
        tokens: list[Tokens] | None = None,
        progress: Progress = ignore_progress,
    ) -> tuple[list[SpanPair], list[list[str]]]:
        """Return the pairs in `documents` that `classes` allow, and their features, those of the rules included."""
        if not self._rules or "nearest" not in self.settings.features:
            return self._get_pair_examples(documents, classes, tokens, progress)
        tokens = tokens or self._tokenize_documents(documents)
        pairs, rows = self._get_pair_examples(documents, classes, tokens, progress)
        labels = {
            (index, frozenset((head.id, tail.id))): label
            for index, note in enumerate(zip(documents, tokens, strict=True))
            for label, head, tail in link_nearest_spans(*note, self._rules)
        }
        keys = ((index, frozenset((earlier.id, later.id))) for index, earlier, later in pairs)
        features = ([f"nearest {labels.get(key, UNRELATED)}"] * NEAREST_FEATURE_WEIGHT for key in keys)
        return pairs, [row + row_features for row, row_features in zip(rows, features, strict=True)]

    def _get_pair_examples(
        self,
        documents: Sequence[Document],
        classes: RelationClasses,
        tokens: list[Tokens] | None = None,
        progress: Progress = ignore_progress,
    ) -> tuple[list[SpanPair], list[list[str]]]:
        """Return the pairs in `documents` that `classes` allow, and their features, from `pool` if it is set."""
        if not (pool := self.pool):
            return self._extract_examples(documents, classes, tokens, progress)

        def extract_all_pairs() -> dict[int, list[tuple[SpanPair, list[str]]]]:
            """Return every pair by document index, because each fit learns from its own gold which are candidates."""
            examples_by_note = defaultdict(list)
            unrestricted = RelationClasses(Schema(relations=(RelationType(RELATED),)))
            for pair, row in zip(*self._extract_examples(pool.documents, unrestricted, None, progress), strict=True):
                examples_by_note[pair.note_index].append((pair, row))
            return examples_by_note

        cached = pool.get_or_compute(("pairs", frozenset(self.settings.features)), extract_all_pairs)
        examples = [
            (pair._replace(note_index=index), row)
            for index, pool_index in enumerate(pool.get_indices(documents))
            for pair, row in cached[pool_index]
            if classes.get_allowed_classes(pair.earlier.label, pair.later.label)
        ]
        return [pair for pair, _ in examples], [row for _, row in examples]

    def _extract_examples(
        self, documents: Sequence[Document], classes: RelationClasses, tokens: list[Tokens] | None, progress: Progress
    ) -> tuple[list[SpanPair], list[list[str]]]:
        """Compute the pairs in `documents` that `classes` allow, and their features."""
        pairs: list[SpanPair] = []
        rows: list[list[str]] = []
        feature_sets, lexicon = frozenset(self.settings.features), self.lexicon or Lexicon.builtin()
        tokens = tokens or self._tokenize_documents(documents)
        for index, (document, note_tokens) in enumerate(zip(documents, tokens, strict=True)):
            if index % NOTE_BATCH_SIZE == 0:
                progress(index / len(documents), "Describing pairs of spans")
            note_pairs, note_rows = extract_pair_features(index, document, note_tokens, classes, feature_sets, lexicon)
            pairs += note_pairs
            rows += note_rows
        return pairs, rows

    def score_pairs(
        self,
        documents: Sequence[Document],
        tokens: list[Tokens] | None = None,
        min_probability: float = 0,
        rescore: Rescorer | None = None,
    ) -> Iterator[ScoredPair]:
        """Yield each pair in `documents` whose probability of being related is at least `min_probability`."""
        detector, classifier = self._require_models()
        classes = self.relation_classes
        for start in range(0, len(documents), NOTE_BATCH_SIZE):
            batch = slice(start, start + NOTE_BATCH_SIZE)
            pairs, rows = self._get_examples(documents[batch], classes, tokens and tokens[batch])
            related = detector.compute_probabilities(rows)[:, detector.classes.index(RELATED)]
            indices = np.flatnonzero(related >= (0 if rescore else min_probability)).tolist()
            distributions = classifier.compute_probabilities([rows[index] for index in indices]).tolist()
            scored_pairs = []
            for index, distribution in zip(indices, distributions, strict=True):
                pair = pairs[index]
                allowed_classes = classes.get_allowed_classes(pair.earlier.label, pair.later.label)
                named_probabilities = zip(classifier.classes, distribution, strict=True)
                allowed = {name: probability for name, probability in named_probabilities if name in allowed_classes}
                if total := sum(allowed.values()):
                    normalized = {name: probability / total for name, probability in allowed.items()}
                    pair = pair._replace(note_index=start + pair.note_index)
                    scored_pairs.append(ScoredPair(pair, rows[index], float(related[index]), normalized))
            scored_pairs = rescore(scored_pairs) if rescore else scored_pairs
            yield from (item for item in scored_pairs if item.related_probability >= min_probability)

    def _build_evidence(self, pair: SpanPair, features: list[str], class_name: str, score: float) -> Evidence:
        """Return evidence that quotes the context words among `features` with the highest weights for `class_name`."""
        detector, classifier = self._require_models()
        prefixes = ("between ", "before ", "after ")
        word_features = [feature for feature in features if feature.startswith(prefixes) and feature[-1].isalpha()]
        strongest = classifier.get_top_features(word_features, class_name, 2) + detector.get_top_features(
            word_features, RELATED, 2
        )
        quoted = ", ".join(dict.fromkeys(f"“{feature.partition(' ')[2]}”" for feature in strongest))
        gap = ((pair.earlier.end, pair.later.start),) if pair.earlier.end < pair.later.start else ()
        return Evidence(score, f"Suggested by {quoted}." if quoted else "Suggested by the spans and their order.", gap)
