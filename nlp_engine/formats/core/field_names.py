"""Lists the usual names of JSON keys and table columns, most preferred first."""

from collections.abc import Iterable
from functools import lru_cache

from nlp_engine.io.tables.reader import normalize_name

TEXT = (
    "text", "note_text", "report_text", "document_text", "transcription", "report", "note", "notes", "content", "body",
    "reports", "texts", "full_text", "raw_text", "doc_text", "clinical_note", "discharge_summary", "narrative",
    "letter", "document", "sentence", "abstract", "report_impression",
)  # fmt: skip
NAME = (
    "id", "note_id", "note_name", "doc_id", "document_id", "report_id", "row_id", "uid", "name", "filename", "file",
    "doc_key", "doc_name", "document_name", "text_id", "record_id", "pmid", "uuid", "guid",
)  # fmt: skip
DOCUMENT_LABEL = ("label", "labels", "class", "target", "gold_label", "sentiment", "choice")
SPANS = (
    "spans", "entities", "ents", "annotations", "denotations", "mentions", "entity_mentions", "named_entities", "ner",
    "concepts", "labels", "label", "tags", "annotation",
)  # fmt: skip
START = (
    "start", "begin", "start_offset", "begin_offset", "offset_start", "start_char", "char_start", "start_index",
    "start_idx", "start_pos", "start_position", "span_start", "offset", "off0",
)  # fmt: skip
END = (
    "end", "stop", "end_offset", "offset_end", "end_char", "char_end", "end_index", "end_idx", "end_pos",
    "end_position", "span_end", "off1",
)  # fmt: skip
SPAN_LABEL = (
    "label", "labels", "entity_type", "entity_label", "entity_group", "span_type", "type", "tag", "category", "class",
    "obj", "entity",
)  # fmt: skip
QUOTE = ("quote", "mention", "mention_text", "span_text", "entity_text", "covered_text", "surface", "word", "term")
TOKEN = ("tokens", "token", "words", "word", "form", "text")


def find_key(keys: Iterable[str], names: tuple[str, ...]) -> str | None:
    """Return the one of `keys` that is earliest in `names`, ignoring case and punctuation."""
    return _find_key(tuple(keys), names)


@lru_cache(1024)
def _find_key(keys: tuple[str, ...], names: tuple[str, ...]) -> str | None:
    keys_by_name = {normalize_name(key): key for key in reversed(keys)}
    return next((keys_by_name[name] for name in map(normalize_name, names) if name in keys_by_name), None)
