"""Detects an import's format from the names and first characters of its files."""

import csv
import json
import re
from collections import Counter
from itertools import islice
from typing import Any

from nlp_engine.errors import UserError
from nlp_engine.formats.core import field_names, json_records, sidecar
from nlp_engine.formats.core.label_values import ALL_SPELLINGS
from nlp_engine.formats.core.token_layout import infer_token_layout
from nlp_engine.formats.letters import FORMATS_BY_SUFFIX
from nlp_engine.formats.registry import READABLE
from nlp_engine.io.files import File

_MAX_FILES_PER_SUFFIX = 20
_MAX_JSON_RECORDS = 20
_CONLL_SAMPLE_CHARACTERS = 4000
_FORMATS_BY_ENDING = (
    ((".ann", ".a1", ".a2"), "brat"),
    ((".con", ".ast", ".rel"), "i2b2-2010"),
    ((".knowtator.xml",), "ehost"),
    ((".xmi",), "xmi"),
    ((".completed.xml", ".inprogress.xml"), "anafora"),
)
_JSON_SIGNATURES = (
    (r'"format_version"\s*:', "jsonl"),
    (r'\A\s*\[?\s*\{\s*"data"\s*:\s*\{', "label-studio"),
    (r'"resourceType"\s*:|"attachment"\s*:\s*\{', "fhir"),
    (r'"projects"\s*:\s*\[', "medcattrainer"),
    (r'"passages"\s*:\s*\[|"documents"\s*:\s*\[\s*\]', "bioc-json"),
    (r'"data"\s*:\s*\{|"from_name"\s*:|"completed_by"\s*:|"annotation_id"\s*:', "label-studio"),
    (r'"_input_hash"\s*:|"token_start"\s*:|"answer"\s*:\s*"(accept|reject|ignore)"', "prodigy"),
)
_DOCCANO_SIGNATURE = r'"start_offset"\s*:|"labels?"\s*:\s*\[|"Comments"\s*:|"cats"\s*:\s*\['
_FOREIGN_KEYS = {"label", "entities", "data", "resourceType", "answer", "_input_hash", "documents", "projects"}
_XML_SIGNATURES = (
    (r"<collection[\s>]", "bioc-xml"),
    (r"<xmi:XMI|www\.omg\.org/XMI", "xmi"),
    (r"<diseases\s|<doc\s+id=", "i2b2-2008"),
    (r"<annotations\s+textSource", "ehost"),
    (r"<TEXT[\s>]", "i2b2-xml"),
    (r"(?s)<data[\s>].*<annotations[\s/>]", "anafora"),
)
_CONTENT_SIGNATURES = (
    (re.compile(r"\s*[^\s|]+\|t\|"), "pubtator"),
    (re.compile(r"\s*#FORMAT=WebAnno"), "webanno-tsv"),
    (re.compile(r"%PDF-"), "pdf"),
    (re.compile(r"\s*\{\\rtf"), "rtf"),
    (re.compile(r"\s*<(!doctype html|html)", re.IGNORECASE), "html"),
)
_TABLE_SIGNATURES = (
    (r"(?i)\b(note_nlp_id|note_type_concept_id|lexical_variant)\b", "omop"),
    (r"\A(?=.*\bannotation_id\b)(?=.*\bannotator\b)(?=.*\b(lead_time|created_at)\b)", "label-studio"),
)
_ANNOTATION_SIGNATURE = re.compile(
    r"""(?m)\b(start|begin|offset|start_offset)["']?\s*[=:]\s*["']?\d|<span>\d+,\d|^T\d+\t\S+ \d|[\s|][BI]-\w+\r?$"""
)
_NOTE_FORMATS = frozenset(FORMATS_BY_SUFFIX.values())  # one note per file, without annotations
_OTHER_TEXT_FORMATS = {"pubtator", "conll", "webanno-tsv", "i2b2-xml", "anafora"}
_CONLL_SUFFIXES = (".conll", ".bio", ".iob", ".iob2", ".bioes")


