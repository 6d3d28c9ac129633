"""Writes the span and relation layers of INCEpTION's basic project template."""

import keyword
import re
from typing import Any

import cassis

from nlp_engine.document import Attributes, Document
from nlp_engine.formats.core import sidecar
from nlp_engine.formats.core.raw_annotations import format_flag
from nlp_engine.formats.core.write_context import WriteContext
from nlp_engine.formats.core.xml_records import DECLARATION, replace_control_characters
from nlp_engine.formats.xmi.reader import ATTRIBUTE_PREFIX, TYPE_SYSTEM

_SPAN, _RELATION, _STRING = "custom.Span", "custom.Relation", "uima.cas.String"
_SUPPORTED_PARTS = ("spans", "assertions", "attributes", "relations", "attributes of relations", *sidecar.PARTS)
_RESERVED_FEATURES = (
    "label",
    "value",
    "begin",
    "end",
    "sofa",
    "type",
    "self",
    "get",
    "set",
    "elements",
    "target",
    "governor",
    "dependent",
)


def write(context: WriteContext) -> None:
    builder = _CasBuilder()
    with context.open_directory() as directory, sidecar.write_sidecar(directory, context.schema) as sidecar_records:
        for document in context.iter_documents(*_SUPPORTED_PARTS):
            stem = directory.reserve_stem(document.name)
            text = replace_control_characters(document.text, context.report, f"note {document.name}")
            directory.add(f"{stem}.xmi", _add_declaration(builder.build_cas(document, text).to_xmi()))
            sidecar_records.add(sidecar.SidecarRecord.from_document(stem, document))
        directory.add(TYPE_SYSTEM, _add_declaration(builder.types.to_xml()))


def _add_declaration(xml: str) -> str:
    return xml if xml.startswith("<?xml") else DECLARATION + xml


class _CasBuilder:
    """Builds each note's CAS, and extends the shared type system with a feature for each new attribute."""

    def __init__(self) -> None:
        self._features: dict[tuple[str, str], str] = {}  # by layer and attribute
        self.types = self._build_type_system()

    def _build_type_system(self) -> Any:
        types = cassis.TypeSystem()
        for name in (_SPAN, _RELATION):
            types.create_feature(types.create_type(name), "label", _STRING)
        for end in ("Dependent", "Governor"):
            types.create_feature(_RELATION, end, _SPAN)
        for (layer, attribute), name in self._features.items():
            description = None if name == attribute else ATTRIBUTE_PREFIX + replace_control_characters(attribute)
            types.create_feature(layer, name, _STRING, description=description)
        return types

    def build_cas(self, document: Document, text: str) -> Any:
        span_values = [self._build_feature_values(_SPAN, span.attributes) for span in document.spans]
        relation_values = [
            self._build_feature_values(_RELATION, relation.attributes) for relation in document.relations
        ]
        cas = cassis.Cas(self.types, sofa_string=text, sofa_mime="text")
        span_type, relation_type, spans = self.types.get_type(_SPAN), self.types.get_type(_RELATION), {}
        for span, values in zip(document.spans, span_values, strict=True):
            spans[span.id] = span_type(
                begin=span.start, end=span.end, label=replace_control_characters(span.label), **values
            )
            cas.add(spans[span.id])
        for relation, values in zip(document.relations, relation_values, strict=True):
            head, tail, label = spans[relation.head], spans[relation.tail], replace_control_characters(relation.label)
            cas.add(relation_type(begin=tail.begin, end=tail.end, Governor=head, Dependent=tail, label=label, **values))
        return cas

    def _build_feature_values(self, layer: str, attributes: Attributes) -> dict[str, str]:
        return {
            self._get_or_create_feature(layer, name): replace_control_characters(format_flag(value))
            for name, value in attributes.items()
        }

    def _get_or_create_feature(self, layer: str, attribute: str) -> str:
        """Return the feature of `layer` for `attribute`. An unusable name is kept in its description."""
        if (layer, attribute) not in self._features:
            is_identifier = re.fullmatch(r"[A-Za-z][A-Za-z0-9]*", attribute) and not attribute.startswith(
                ("xmi", "attribute")
            )
            is_usable = (
                is_identifier and attribute.lower() not in _RESERVED_FEATURES and not keyword.iskeyword(attribute)
            )
            name = attribute if is_usable else f"attribute{len(self._features) + 1}"
            self._features[layer, attribute] = name
            # cassis ignores a feature that is added to a type after its first instance.
            self.types = self._build_type_system()
        return self._features[layer, attribute]
