"""Reads OBO ontologies as a stream, one stanza at a time."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from nlp_engine.lexical.entries import Term
from nlp_engine.lexical.properties import ConceptProperty

Stanza = dict[str, list[str]]
TYPES_OF_PREFIX = {"DOID": "T047", "MONDO": "T047", "HP": "T033", "SYMP": "T184", "CHEBI": "T109", "UBERON": "T023"}
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"\s*(\w*)')
_ESCAPE = re.compile(r"\\(.)")
_TRAILER = re.compile(r"\s+(?:!\s.*|\{.*=.*\})$")


def read_active_stanzas(lines: Iterable[str]) -> Iterator[Stanza]:
    """Yield the `[Term]` stanzas in `lines` that are not obsolete, as lists of values by tag."""
    return (stanza for stanza in _parse_stanzas(lines) if not _is_obsolete(stanza))


def _parse_stanzas(lines: Iterable[str]) -> Iterator[Stanza]:
    stanza: Stanza | None = None
    for line in lines:
        line = line.strip()
        if line.startswith("["):
            if stanza and stanza["id"] and stanza["name"]:
                yield stanza
            stanza = defaultdict(list) if line.lower() == "[term]" else None
        elif stanza is not None and line:
            tag, _, value = line.partition(":")
            stanza[tag].append(value.strip())
    if stanza and stanza["id"] and stanza["name"]:
        yield stanza


def list_stanza_names(stanza: Stanza) -> list[str]:
    """Return the name of `stanza`, then its exact synonyms. Other synonyms denote different concepts."""
    matches = filter(None, map(_QUOTED.match, stanza["synonym"]))
    synonyms = [match[1] for match in matches if match[2] == "EXACT"]
    return [_ESCAPE.sub(r"\1", name) for name in (strip_trailing_comment(stanza["name"][0]), *synonyms)]


def strip_trailing_comment(value: str) -> str:
    """Return the tag value `value` without its trailing comment or modifiers."""
    return _TRAILER.sub("", value) if "!" in value or "{" in value else value


def read_obo(lines: Iterable[str]) -> Iterator[Term]:
    """Yield a term for each name of each active stanza in `lines`."""
    for stanza in read_active_stanzas(lines):
        concept = strip_trailing_comment(stanza["id"][0])
        source = concept.partition(":")[0]
        types = (TYPES_OF_PREFIX[source],) if source in TYPES_OF_PREFIX else ()
        for index, name in enumerate(list_stanza_names(stanza)):
            yield Term(name, concept, source, index == 0, types)


def read_obo_properties(lines: Iterable[str]) -> Iterator[ConceptProperty]:
    """Yield the `is_a` hierarchy and the retired codes: obsolete terms, and the `alt_id` of merged ones."""
    for stanza in _parse_stanzas(lines):
        concept = strip_trailing_comment(stanza["id"][0])
        if _is_obsolete(stanza):
            yield ConceptProperty(concept, "retired")
            yield ConceptProperty(concept, "name", list_stanza_names(stanza)[0])
            yield from (
                ConceptProperty(concept, "replacement", strip_trailing_comment(value))
                for value in stanza["replaced_by"]
            )
            continue
        yield from (ConceptProperty(concept, "parent", strip_trailing_comment(value)) for value in stanza["is_a"])
        for merged_code in map(strip_trailing_comment, stanza["alt_id"]):
            yield ConceptProperty(merged_code, "retired")
            yield ConceptProperty(merged_code, "replacement", concept)


def _is_obsolete(stanza: Stanza) -> bool:
    return "true" in map(strip_trailing_comment, stanza["is_obsolete"])
