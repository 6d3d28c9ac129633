"""Streams XML elements. Entities are refused, and no DTD or URL is ever loaded."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

from nlp_engine.io.files import File, InputError
from nlp_engine.io.limits import MAX_NESTING_DEPTH, MAX_RECORD_BYTES, MB, NESTING_ERROR
from nlp_engine.io.report import Report

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_CONTROL_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"})


def iter_elements(file: File, *tags: str) -> Iterator[tuple[Element, list[Element]]]:
    """Yield each outermost element with one of `tags` and its ancestors, then remove it from the tree."""
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import iterparse

    with file.open() as stream:
        ancestors: list[Element] = []
        match_depth = record_start = 0
        try:
            for event, element in iterparse(stream, events=("start", "end")):
                if event == "start":
                    ancestors.append(element)
                    match_depth += element.tag in tags
                    if len(ancestors) > MAX_NESTING_DEPTH:
                        raise InputError(file.name, NESTING_ERROR)
                    continue
                ancestors.pop()
                if file.size > MAX_RECORD_BYTES and stream.tell() - record_start > MAX_RECORD_BYTES:
                    raise InputError(file.name, f"it has a record of more than {MAX_RECORD_BYTES // MB} MB")
                if element.tag in tags and (match_depth := match_depth - 1) == 0:
                    yield element, ancestors
                    record_start = stream.tell()
                    if ancestors:
                        ancestors[-1].remove(element)
        except DefusedXmlException as error:
            raise InputError(file.name, "it declares XML entities, which are never loaded") from error
        except ParseError as error:
            cause = f"it is not well-formed XML from here on ({str(error).partition(':')[0]})"
            raise InputError(f"{file.name} line {error.position[0]}", cause) from error
        except (LookupError, ValueError) as error:
            if isinstance(error, InputError):
                raise
            raise InputError(file.name, f"its encoding cannot be read ({error})") from error


def read_safe_xml(file: File) -> bytes:
    """Return the content of `file` after checking that it is safe to pass to another XML parser."""
    file.validate_size()
    for _ in iter_elements(file):
        pass
    return file.read_bytes()


def replace_control_characters(text: str, report: Report | None = None, location: str = "") -> str:
    """Replace the characters that XML cannot hold with spaces, which preserves offsets."""
    text, replaced_count = _CONTROL_CHARACTER.subn(" ", text)
    if report:
        report.add_loss("Control characters written as spaces", location, count=replaced_count)
    return text


def escape_text(text: str) -> str:
    return text.translate(_ESCAPES)
