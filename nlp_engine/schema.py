"""The schema of a corpus: its span labels, relation types and document labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Annotated, Any

from msgspec import Meta
from msgspec.structs import replace

from nlp_engine.document import (
    ASSERTION,
    ASSERTIONS,
    DEFAULT_ASSERTION,
    Annotations,
    Attributes,
    AttributeValue,
    FrozenStruct,
    Span,
    SpanKey,
)
from nlp_engine.errors import UserError
from nlp_engine.recognizer_settings import MEDICATION_FIELDS, NearestRule, Recognizers, get_default_recognizers

MAX_LABEL_LENGTH = 100
LABEL_NAME_RULE = f"1 to {MAX_LABEL_LENGTH} printable characters, with no space at either end"
MAX_ATTRIBUTE_VALUES = 50  # an attribute that has more in the data is free text
NO_TERMINOLOGY = "none"  # as a label's terminology: its spans are not linked

COLOURS = (
    "#d1495b", "#2e86ab", "#2a9d68", "#e08e0b", "#8e5bd1", "#0f9ba8", "#d65ba0", "#7f9c1c",
    "#5566d6", "#b5651d", "#5f7d8c", "#c2a100", "#a23b72", "#3b8e8c", "#e4633c", "#6b8fd6",
)  # fmt: skip


class AttributeType(FrozenStruct, frozen=True):
    """An attribute of a span label. Without `values` it is free text, which is neither learned nor scored.

    In a note that is done for attributes, an unset value is unknown if there is a `default`, and otherwise means
    "no value".
    """

    name: str
    values: tuple[AttributeValue, ...] = ()
    default: AttributeValue | None = None  # stored on unset spans when a note's attributes are completed

    @property
    def classes(self) -> list[str]:
        """The results of `get_class` that a span may have."""
        return list(dict.fromkeys(map(format_attribute_value, (*self.values, self.default))))

    def allows(self, value: AttributeValue) -> bool:
        return not self.values or value in self.values

    def get_class(self, span: Span) -> str | None:
        """Return the value of `span` as a class: "" for no value, and None if it is unknown."""
        value = span.attributes.get(self.name)
        return None if value is None and self.default else format_attribute_value(value)

    def parse_class(self, name: str) -> AttributeValue | None:
        """Return the value whose class is `name`, or None if there is none."""
        return next((value for value in self.values if format_attribute_value(value) == name), None)

    def merge(self, other: AttributeType) -> AttributeType:
        """Return this type with the values of `other` too. It is free text if either is, or if they are too many."""
        values = tuple(dict.fromkeys(self.values + other.values))
        if not (self.values and other.values) or len(values) > MAX_ATTRIBUTE_VALUES:
            return AttributeType(self.name)
        return replace(self, values=values)


ASSERTION_TYPE = AttributeType(ASSERTION, ASSERTIONS, DEFAULT_ASSERTION)  # on each label with `takes_assertion`


class SpanType(FrozenStruct, frozen=True):
    name: str
    colour: str = COLOURS[0]
    takes_assertion: bool = False
    attributes: tuple[AttributeType, ...] = ()  # other than the assertion
    terminology: str = ""  # a terminology's title, or NO_TERMINOLOGY; if empty, the project's default applies
    recognizers: Recognizers | None = None  # if None, those that the name implies

    @property
    def effective_recognizers(self) -> Recognizers:
        return get_default_recognizers(self.name) if self.recognizers is None else self.recognizers

    def rename(self, name: str) -> SpanType:
        """Return this type under `name`. It keeps the recognizers that its former name implied."""
        implied = self.effective_recognizers
        is_lost = self.recognizers is None and implied.has_sources and implied != get_default_recognizers(name)
        return replace(self, name=name, recognizers=implied if is_lost else self.recognizers)

    def merge(self, other: SpanType) -> SpanType:
        """Return this type, widened by the assertion, attribute values and recognizers of `other`."""
        attributes = {attribute.name: attribute for attribute in self.attributes}
        for attribute in other.attributes:
            attributes[attribute.name] = attributes.get(attribute.name, attribute).merge(attribute)
        # A type of the same name that states no recognizers, as one inferred from data, adds none.
        is_unstated = other.recognizers is None and other.name == self.name
        recognizers = self.effective_recognizers.merge(Recognizers() if is_unstated else other.effective_recognizers)
        return replace(
            self,
            recognizers=self.recognizers if recognizers == self.effective_recognizers else recognizers,
            takes_assertion=self.takes_assertion or other.takes_assertion,
            attributes=tuple(attributes.values()),
            terminology=self.terminology or other.terminology,
        )


class RelationType(FrozenStruct, frozen=True):
    name: str
    pairs: tuple[tuple[str, str], ...] = ()  # the (head, tail) span labels allowed; empty allows any
    symmetric: bool = False
    nearest: NearestRule | None = None  # if None, a type that joins drugs to their fields has a rule, and others none

    def allows(self, head: str, tail: str) -> bool:
        return not self.pairs or (head, tail) in self.pairs or (self.symmetric and (tail, head) in self.pairs)

    def merge(self, other: RelationType) -> RelationType:
        """Return this type, widened to allow every pair that `other` allows."""
        merged = replace(self, nearest=self.nearest or other.nearest)
        if not self.pairs or not other.pairs:
            return replace(merged, pairs=())
        pairs = list(other.pairs)
        if other.symmetric and not self.symmetric:
            pairs += [(tail, head) for head, tail in other.pairs]
        new_pairs = dict.fromkeys(pair for pair in pairs if not self.allows(*pair))
        return replace(merged, pairs=(*self.pairs, *new_pairs))


class DocumentLabel(FrozenStruct, frozen=True):
    """`unmentioned` and `negated` are inferred from the names of the values if None. An empty string is no value."""

    name: str
    values: tuple[str, ...]
    unmentioned: str | None = None  # the value of a note that does not mention the label
    negated: str | None = None  # the value that a negated mention indicates
    precedence: tuple[str, ...] = ()  # highest first; values that it omits follow in the order of `values`
    min_confidence: Annotated[float, Meta(ge=0, le=1)] | None = None  # a less confident prediction is omitted

    def merge(self, other: DocumentLabel) -> DocumentLabel:
        return replace(self, values=tuple(dict.fromkeys(self.values + other.values)))


class Schema(FrozenStruct, frozen=True):
    spans: tuple[SpanType, ...] = ()
    relations: tuple[RelationType, ...] = ()
    labels: tuple[DocumentLabel, ...] = ()
    declared: bool = False  # relation pairs were stated, not inferred, so data never widens them
    extra: dict[str, Any] = {}  # by format, such as brat's annotation.conf

    @property
    def span_labels(self) -> list[str]:
        return [span_type.name for span_type in self.spans]

    @property
    def asserted_labels(self) -> frozenset[str]:
        return frozenset(span_type.name for span_type in self.spans if span_type.takes_assertion)

    @property
    def symmetric_relations(self) -> frozenset[str]:
        return frozenset(relation_type.name for relation_type in self.relations if relation_type.symmetric)

    @property
    def closed_attributes(self) -> dict[str, dict[str, AttributeType]]:
        """The attributes that have closed values, by span label and name. Labels without any are omitted."""
        return {
            span_type.name: attributes
            for span_type in self.spans
            if (attributes := {attribute.name: attribute for attribute in span_type.attributes if attribute.values})
        }

    @property
    def terminologies(self) -> dict[str, str]:
        """The `terminology` of each span label that states one."""
        return {span_type.name: span_type.terminology for span_type in self.spans if span_type.terminology}

    @property
    def nearest_rules(self) -> list[RelationType]:
        """The relation types that have pairs and a nearest-span rule, with `nearest` set to `head` or `tail`."""
        builtins = {span_type.name: set(span_type.effective_recognizers.builtins) for span_type in self.spans}
        drugs = {label for label, names in builtins.items() if "drug" in names}
        fields = {label for label, names in builtins.items() if names.intersection(MEDICATION_FIELDS)}
        rules = []
        for entry in self.relations:
            heads, tails = {head for head, _ in entry.pairs}, {tail for _, tail in entry.pairs}
            if entry.nearest is None and heads <= drugs and tails <= fields:
                rules.append(replace(entry, nearest="head"))
            elif entry.nearest is None and heads <= fields and tails <= drugs:
                rules.append(replace(entry, nearest="tail"))
            elif entry.nearest in ("head", "tail"):
                rules.append(entry)
        return [rule for rule in rules if rule.pairs]

    def get_attribute_types(self, label: str) -> dict[str, AttributeType]:
        """Return the attributes of the span label `label` by name, without the assertion."""
        return {
            entry.name: entry for span_type in self.spans if span_type.name == label for entry in span_type.attributes
        }

    def get_default_attributes(self, label: str) -> Attributes:
        """Return the default of each attribute of the span label `label` that has one, the assertion included."""
        span_type = next((entry for entry in self.spans if entry.name == label), SpanType(label))
        attribute_types = (ASSERTION_TYPE,) * span_type.takes_assertion + span_type.attributes
        return {entry.name: entry.default for entry in attribute_types if entry.default is not None}

    def extend_with(self, layers: Iterable[Annotations], *, infer_attributes: bool = False) -> Schema:
        """Return this schema with the labels, relation pairs and values that `layers` use and it lacks.

        A span label that the schema already has gains new attributes only with `infer_attributes`.
        """
        attributes: dict[str, dict[str, set[AttributeValue]]] = defaultdict(lambda: defaultdict(set))
        pairs: dict[str, set[tuple[str, str]]] = defaultdict(set)
        values: dict[str, set[str]] = defaultdict(set)
        for layer in layers:
            for span in layer.spans:
                label_attributes = attributes[span.label]
                for name, attribute_value in span.attributes.items() if span.attributes else ():
                    label_attributes[name].add(attribute_value)
            labels_by_id = {span.id: span.label for span in layer.spans} if layer.relations else {}
            for relation in layer.relations:
                pairs[relation.label].add((labels_by_id[relation.head], labels_by_id[relation.tail]))
            for name, value in layer.labels.items():
                values[name].add(value)
        return replace(
            self,
            spans=self._extend_span_types(attributes, infer_attributes),
            relations=self._extend_relation_types(pairs),
            labels=self._extend_document_labels(values),
        )

    def _extend_span_types(
        self, attributes: dict[str, dict[str, set[AttributeValue]]], infer_attributes: bool
    ) -> tuple[SpanType, ...]:
        """Return the span types, widened by the observed values in `attributes`, by label and attribute name."""
        span_types = {span_type.name: span_type for span_type in self.spans}
        for label, observed in sorted(attributes.items()):
            names = {name for name in observed.keys() - {ASSERTION} if is_valid_label_name(name)}
            if label not in span_types:
                colour = COLOURS[len(span_types) % len(COLOURS)]
                span_types[label] = SpanType(label, colour, label.lower() == "problem")
            elif not infer_attributes:
                names &= {attribute.name for attribute in span_types[label].attributes}
            inferred = tuple(_infer_attribute_type(name, observed[name]) for name in sorted(names))
            observed_type = SpanType(label, takes_assertion=ASSERTION in observed, attributes=inferred)
            span_types[label] = span_types[label].merge(observed_type)
        return tuple(span_types.values())

    def _extend_relation_types(self, pairs: dict[str, set[tuple[str, str]]]) -> tuple[RelationType, ...]:
        relation_types = {relation_type.name: relation_type for relation_type in self.relations}
        for name, observed_pairs in sorted(pairs.items()):
            if name not in relation_types:
                relation_types[name] = RelationType(name, tuple(sorted(observed_pairs)))
            elif (known := set(relation_types[name].pairs)) and not self.declared and observed_pairs - known:
                relation_types[name] = replace(relation_types[name], pairs=tuple(sorted(observed_pairs | known)))
        return tuple(relation_types.values())

    def _extend_document_labels(self, values: dict[str, set[str]]) -> tuple[DocumentLabel, ...]:
        labels = {label.name: label for label in self.labels}
        for name, observed_values in values.items():
            label = labels.get(name, DocumentLabel(name, ()))
            if not label.values and observed_values <= {"Y", "N"}:
                label = replace(label, values=("Y", "N"))
            labels[name] = label.merge(DocumentLabel(name, tuple(sorted(observed_values))))
        return tuple(labels.values())


def collect_attribute_classes(layer: Annotations, schema: Schema) -> dict[tuple[SpanKey, str], str]:
    """Return the known classes of the closed attributes in `layer`, by span key and attribute name."""
    attribute_types = schema.closed_attributes
    return {
        (span.key, name): value_class
        for span in (layer.spans if attribute_types else ())
        for name, attribute in attribute_types.get(span.label, {}).items()
        if (value_class := attribute.get_class(span)) is not None
    }


def format_attribute_value(value: AttributeValue | None) -> str:
    """Return `value` as a class name. A flag that is false has no value, like one that is unset, and gives ""."""
    return "true" if value is True else value or ""


def _infer_attribute_type(name: str, values: set[AttributeValue]) -> AttributeType:
    """Return the attribute `name` with the observed `values`, or as free text if they cannot be closed values."""
    if len(values) > MAX_ATTRIBUTE_VALUES or not all(map(_is_valid_attribute_value, values)):
        return AttributeType(name)
    return AttributeType(name, tuple(sorted(values, key=str)))


def _is_valid_attribute_value(value: AttributeValue) -> bool:
    return isinstance(value, bool) or is_valid_label_value(value)


def _check_attributes(span_type: SpanType) -> None:
    """Raise `UserError` if an attribute or the terminology of `span_type` is invalid."""
    if span_type.terminology and not is_valid_label_value(span_type.terminology):
        raise UserError(f"The terminology of {span_type.name} must be a title of {LABEL_NAME_RULE}.")
    name_counts = Counter(attribute.name for attribute in span_type.attributes)
    for attribute in span_type.attributes:
        check_label_name(attribute.name)
        subject = f"The attribute {attribute.name!r} of {span_type.name}"
        if attribute.name == ASSERTION:
            raise UserError(f"{subject} is built in. Set `takes_assertion` instead.")
        if name_counts[attribute.name] > 1:
            raise UserError(f"{subject} is in the schema twice.")
        if len(attribute.values) > MAX_ATTRIBUTE_VALUES:
            raise UserError(f"{subject} has {len(attribute.values)} values, and the limit is {MAX_ATTRIBUTE_VALUES}.")
        if not all(map(_is_valid_attribute_value, attribute.values)):
            raise UserError(f"{subject} has an invalid value: use {LABEL_NAME_RULE}.")
        if len(set(attribute.values)) < len(attribute.values):
            raise UserError(f"{subject} lists a value twice.")
        if attribute.default is not None and attribute.default not in attribute.values:
            raise UserError(f"{subject} has a default that is not one of its values.")


def _check_value_references(label: DocumentLabel) -> None:
    """Raise `UserError` if `label` lists a value twice, or if one of its settings names a value that it lacks."""
    for values in (label.values, label.precedence):
        if len(set(values)) < len(values):
            raise UserError(f"{label.name} lists a value twice.")
    for value in (label.unmentioned, label.negated, *label.precedence):
        if value and value not in label.values:
            raise UserError(f"{value[:MAX_LABEL_LENGTH]!r} is not a value of {label.name}.")


def is_valid_label_name(name: str) -> bool:
    """Return whether `name` can name a span label, relation type or document label, in a schema or an import."""
    return 0 < len(name) <= MAX_LABEL_LENGTH and name == name.strip() and name.isprintable()


def is_valid_label_value(value: str) -> bool:
    return 0 < len(value) <= MAX_LABEL_LENGTH and value == value.strip() and "\0" not in value


def check_label_name(name: str) -> None:
    if not is_valid_label_name(name):
        raise UserError(f"Invalid label name {name[:MAX_LABEL_LENGTH]!r}: use {LABEL_NAME_RULE}.")


def check_schema(schema: Schema, previous: Schema) -> None:
    """Raise `UserError` if `schema` is invalid. Names and values that `previous` already has are accepted."""
    for kind in ("spans", "relations", "labels"):
        previous_names = {entry.name for entry in getattr(previous, kind)}
        for name, count in Counter(entry.name for entry in getattr(schema, kind)).items():
            if count > 1:
                raise UserError(f"{name!r} is in the schema twice.")
            if name not in previous_names:
                check_label_name(name)
    previous_recognizers = {entry.recognizers for entry in previous.spans}
    for span_type in schema.spans:
        if span_type.recognizers and span_type.recognizers not in previous_recognizers:
            span_type.recognizers.validate(span_type.name)
        if not re.fullmatch(r"#[0-9a-fA-F]{6}", span_type.colour):
            raise UserError(f"The colour of {span_type.name} must look like #2e86ab.")
        _check_attributes(span_type)
    previous_values = {value for label in previous.labels for value in label.values}
    for label in schema.labels:
        if label not in previous.labels:
            _check_value_references(label)
        for value in label.values:
            if value not in previous_values and not is_valid_label_value(value):
                raise UserError(
                    f"Invalid value {value[:MAX_LABEL_LENGTH]!r} of {label.name}: "
                    f"use 1 to {MAX_LABEL_LENGTH} characters, with no space at either end."
                )


# The attributes that `nlp_engine.attributes` has rules for, as a template or a user would add them.
BUILTIN_ATTRIBUTES = {
    name: AttributeType(name, values, values[0])
    for name, values in (
        ("negation", ("affirmed", "negated")),
        ("temporality", ("current", "historical", "hypothetical")),
        ("experiencer", ("patient", "family", "other")),
        ("status", ("taking", "stopped", "held", "allergy")),
    )
}

OBESITY_DISEASES = (
    "Asthma", "CAD", "CHF", "Depression", "Diabetes", "Gallstones", "GERD", "Gout", "Hypercholesterolemia",
    "Hypertension", "Hypertriglyceridemia", "OA", "Obesity", "OSA", "PVD", "Venous Insufficiency",
)  # fmt: skip

PRESETS = {
    "i2b2-2010": Schema(
        spans=(SpanType("problem", COLOURS[0], True), SpanType("test", COLOURS[1]), SpanType("treatment", COLOURS[2])),
        relations=(
            *(RelationType(name, (("treatment", "problem"),)) for name in ("TrIP", "TrWP", "TrCP", "TrAP", "TrNAP")),
            *(RelationType(name, (("test", "problem"),)) for name in ("TeRP", "TeCP")),
            RelationType("PIP", (("problem", "problem"),), symmetric=True),
        ),
        declared=True,
    ),
    "obesity": Schema(
        labels=tuple(
            DocumentLabel(f"{disease}.{task}", tuple(values))
            for disease in OBESITY_DISEASES
            for task, values in (("textual", "YNQU"), ("intuitive", "YNQ"))
        ),
        declared=True,
    ),
}


def get_preset(name: str) -> Schema:
    """Return the built-in schema `name`. Raise `UserError` if there is none."""
    if name not in PRESETS:
        raise UserError(f"There is no schema named {name!r}. The presets are {' and '.join(PRESETS)}.")
    return PRESETS[name]
