"""Infers a UIMA type system from an XMI file that comes without one."""

from collections import defaultdict
from typing import Any
from xml.etree.ElementTree import Element

import cassis

from nlp_engine.formats.core.xml_records import iter_elements
from nlp_engine.io.files import File

_XMI_NAMESPACE = "{http://www.omg.org/XMI}"
_ANNOTATION, _TOP, _STRING = "uima.tcas.Annotation", "uima.cas.TOP", "uima.cas.String"
_INHERITED_FEATURES = ("sofa", "begin", "end")
_REFERENCE_FEATURES = ("Governor", "Dependent", "target")


def infer_type_system(file: File) -> Any:
    """Return a type system with each type and feature that `file` uses. A feature is a string unless it holds IDs."""
    file.validate_size()
    elements_by_type: dict[str, list[Element]] = defaultdict(list)
    for root, _ in iter_elements(file, f"{_XMI_NAMESPACE}XMI"):
        for element in root:
            elements_by_type[_get_type_name(element)].append(element)
    type_system = cassis.TypeSystem()
    custom_types = {name: elements for name, elements in elements_by_type.items() if not name.startswith("uima.")}
    structure_ids = {
        element.get(f"{_XMI_NAMESPACE}id")
        for elements in custom_types.values()
        for element in elements
        if "sofa" not in element.attrib
    }
    for name, elements in custom_types.items():
        is_annotation = any("sofa" in element.attrib for element in elements)
        uima_type = type_system.create_type(name, _ANNOTATION if is_annotation else _TOP)
        values_by_feature = defaultdict(list)
        for element in elements:
            for feature, value in element.items():
                if not feature.startswith("{") and not (is_annotation and feature in _INHERITED_FEATURES):
                    values_by_feature[feature].append(value)
        array_features = {child.tag for element in elements for child in element}
        for feature in array_features:
            type_system.create_feature(uima_type, feature, "uima.cas.StringArray")
        for feature, values in values_by_feature.items():
            if feature not in array_features:
                type_system.create_feature(uima_type, feature, _infer_range_type(feature, values, structure_ids))
    return type_system


def _get_type_name(element: Element) -> str:
    """Return the type of `element`, such as `custom.Span` for `{http:///custom.ecore}Span`."""
    namespace, _, short_name = element.tag.rpartition("}")
    package = namespace.removeprefix("{http:///").removesuffix(".ecore").replace("/", ".")
    return short_name if package in ("", "uima.noNamespace") else f"{package}.{short_name}"


def _infer_range_type(feature: str, values: list[str], structure_ids: set[str | None]) -> str:
    ids = [item for value in values for item in value.split()]
    if feature in _REFERENCE_FEATURES and all(value.isdecimal() for value in values):
        return _TOP
    return "uima.cas.FSArray" if ids and structure_ids.issuperset(ids) else _STRING
