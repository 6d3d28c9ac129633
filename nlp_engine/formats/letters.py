"""Extracts the text of letters in DOCX, PDF, RTF and HTML. Each library is imported on first use."""

import io
import logging
from collections.abc import Iterator
from typing import Any

from nlp_engine.io.files import BYTE_ORDER_MARK, File, InputError
from nlp_engine.io.limits import MAX_NOTE_CHARACTERS
from nlp_engine.io.report import Report
from nlp_engine.io.source import validate_zip_size

FORMATS_BY_SUFFIX = {
    ".txt": "txt",
    ".docx": "docx",
    ".pdf": "pdf",
    ".rtf": "rtf",
    ".html": "html",
    ".htm": "html",
    ".xhtml": "html",
}
_WORD_PARAGRAPHS = ".//w:p[not(ancestor::*[local-name()='Fallback'])]"  # a fallback repeats a text box
_WORD_PART_ORDER = ("header", "document", "footnotes", "endnotes", "footer")
_WORD_NAMESPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def extract_text(file: File, format_name: str, report: Report) -> str:
    """Return the text of `file`, which has the format `format_name`. Raise `InputError` if it has no text."""
    if format_name == "txt":
        text = file.read_text()
    else:
        extract = {"docx": _extract_docx, "pdf": _extract_pdf, "rtf": _extract_rtf, "html": _extract_html}[format_name]
        try:
            text = extract(file, report).strip("\n").rstrip()
        except InputError:
            raise
        except Exception as error:  # these libraries report bad input with any kind of exception
            cause = f"it is not a valid {format_name.upper()} file, or it is damaged or locked ({type(error).__name__})"
            raise InputError(file.name, cause) from error
    if not text.strip():
        raise InputError(file.name, "it is empty")
    return text


def _extract_docx(file: File, report: Report) -> str:
    """Return the headers, body, footnotes and footers, with tracked changes accepted."""
    import docx
    from docx.oxml import parse_xml

    content = file.read_bytes()
    validate_zip_size(file, io.BytesIO(content), is_read_whole=True)
    parts = list(docx.Document(io.BytesIO(content)).part.package.iter_parts())
    texts = []
    for role in _WORD_PART_ORDER:
        for part in parts:
            if f"wordprocessingml.{role}" in part.content_type and "glossary" not in part.content_type:
                root = part.element if hasattr(part, "element") else parse_xml(part.blob)
                texts.append("".join(_iter_word_paragraphs(root)).strip("\n"))
    return "\n".join(dict.fromkeys(filter(str.strip, texts)))


def _iter_word_paragraphs(root: Any) -> Iterator[str]:
    """Yield each paragraph under `root` with its terminator: a tab between table cells, and otherwise a line feed."""
    from docx.oxml.ns import qn
    from lxml import etree

    for paragraph in etree.XPath(_WORD_PARAGRAPHS, namespaces={"w": _WORD_NAMESPACE})(root):
        # `paragraph.text` would omit tracked insertions and content controls.
        containers = (qn("w:p"), qn("w:moveFrom"), qn("w:del"))
        text = "".join(
            run.text for run in paragraph.iter(qn("w:r")) if next(run.iterancestors(*containers)) is paragraph
        )
        parent = paragraph.getparent()
        ends_inner_cell = parent.tag == qn("w:tc") and paragraph.getnext() is None and parent.getnext() is not None
        yield text + ("\t" if ends_inner_cell else "\n")


def _extract_pdf(file: File, report: Report) -> str:
    """Return the text layer of each page, and report the pages that are only images."""
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # its warnings can quote the document
    reader = pypdf.PdfReader(io.BytesIO(file.read_bytes()))
    if reader.is_encrypted and not reader.decrypt(""):
        raise InputError(file.name, "it is protected by a password. Save a copy without one")
    page_texts, scanned_page_numbers, length = [], [], 0
    for page_number, page in enumerate(reader.pages, 1):
        text = page.extract_text().replace("\0", "")
        length += len(text)
        if length > MAX_NOTE_CHARACTERS:
            raise InputError(file.name, f"it has more than the limit of {MAX_NOTE_CHARACTERS} characters")
        if text.strip():
            page_texts.append(text.rstrip())
        elif len(page.images):
            scanned_page_numbers.append(page_number)
    if not page_texts:
        raise InputError(
            file.name, "it has no text layer, so it is probably a scan. Run OCR on it, then import it again"
        )
    for page_number in scanned_page_numbers:
        report.add_loss(
            "Scanned pages not read", f"{file.name} page {page_number}", "it has no text layer; run OCR on it"
        )
    return "\n\n".join(page_texts)


def _extract_rtf(file: File, report: Report) -> str:
    from striprtf.striprtf import rtf_to_text

    source = file.read_text().removeprefix(BYTE_ORDER_MARK)
    if not source.lstrip().startswith("{\\rtf"):
        raise InputError(file.name, "it is not a valid RTF file: it does not start with {\\rtf")
    return rtf_to_text(source, errors="replace")


def _extract_html(file: File, report: Report) -> str:
    from inscriptis import get_text
    from inscriptis.css_profiles import CSS_PROFILES
    from inscriptis.model.config import ParserConfig

    # The strict profile adds no indentation, and no spaces around inline elements.
    return get_text(file.read_text().removeprefix(BYTE_ORDER_MARK), ParserConfig(css=CSS_PROFILES["strict"]))
