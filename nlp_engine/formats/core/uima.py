"""Interprets UIMA type names and INCEpTION's project layout, for both XMI and WebAnno TSV."""

import re

from nlp_engine.document import ASSERTION
from nlp_engine.formats.core.raw_annotations import RawAttributes
from nlp_engine.io.files import File

INITIAL_CAS = "INITIAL_CAS"  # the file stem of a document that nobody has annotated
STRUCTURE_TYPE = re.compile(
    r"uima\.|.*\.(segmentation|metadata|structure|textspan|structured|pdf|xml)\.|org\.apache\.ctakes\..*\.syntax\."
    r"|de\.tudarmstadt\.ukp\.clarin\.webanno\.api\.type\."
)
GRAMMAR_TYPE = re.compile(r".*\.dkpro\.core\.api\.(lexmorph|syntax)\.")
GRAMMAR_REMARK = "Grammar and other types passed over"
_GENERIC_TYPE = re.compile(r"span|entity|entities|named_?entity|ner|concept|relations?", re.IGNORECASE)
_MANIFEST = re.compile(r"exportedproject\d*\.json")
_ANNOTATION_PATH = re.compile(r"(?:^|/)(annotation|curation)/([^/]+\.\w+)/")


def pop_label(type_name: str, features: RawAttributes) -> str:
    """Remove and return the feature that labels an annotation, or else return the short form of `type_name`.

    That feature is `label` or `value`, or the only string feature of a type with a generic name.
    """
    short_name = type_name.rpartition(".")[2]
    string_features = [name for name, value in features.items() if value and isinstance(value, str)]
    candidates = [name for name in ("label", "Label", "value", "Value", short_name) if name in string_features]
    if not candidates and len(string_features) == 1 and _GENERIC_TYPE.fullmatch(short_name):
        candidates = [name for name in string_features if name not in (ASSERTION, "identifier")]
    return str(features.pop(candidates[0])) if candidates else short_name


def identify_document(file: File, default_name: str, title: str = "") -> tuple[str, str]:
    """Return the note name and the author of `file`, whose metadata has the document `title`, if any.

    INCEpTION stores a document in a directory named after its title, once for each annotator and once as curated.
    """
    if not title and (match := _ANNOTATION_PATH.search(file.name)):
        title = match[2]
    name = title.removesuffix(".txt") or default_name
    is_per_author = title and title in file.directory.split("/") and not title.startswith(file.stem)
    return name, file.stem if is_per_author and file.stem not in ("CURATION_USER", INITIAL_CAS) else ""


def remove_project_files(files: list[File]) -> list[File]:
    """Return `files` without an INCEpTION project's manifest, logs, settings and duplicate copies of its documents."""
    roots = {
        f"{file.directory}/".lstrip("/")
        for file in files
        if file.suffix == ".json" and _MANIFEST.fullmatch(file.base_name)
    }
    for root in roots:
        annotation_directories = (f"{root}annotation/", f"{root}curation/")
        titles = {
            file.name.removeprefix(root).split("/")[1] for file in files if file.name.startswith(annotation_directories)
        }
        files = [
            file
            for file in files
            if not file.name.startswith(root)
            or file.name.startswith(annotation_directories)
            or (file.directory == f"{root}source" and file.base_name not in titles)
        ]
    return files
