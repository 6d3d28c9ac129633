"""Reads `.xmi` files, each with the nearest `TypeSystem.xml` or else with an inferred type system."""

import io
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from pathlib import PurePosixPath
from typing import Any

import cassis

from nlp_engine.formats.core import uima
from nlp_engine.formats.core.note_builder import NoteBuilder
from nlp_engine.formats.core.note_names import NoteNames
from nlp_engine.formats.core.raw_annotations import RawAttributes, RawRelation, RawSpan, parse_flag
from nlp_engine.formats.core.read_context import Entry, ReadContext
from nlp_engine.formats.core.sidecar import Sidecars
from nlp_engine.formats.core.xml_records import read_safe_xml
from nlp_engine.formats.xmi.type_inference import infer_type_system
from nlp_engine.io.files import File, InputError

TYPE_SYSTEM = "TypeSystem.xml"
ATTRIBUTE_PREFIX = "The attribute named: "  # in the description of a feature whose name had to be respelled
_METADATA_TYPE = "de.tudarmstadt.ukp.dkpro.core.api.metadata.type.DocumentMetaData"


def read(context: ReadContext) -> Iterator[Entry]:
    type_system_files = {
        file.directory: file for file in context.files if file.base_name.lower() == TYPE_SYSTEM.lower()
    }
    files = [file for file in context.select_files(".xmi", ".xml") if file not in type_system_files.values()]
    names, sidecars = NoteNames(files), Sidecars(context)

    @lru_cache(1)
    def parse_type_system(content: bytes) -> Any:
        return cassis.load_typesystem(io.BytesIO(content))

    @lru_cache(1)
    def load_type_system(file: File) -> Any:
        return _load_with_cassis(file, parse_type_system)[0]

    def load_cas(file: File, content: bytes) -> Any:
        directories = (file.directory, *map(str, PurePosixPath(file.directory).parents), "")
        nearest_file = next(filter(None, map(type_system_files.get, directories)), None)
        type_system = load_type_system(nearest_file) if nearest_file else infer_type_system(file)
        return cassis.load_cas_from_xmi(io.BytesIO(content), typesystem=type_system)

    def read_file(file: File) -> list[Entry]:
        cas, invalid_offsets = _load_with_cassis(file, partial(load_cas, file))
        if cas.sofa_string is None:
            raise InputError(file.name, "its _InitialView has no text")
        name, author = uima.identify_document(file, names.get_name(file), _get_title(cas))
        sidecar_record = sidecars.find_record(file.directory, file.stem)
        note = sidecars.create_note(sidecar_record, name, cas.sofa_string, file.name)
        if file.stem == uima.INITIAL_CAS and not sidecar_record:
            return [note.build(())]
        _add_annotations(note, cas, invalid_offsets)
        return [note.build(sidecar_record.done if sidecar_record else None, author=author)]

    return context.read_files(files, read_file)


def _load_with_cassis(file: File, load: Callable[[bytes], Any]) -> tuple[Any, set[int]]:
    """Return the result of `load` on the content of `file`, and the offsets that cassis could not convert."""
    content = read_safe_xml(file)
    with warnings.catch_warnings(record=True, action="always") as caught_warnings:
        try:
            loaded = load(content)
        except InputError:
            raise
        except Exception as error:  # cassis reports bad input with any kind of exception
            raise InputError(file.name, f"it is not valid UIMA XML, or does not fit {TYPE_SYSTEM} ({error})") from error
    matches = (
        re.search(r"Not mapping external offset \[(-?\d+)\]", str(warning.message)) for warning in caught_warnings or ()
    )
    return loaded, {int(offset[1]) for offset in matches if offset}


def _get_title(cas: Any) -> str:
    metadata = cas.select(_METADATA_TYPE) if cas.typesystem.contains_type(_METADATA_TYPE, True) else []
    return str(getattr(metadata[0], "documentTitle", None) or "") if metadata else ""


def _add_annotations(note: NoteBuilder, cas: Any, invalid_offsets: set[int]) -> None:
    """Add the spans and relations of `cas` to `note`, and reject spans with `invalid_offsets`."""
    skipped_counts: Counter[str] = Counter()
    for item in sorted(cas.select_all_fs(), key=lambda item: item.xmiID):
        uima_type = item.type
        if uima.STRUCTURE_TYPE.match(uima_type.name):
            continue
        features = {feature.name: feature for feature in uima_type.all_features}
        if uima.GRAMMAR_TYPE.match(uima_type.name) or "begin" not in features:
            skipped_counts[uima_type.short_name] += "target" not in features
            continue
        label, attributes = _get_label_and_attributes(item, features)
        if "Governor" in features and "Dependent" in features:
            head, tail = (getattr(end, "xmiID", "nothing") for end in (item.Governor, item.Dependent))
            note.relations.append(RawRelation(id=item.xmiID, head=head, tail=tail, label=label, attributes=attributes))
            continue
        span = RawSpan(id=item.xmiID, start=item.begin, end=item.end, label=label, attributes=attributes)
        if not all(isinstance(end, int) for end in (item.begin, item.end)) or invalid_offsets & {item.begin, item.end}:
            note.reject(span, "its offsets are missing, lie outside the note, or cut an emoji in half")
            continue
        note.spans.append(span)
        _add_slots(note, item, features)
    for name, count in skipped_counts.items():
        note.report.add_remark(uima.GRAMMAR_REMARK, note.location, name, count)


def _get_label_and_attributes(item: Any, features: dict[str, Any]) -> tuple[str, RawAttributes]:
    values = {name: item[name] for name in features if name not in ("begin", "end")}
    scalars: RawAttributes = {
        name: value for name, value in values.items() if isinstance(value, str | bool | int | float)
    }
    label = uima.pop_label(item.type.name, scalars)
    attributes: RawAttributes = {}
    for name, value in scalars.items():
        description = features[name].description or ""
        title = description.removeprefix(ATTRIBUTE_PREFIX) if description.startswith(ATTRIBUTE_PREFIX) else name
        attributes[title] = parse_flag(value) if isinstance(value, str) else value
    return label, attributes


def _add_slots(note: NoteBuilder, item: Any, features: dict[str, Any]) -> None:
    """Add a relation for each link in the slot features of the span `item`."""
    for name in features:
        for link in getattr(item[name], "elements", None) or ():
            if (target := getattr(link, "target", None)) is not None:
                label = str(getattr(link, "role", None) or name)
                note.relations.append(
                    RawRelation(head=item.xmiID, tail=getattr(target, "xmiID", "nothing"), label=label)
                )
            else:
                note.report.add_remark("Lists of features passed over", note.location, name)
