"""Builds the edits of a bulk fix that sets one attribute."""

from annotations.review.schemas import OccurrencesQuery
from nlp_engine.document import ASSERTION, Span
from nlp_engine.editing.edits import Edit, SetAttribute, Shape
from nlp_engine.errors import UserError
from nlp_engine.schema import ASSERTION_TYPE, MAX_LABEL_LENGTH, AttributeType, Schema


class AttributeFix:
    """Sets the attribute that `query` names, or clears it if `query` has no value, on each label that allows it."""

    def __init__(self, schema: Schema, query: OccurrencesQuery) -> None:
        if query.to is not None or query.remove:
            raise UserError("`attribute` cannot be used with `to` or `remove`.")
        self._name, self._value_class = query.attribute or "", query.value or ""
        types: dict[str, AttributeType] = dict.fromkeys(schema.asserted_labels, ASSERTION_TYPE)
        if self._name != ASSERTION:
            types = {
                label: items[self._name] for label, items in schema.closed_attributes.items() if self._name in items
            }
        if not types:
            raise UserError(f"No span label has an attribute {self._name[:MAX_LABEL_LENGTH]!r} with closed values.")
        self._types_by_label = {
            label: attribute
            for label, attribute in types.items()
            if not self._value_class or self._value_class in attribute.classes
        }
        if not self._types_by_label:
            choices = ", ".join(dict.fromkeys(name for item in types.values() for name in item.classes if name))
            shown_value = self._value_class[:MAX_LABEL_LENGTH]
            raise UserError(f"{shown_value!r} is not a known value of {self._name}. The choices: {choices}.")

    def build_edits(self, span: Span) -> list[Edit]:
        """Return the edit for `span`, or none if it has the value already or its label does not allow it."""
        if not (attribute := self._types_by_label.get(span.label)):
            return []
        value, old_value = attribute.parse_class(self._value_class), span.attributes.get(self._name)
        edit = SetAttribute(id=span.id, expect=Shape.from_span(span), name=self._name, value=value, was=old_value)
        return [] if value == old_value else [edit]
