"""Reads and writes i2b2 2008: records and judgments in separate XML files, joined by ID.

A missing judgment is unknown.
"""

from collections.abc import Iterator
from itertools import chain
from xml.sax.saxutils import quoteattr

from msgspec.structs import replace

from nlp_engine.formats.core import sidecar
from nlp_engine.formats.core.read_context import Entry, ReadContext
from nlp_engine.formats.core.write_context import WriteContext
from nlp_engine.formats.core.xml_records import DECLARATION, escape_text, iter_elements, replace_control_characters
from nlp_engine.io.files import File
from nlp_engine.io.report import quote_value
from nlp_engine.io.spool import KeyedSpool

_SOURCES = ("intuitive", "textual")
_VALUES = ("Y", "N", "Q", "U")
_Judgment = tuple[str, str, str]  # label, value, location


def read(context: ReadContext) -> Iterator[Entry]:
    sidecars = sidecar.Sidecars(context)
    judgments, records = KeyedSpool(tuple[str, str, str]), KeyedSpool(tuple[str, str])
    for file in context.select_files(".xml"):
        with context.catch_errors(file.name, "Files not read in full"):
            _spool_file(context, file, records, judgments)

    def build_entry(key: str, text: str, location: str, note_judgments: list[_Judgment]) -> Entry:
        sidecar_record = sidecars.find_record(location.rpartition("/")[0], key)
        note = sidecars.create_note(sidecar_record, key, text, location)
        for label, value, judgment_location in note_judgments:
            note.set_label(label, value, f"{judgment_location}, note {key}")
        return note.build(
            ("labels",) if note.labels and (not sidecar_record or "labels" in sidecar_record.done) else ()
        )

    for key, versions in records:
        note_judgments = judgments.pop(key)
        for text, location in versions:
            with context.catch_errors(location):
                yield build_entry(key, text, location, note_judgments)
    for key, note_judgments in judgments:
        with context.catch_errors(location := note_judgments[0][2]):
            yield build_entry(key, context.get_known_text(key, location), location, note_judgments)


def _spool_file(
    context: ReadContext, file: File, records: KeyedSpool[tuple[str, str]], judgments: KeyedSpool[_Judgment]
) -> None:
    """Add each `doc` element of `file` to `records` or to `judgments`."""
    for element, ancestors in iter_elements(file, "doc"):
        key, value = element.get("id", "").strip(), element.get("judgment", "").strip().upper()
        inherited = {name: item.strip() for parent in ancestors for name, item in parent.attrib.items()}
        if (text := element.find("text")) is not None:
            records.add(key, ("".join(text.itertext()), file.name))
        elif value in _VALUES and inherited.get("name") and inherited.get("source", "").lower() in _SOURCES:
            judgments.add(key, (f"{inherited['name']}.{inherited['source'].lower()}", value, file.name))
        else:
            cause = f"it has no text, and {quote_value(value)} is not a textual or intuitive Y, N, Q or U for a disease"
            context.report.add_loss("Records not read", f"{file.name}, doc {key}", cause)


def write(context: WriteContext) -> None:
    judgments = KeyedSpool(str)
    with context.open_directory() as directory, sidecar.write_sidecar(directory, context.schema) as sidecar_records:
        with directory.create("records.xml") as file:
            file.write(f"{DECLARATION}<root>\n<docs>\n".encode())
            for document in context.iter_documents(*sidecar.PARTS):
                key, location = (
                    directory.reserve_stem(replace_control_characters(document.name)),
                    f"note {document.name}",
                )
                text = escape_text(replace_control_characters(document.text, context.report, location))
                file.write(f"<doc id={quoteattr(key)}>\n<text>{text}</text>\n</doc>\n".encode())
                other_labels = {name: value for name, value in document.labels.items() if not _is_judgment(name, value)}
                for name in document.labels.keys() - other_labels:
                    judgments.add(name, f'<doc id={quoteattr(key)} judgment="{document.labels[name]}"/>\n')
                context.report.add_remark(
                    f"Kept only in {sidecar.NAME}: other document labels", location, count=len(other_labels)
                )
                sidecar_records.add(sidecar.SidecarRecord.from_document(key, replace(document, labels=other_labels)))
            file.write(b"</docs>\n</root>\n")
        with directory.create("judgments.xml") as file:
            lines = chain(
                [f"{DECLARATION}<diseaseset>\n"],
                *(_iter_disease_lines(judgments, source) for source in _SOURCES),
                ["</diseaseset>\n"],
            )
            file.writelines(line.encode() for line in lines)


def _is_judgment(label: str, value: str) -> bool:
    """Return whether the document label `label` with `value` can be written as a judgment."""
    disease, _, source = label.rpartition(".")
    return (
        source in _SOURCES
        and value in _VALUES
        and bool(disease)
        and disease == replace_control_characters(disease).strip()
    )


def _iter_disease_lines(judgments: KeyedSpool[str], source: str) -> Iterator[str]:
    yield f'<diseases source="{source}">\n'
    for label, lines in judgments:
        if label.endswith(f".{source}"):
            yield from (f"<disease name={quoteattr(label.rpartition('.')[0])}>\n", *lines, "</disease>\n")
    yield "</diseases>\n"
