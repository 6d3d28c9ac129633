"""Converts the flat records of Label Studio's CSV and JSON-MIN exports to full tasks."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from nlp_engine.formats.core import field_names
from nlp_engine.formats.core.json_annotations import decode_cell
from nlp_engine.formats.core.label_values import ALL_SPELLINGS, has_label_name
from nlp_engine.io.tables import Row

_BOOKKEEPING_KEYS = ("id", "annotation_id", "annotator", "created_at", "updated_at", "lead_time", "agreement")
_CHOICE = re.compile(r"[^\W\d][^.\n]{0,39}")
_RESULT_TYPES = ("labels", "choices", "taxonomy", "rating", "number", "datetime", "text")


def decode_row(row: Row) -> dict[str, Any]:
    """Return the non-empty cells of `row`, with lists and objects decoded from JSON."""
    text_column = field_names.find_key(row.cells, field_names.TEXT)
    return {column: cell if column == text_column else decode_cell(cell) for column, cell in row.cells.items() if cell}


def find_choice_keys(records: Iterable[dict[str, Any]]) -> set[str]:
    """Return the keys whose plain strings in the sampled `records` are single choices and not task data.

    The export does not distinguish the two. A key counts if it has a label's name or values, or has a list of choices
    in any record. If annotated records would otherwise have no results, every key with short values counts.
    """
    values_by_key = defaultdict(list)
    for record in records:
        if _is_annotated(record):
            for key, value in record.items():
                if key not in _BOOKKEEPING_KEYS and not field_names.find_key([key], field_names.TEXT):
                    values_by_key[key].append(value)
    choice_keys, short_keys, has_results = set(), set(), False
    for key, values in values_by_key.items():
        strings = [value for value in values if isinstance(value, str)]
        has_key_results = any(_build_results(key, value) for value in values)
        has_answers = all(value.lower() in ALL_SPELLINGS and not value.isdecimal() for value in strings)
        has_results |= has_key_results
        if strings and (has_key_results or has_answers or has_label_name(key)):
            choice_keys.add(key)
        elif strings and not key.lower().endswith("id") and all(_CHOICE.fullmatch(value) for value in strings):
            short_keys.add(key)
    return choice_keys if choice_keys or has_results else short_keys


def _is_annotated(record: dict[str, Any]) -> bool:
    return record.get("annotation_id") not in (None, "")


def convert_flat_task(record: dict[str, Any], choice_keys: Collection[str]) -> dict[str, Any]:
    """Return the task for `record`, in which the task's data and the results of each control share one namespace."""
    is_annotated = _is_annotated(record)
    data, results = {}, []
    for key, value in record.items():
        if key in _BOOKKEEPING_KEYS:
            continue
        is_choice = is_annotated and key in choice_keys and isinstance(value, str)
        if control_results := _build_results(key, {"choices": [value]} if is_choice else value):
            results += control_results
        else:
            data[key] = value
    annotation = {"result": results, "completed_by": record.get("annotator")}
    if "lead_time" in record or is_annotated:
        lead_time = str(record.get("lead_time"))
        annotation["lead_time"] = float(lead_time) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", lead_time) else None
    return {"id": record.get("id"), "data": data, "annotations": [annotation] if results or is_annotated else []}


def _build_results(name: str, value: Any) -> list[dict[str, Any]]:
    """Return the results of the control `name`, or nothing if `value` is task data."""
    items = value if isinstance(value, list) else [value]
    results = []
    for item in items:
        result_type = next((key for key in _RESULT_TYPES if key in item), None) if isinstance(item, dict) else None
        if result_type is None:
            return []
        region_id = f"{item['start']}-{item.get('end')}" if "start" in item else None
        results.append(
            {"id": region_id, "from_name": name, "type": result_type.replace("text", "textarea"), "value": item}
        )
    return results
