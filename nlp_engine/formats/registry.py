"""Lists the formats by name.

Each has a module with `read(context)`, `write(context)` or both, imported on first use.
"""

from importlib import import_module
from types import ModuleType

from nlp_engine.document import FrozenStruct
from nlp_engine.errors import UserError


class Format(FrozenStruct, frozen=True):
    name: str
    title: str
    module: str
    reads: bool = True
    suffix: str = ""  # of what it writes: "/" for a directory, empty if it does not write
    keeps: str = ""  # what an export holds

    def load(self) -> ModuleType:
        return import_module(f"nlp_engine.formats.{self.module}")


_MENTIONS = "A row per mention, with context. With no span labels in the project, a row per note."
_NOTES = "A row per note, with a column per document label."
_COMMON = "Spans, attributes, relations, document labels."
_BIOC = "Spans with gaps, attributes, concept links, relations, document labels."
_CONFIG = "No notes: the labelling set-up that Label Studio needs to show them."
_CONLL = "Tokens, and spans that do not overlap."
_TOKENS = "Done notes as tokens with BIO tags, in one file per note set."
_SPACY = "Done notes with their spans and document labels, in one file per note set."
_I2B2 = "Spans, assertions, relations. Spaces are put in where a span ends inside a word."

FORMATS = {
    format_.name: format_
    for format_ in (
        Format("jsonl", "JSON Lines", "native", suffix=".jsonl", keeps="Everything."),
        Format("brat", "brat", "brat", suffix="/", keeps="Everything."),
        Format("txt", "Plain text", "txt"),
        Format("docx", "DOCX", "txt"),
        Format("pdf", "PDF", "txt"),
        Format("rtf", "RTF", "txt"),
        Format("html", "HTML", "txt"),
        Format("csv", "CSV", "spreadsheet", suffix=".csv", keeps=_MENTIONS),
        Format("xlsx", "Excel", "spreadsheet", suffix=".xlsx", keeps=_MENTIONS),
        Format("notes-csv", "CSV of notes", "spreadsheet", reads=False, suffix=".csv", keeps=_NOTES),
        Format("notes-xlsx", "Excel of notes", "spreadsheet", reads=False, suffix=".xlsx", keeps=_NOTES),
        Format("label-studio", "Label Studio", "label_studio", suffix=".json", keeps=_COMMON),
        Format("label-studio-config", "Label Studio set-up", "label_studio", reads=False, suffix=".xml", keeps=_CONFIG),
        Format("doccano", "doccano", "doccano", suffix=".jsonl", keeps="Spans, relations, document labels."),
        Format("prodigy", "Prodigy", "prodigy", suffix=".jsonl", keeps=_COMMON),
        Format("xmi", "UIMA XMI (INCEpTION)", "xmi", suffix="/", keeps=_COMMON),
        Format("webanno-tsv", "WebAnno TSV", "webanno"),
        Format("anafora", "Anafora", "anafora"),
        Format("bioc-xml", "BioC XML", "bioc", suffix=".xml", keeps=_BIOC),
        Format("bioc-json", "BioC JSON", "bioc", suffix=".json", keeps=_BIOC),
        Format("pubtator", "PubTator", "pubtator", suffix=".txt", keeps="Spans, concept links; no line ends."),
        Format("conll", "CoNLL (BIO)", "conll", suffix=".conll", keeps=_CONLL),
        Format("conll-bioes", "CoNLL (BIOES)", "conll", suffix=".conll", keeps=_CONLL),
        Format("huggingface", "Hugging Face tokens", "training_data", reads=False, suffix="/", keeps=_TOKENS),
        Format("spacy", "spaCy training JSON", "training_data", reads=False, suffix="/", keeps=_SPACY),
        Format("i2b2-xml", "i2b2 2012 or 2014", "i2b2_xml"),
        Format("i2b2-2010", "i2b2 2010", "i2b2_2010", suffix="/", keeps=_I2B2),
        Format("i2b2-2008", "i2b2 2008", "i2b2_2008", suffix="/", keeps="Records and judgments."),
        Format("omop", "OMOP", "omop", suffix=".csv", keeps="NOTE_NLP: a row per mention."),
        Format("medcattrainer", "MedCATtrainer", "medcattrainer"),
        Format("ehost", "eHOST or Knowtator", "ehost"),
        Format("fhir", "FHIR DocumentReference", "fhir"),
    )
}  # fmt: skip
READABLE = {name: format_ for name, format_ in FORMATS.items() if format_.reads}
_READ_ALIASES = {
    **dict.fromkeys(("json", "huggingface", "spacy", "pubannotation"), "jsonl"),
    **dict.fromkeys(("i2b2-2012", "i2b2-2014"), "i2b2-xml"),
    "tsv": "csv",
}
WRITABLE = {name: format_ for name, format_ in FORMATS.items() if format_.suffix}


def get_format(name: str, formats: dict[str, Format]) -> Format:
    """Return the format `name` among `formats`, or raise a `UserError` that lists them."""
    if (format_ := formats.get(_get_canonical_name(name, formats))) is None:
        verb = "read" if formats is READABLE else "written"
        raise UserError(f"{name!r} is not a format that can be {verb}. Choose one of: {', '.join(formats)}.")
    return format_


def _get_canonical_name(name: str, formats: dict[str, Format]) -> str:
    """Return `name` in lower case, or for reading the format that covers the variant `name`."""
    name = name.strip().lower()
    return _READ_ALIASES.get(name, name) if formats is READABLE else name