def detect_format(files: list[File]) -> str:
    """Return the name of the format of `files`. Raise `UserError` if none fits."""
    names = [file.name.lower() for file in files]
    for endings, format_name in _FORMATS_BY_ENDING:
        if any(name.endswith(endings) for name in names):
            return format_name
    suffix_counts: Counter[str] = Counter()
    votes: Counter[str] = Counter()
    is_alone = len(files) == 1
    for file in files:
        suffix_counts[file.suffix] += 1
        if suffix_counts[file.suffix] <= _MAX_FILES_PER_SUFFIX and (is_alone or file.base_name != sidecar.NAME):
            votes[_detect_file_format(file, is_alone=is_alone)] += 1
    del votes[""]
    if "omop" in votes:
        return "omop"
    note_votes = Counter({name: votes.pop(name) for name in list(votes) if name in _NOTE_FORMATS})
    is_mostly_notes = sum(suffix_counts[suffix] for suffix in FORMATS_BY_SUFFIX) > len(files) / 2
    has_only_text_tables = votes.total() > note_votes.total() and suffix_counts[".txt"] == len(files)
    if note_votes and (
        not votes or (is_mostly_notes and not has_only_text_tables and not votes.keys() & _OTHER_TEXT_FORMATS)
    ):
        # Among this program's exports, only i2b2 2010 can consist of texts alone.
        return "i2b2-2010" if any(file.base_name == sidecar.NAME for file in files) else note_votes.most_common(1)[0][0]
    if votes:
        return votes.most_common(1)[0][0]
    if files[0].suffix == ".doc":
        raise UserError(f"{files[0].name} has Word's old .doc format. Save it as DOCX, then import it again.")
    raise UserError(f"The format of {files[0].name} is not recognised. The formats are: {', '.join(READABLE)}.")


def detect_markup(text: str) -> str:
    """Return "rtf" or "html" if `text`, which came from a `.txt` file, is a letter in that format, or else "txt"."""
    signatures = ((signature, name) for signature, name in _CONTENT_SIGNATURES if name in ("rtf", "html"))
    return next((name for signature, name in signatures if signature.match(text)), "txt")


def may_hold_annotations(file: File) -> bool:
    """Return whether the start of `file` has offsets or tags. Documentation and letters never count."""
    is_prose = file.suffix in (".md", ".pdf", ".docx") or file.stem.lower().startswith(("readme", "licen"))
    return not is_prose and _ANNOTATION_SIGNATURE.search(file.read_head(1 << 14)) is not None


def has_table_header(head: str) -> bool:
    """Return whether `head`, the start of a `.txt` file, is a table of notes or of their labels."""
    for separator in "\t,;|":
        if separator not in head:
            continue
        try:
            rows = [
                row
                for row in islice(csv.reader(head.splitlines(keepends=True), delimiter=separator), 40)
                if "".join(row).strip()
            ]
        except csv.Error:
            continue
        for index, header in enumerate(rows[:5]):
            body = rows[index + 1 : -1] or rows[index + 1 :]  # the last row may be truncated
            if body and len(header) > 1 and _is_table(header, body, is_tabbed=separator == "\t"):
                return True
    return False


def _is_table(header: list[str], body: list[list[str]], *, is_tabbed: bool) -> bool:
    if any(len(cell) > 60 for cell in header) or sum(len(row) == len(header) for row in body) < 0.8 * len(body):
        return False
    if any(cell.rstrip().endswith(":") for cell in header):  # a form, such as "Report:<tab>Chest X-ray"
        return False
    has_name = field_names.find_key(header, field_names.NAME) is not None
    has_text = field_names.find_key(header, field_names.TEXT) is not None
    has_labels = all(row[-1].strip().lower() in ALL_SPELLINGS for row in body)
    has_explicit_text = is_tabbed and field_names.find_key(header, field_names.TEXT[:4]) is not None
    has_offsets = all(field_names.find_key(header, names) for names in (field_names.START, field_names.END))
    return has_explicit_text or has_name + has_text + (has_labels or has_offsets) > 1


