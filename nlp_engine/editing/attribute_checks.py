"""Checks the attributes of spans against a schema, and removes those that it does not allow."""

from collections.abc import Collection

from msgspec.structs import replace

from nlp_engine.document import ASSERTION, Attributes, AttributeValue, Document, Span
from nlp_engine.errors import InvalidEdit
from nlp_engine.schema import MAX_LABEL_LENGTH, Schema


def validate_attribute(schema: Schema, span: Span, name: str, value: AttributeValue) -> None:
    """Raise `InvalidEdit` unless the attribute `name` of `span` may be set to `value`.

    An undefined name is accepted if `span` already has it, or if `schema` defines no attribute at all.
    """
    names = schema.get_attribute_types(span.label).keys()
    is_undefined = name != ASSERTION and name not in names and name not in span.attributes
    if is_undefined and any(span_type.attributes for span_type in schema.spans):
        choices = ", ".join(names) or "none yet; add one on the schema page"
        raise InvalidEdit(f"{name[:MAX_LABEL_LENGTH]!r} is not an attribute of {span.label}. The choices: {choices}.")
    validate_attribute_values(schema, span.label, {name: value})


def validate_attribute_values(schema: Schema, label: str, attributes: Attributes) -> None:
    """Raise `InvalidEdit` if one of `attributes` has a value that its definition on `label` does not allow."""
    attribute_types = schema.get_attribute_types(label) if attributes else {}
    for name, value in attributes.items():
        if (attribute := attribute_types.get(name)) and not attribute.allows(value):
            choices = ", ".join(repr(item) if isinstance(item, str) else str(item).lower() for item in attribute.values)
            shown_value = value[:MAX_LABEL_LENGTH] if isinstance(value, str) else value
            raise InvalidEdit(f"{shown_value!r} is not a known value of {name}. The choices: {choices}.")


def adapt_attributes(schema: Schema, span: Span, previous_label: str) -> Span:
    """Return `span` without the attributes that its label does not allow. Undefined ones stay.

    An attribute counts as defined if the span's label or `previous_label` has it.
    """
    attribute_types, previous_types = map(schema.get_attribute_types, (span.label, previous_label))
    names = {
        name
        for name, value in span.attributes.items()
        if (not attribute_types[name].allows(value) if name in attribute_types else name in previous_types)
    }
    return remove_attributes(span, names if span.label in schema.asserted_labels else names | {ASSERTION})


def restrict_attributes(document: Document, schema: Schema) -> Document:
    """Return `document` with only the assertions and attribute values that `schema` defines."""
    asserted_labels = schema.asserted_labels
    types_by_label = {label: schema.get_attribute_types(label) for label in {span.label for span in document.spans}}

    def is_allowed(label: str, name: str, value: AttributeValue) -> bool:
        attribute = types_by_label[label].get(name)
        return attribute.allows(value) if attribute else name == ASSERTION and label in asserted_labels

    spans = (
        remove_attributes(span, [item[0] for item in span.attributes.items() if not is_allowed(span.label, *item)])
        if span.attributes
        else span
        for span in document.spans
    )
    return replace(document, spans=tuple(spans))


def remove_attributes(span: Span, names: Collection[str]) -> Span:
    """Return `span` without the attributes `names` and their evidence."""
    if not names or not any(name in span.attributes or name in span.evidence for name in names):
        return span
    attributes = {name: value for name, value in span.attributes.items() if name not in names}
    evidence = {name: item for name, item in span.evidence.items() if name not in names}
    return replace(span, attributes=attributes, evidence=evidence)
