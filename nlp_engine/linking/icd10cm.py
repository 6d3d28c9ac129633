"""Reads ICD-10-CM's tabular list as a terminology: every code, under the names that a note would use."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from nlp_engine.lexical.entries import Term
from nlp_engine.lexical.properties import ConceptProperty
from nlp_engine.linking.stems import list_stems

TITLE = "ICD-10-CM"
WORDINGS_PATH = Path(__file__).with_name("icd10cm_wordings.toml")
MAX_MODIFIER_VARIANTS = 8
# By convention, parentheses hold modifiers that do not affect the code, and brackets hold synonyms.
_MODIFIER = re.compile(r"\s*\(([^()]*)\)")
_SYNONYM = re.compile(r"\s*\[([^\[\]]*)\]")
# "Unspecified eye" leaves only the side open, so it is not among these.
_UNSPECIFIED = re.compile(
    r"(?i)(?:,| of) unspecified (?:site|body region|organism|type|cause|severity)|, unspecified$|, uncomplicated"
    r"|,? not (?:elsewhere classified|otherwise specified)|,? NOS\b|^unspecified "
    r"|, (?:site|part|organism) (?:not specified|unspecified)"
)
# In a title, "and" means "and/or".
_COORDINATION = re.compile(r"(\w+ )?((?:\w+, )*\w+,? and \w+)( NOS)?")
_SEPARATOR = re.compile(r",? and |, ")
# The notes of these chapters omit what the chapter implies, such as pregnancy.
_CONTEXTUAL_CHAPTERS = tuple("OPSTVWXYZ")
_CROSS_REFERENCE = re.compile(r"(.+) \(([A-Z]\d\w(?:\.\w+)?)\.?-?\)")
_INSTRUCTION = re.compile(r"(?i)\b(?:conditions? (?:in|listed|classif)|code|categor|classified (?:to|elsewhere)|any )")


def load_wordings() -> dict[str, str]:
    """Return the usual code of each everyday wording in `WORDINGS_PATH`."""
    table = tomllib.loads(WORDINGS_PATH.read_text("utf-8"))
    return {wording: code for code, wordings in table.items() for wording in wordings.split("; ")}


def read_terms(root: Element) -> Iterator[Term]:
    """Yield the tabular list's terms, and the everyday wordings, which displace other codes' equal synonyms."""
    codes_by_wording = load_wordings()
    codes_by_stems = {frozenset(list_stems(wording)): code for wording, code in codes_by_wording.items()}
    for term in _read_tabular_terms(root):
        if term.preferred or codes_by_stems.get(frozenset(list_stems(term.name)), term.concept) == term.concept:
            yield term
    yield from (Term(f"{wording} NOS", code, TITLE) for wording, code in codes_by_wording.items())


def _read_tabular_terms(root: Element) -> Iterator[Term]:
    """Yield each code's description and inclusion terms, and the terms that other codes' notes refer to it."""
    codes = set()
    for diagnosis in root.iter("diag"):
        code, description = _get_code(diagnosis), diagnosis.findtext("desc", "")
        if diagnosis.get("placeholder"):
            continue
        codes.add(code)
        notes = [note.text or "" for tag in ("inclusionTerm", "includes") for note in diagnosis.iterfind(f"{tag}/note")]
        texts = [description, *(note for note in notes if not _INSTRUCTION.search(note))]
        names = [description, *(name for text in texts for name in _list_variants(text))]
        if not (code.startswith("M") and "," in description):  # there, a comma introduces the sites
            names += _list_coordinated_names(description)
        for name in dict.fromkeys(names):
            yield Term(name, code, TITLE, name == description, group="disorder" if code < "V" else "")
    notes = [note.text or "" for tag in ("excludes1", "excludes2") for note in root.iterfind(f".//{tag}/note")]
    for match in filter(None, map(_CROSS_REFERENCE.fullmatch, dict.fromkeys(notes))):
        is_self_contained = match[1].endswith("NOS") or not match[2].startswith(_CONTEXTUAL_CHAPTERS)
        if match[2] in codes and is_self_contained and not _INSTRUCTION.search(match[1]):
            yield from (Term(name, match[2], TITLE) for name in _list_variants(match[1]))


def read_properties(root: Element, valid_codes: set[str]) -> Iterator[ConceptProperty]:
    """Yield the hierarchy below each block, and the seven-character codes. `valid_codes` are written without dots."""
    for section in root.iter("section"):
        block = section.get("id", "")
        if "-" in block:
            yield ConceptProperty(block, "name", section.findtext("desc", ""))
        for diagnosis in section.iterfind("diag"):
            yield from _read_subtree(diagnosis, block, {}, valid_codes)


def _read_subtree(
    diagnosis: Element, parent: str, extensions: dict[str, str], valid_codes: set[str]
) -> Iterator[ConceptProperty]:
    code, description = _get_code(diagnosis), diagnosis.findtext("desc", "")
    if code != parent:
        yield ConceptProperty(code, "parent", parent)
    own_extensions = {item.get("char", ""): item.text or "" for item in diagnosis.iterfind("sevenChrDef/extension")}
    extensions = own_extensions or extensions
    children = diagnosis.findall("diag")
    for child in children:
        yield from _read_subtree(child, code, extensions, valid_codes)
    for character, meaning in () if children else extensions.items():
        if (undotted := code.replace(".", "").ljust(6, "X") + character) in valid_codes:
            extended_code = f"{undotted[:3]}.{undotted[3:]}"
            yield ConceptProperty(extended_code, "parent", code)
            yield ConceptProperty(extended_code, "name", f"{description}, {meaning}")


def _get_code(diagnosis: Element) -> str:
    return diagnosis.findtext("name", "")


def _list_variants(text: str) -> Iterator[str]:
    """Yield `text` with no optional modifier and with each one, also without what it leaves unspecified."""
    text = _SYNONYM.sub("", " ".join(text.split()))
    modifiers = list(_MODIFIER.finditer(text))[:MAX_MODIFIER_VARIANTS]
    variants = [text, *(f"{text[: match.start()]} {match[1]}{text[match.end() :]}" for match in modifiers)]
    for variant in variants:
        name = _MODIFIER.sub("", variant).strip()
        yield name
        if (general_name := _UNSPECIFIED.sub("", name)) != name and len(general_name) > 2:
            yield f"{general_name} NOS"


def _list_coordinated_names(description: str) -> Iterator[str]:
    """Yield each alternative of a title such as `Syncope and collapse`."""
    for match in filter(None, map(_COORDINATION.fullmatch, _list_variants(description))):
        yield from (f"{match[1] or ''}{item}{match[3] or ''}" for item in _SEPARATOR.split(match[2]))