def _detect_file_format(file: File, *, is_alone: bool) -> str:
    """Return the format of `file`, or an empty string. `is_alone` says that it is the import's only file."""
    if file.suffix in (".xlsx", ".xlsm", ".xls"):
        return "xlsx"
    if file.suffix in (".docx", ".pdf"):
        return FORMATS_BY_SUFFIX[file.suffix]
    head = file.read_head()
    if file.suffix in json_records.SUFFIXES or (is_alone and re.match(r'\s*(\[\s*)?\{\s*"', head)):
        return _detect_json_format(head)
    if file.suffix == ".xml":
        return next((name for signature, name in _XML_SIGNATURES if re.search(signature, head)), "")
    if format_name := next((name for signature, name in _CONTENT_SIGNATURES if signature.match(head)), ""):
        return format_name
    if file.suffix in FORMATS_BY_SUFFIX and file.suffix != ".txt":
        return FORMATS_BY_SUFFIX[file.suffix]
    if file.suffix in _CONLL_SUFFIXES or _is_conll(head):
        return "conll"
    if file.suffix in (".csv", ".tsv", ".tab") or (file.suffix == ".txt" and has_table_header(head)):
        return next((name for signature, name in _TABLE_SIGNATURES if re.search(signature, head[:2000])), "csv")
    return "txt" if file.suffix == ".txt" else ""


def _is_conll(head: str) -> bool:
    sample = head[:_CONLL_SAMPLE_CHARACTERS].rpartition("\n")[0] if len(head) > _CONLL_SAMPLE_CHARACTERS else head
    has_several_tokens = len(sample.strip().splitlines()) > 1 or sample.count("|") > 1
    return has_several_tokens and infer_token_layout(sample).tagged_fraction > 0.9


def _detect_json_format(head: str) -> str:
    records = _decode_first_records(head)
    if records and _is_native_record(records[0]):
        return "jsonl"
    if format_name := next((name for signature, name in _JSON_SIGNATURES if re.search(signature, head)), ""):
        return format_name
    if records:
        return "doccano" if any(map(_is_doccano_record, records)) else "jsonl"
    is_other_layout = re.search(r'"(paragraphs|tokens|words|classes)"\s*:\s*\[', head)
    return "doccano" if re.search(_DOCCANO_SIGNATURE, head) and not is_other_layout else "jsonl"


def _decode_first_records(head: str) -> list[dict[str, Any]]:
    """Return the whole JSON objects at the start of `head`, whether they are lines or the items of an array."""
    records: list[dict[str, Any]] = []
    decoder, separator, offset = json.JSONDecoder(), re.compile(r"[\s,\[]*"), 0
    while len(records) < _MAX_JSON_RECORDS and (match := separator.match(head, offset)):
        try:
            record, offset = decoder.raw_decode(head, match.end())
        except ValueError, RecursionError:
            break
        if not isinstance(record, dict):
            break
        records.append(record)
    return records


def _is_native_record(record: dict[str, Any]) -> bool:
    """Return whether `record` has a name and no other tool's keys, whatever its metadata holds."""
    return "name" in record and not record.keys() & _FOREIGN_KEYS and not isinstance(record.get("labels"), list)


def _is_doccano_record(record: dict[str, Any]) -> bool:
    if not isinstance(record.get("text", record.get("data")), str) or record.keys() & {"tokens", "words", "spans"}:
        return False
    if record.keys() & {"Comments", "annotation_approver"}:
        return True
    if any(isinstance(record.get(key), list) for key in ("label", "labels", "cats")):
        return True
    lists = (record.get(key) for key in ("entities", "annotations"))
    items = [item for items in lists if isinstance(items, list) for item in items]
    has_round_trip_data = "clinreview" in record
    return has_round_trip_data or any(isinstance(item, dict) and "start_offset" in item for item in items)
