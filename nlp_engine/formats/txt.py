"""Reads one note from each file: plain text, or a letter in DOCX, PDF, RTF or HTML."""

from collections.abc import Iterator

from nlp_engine.formats.core.note_builder import NoteBuilder
from nlp_engine.formats.core.note_names import NoteNames
from nlp_engine.formats.core.read_context import Entry, ReadContext
from nlp_engine.formats.detection import detect_markup
from nlp_engine.formats.letters import FORMATS_BY_SUFFIX, extract_text
from nlp_engine.io.files import File


def read(context: ReadContext) -> Iterator[Entry]:
    files = context.select_files(*FORMATS_BY_SUFFIX)
    names = NoteNames(files)

    def read_file(file: File) -> list[Entry]:
        format_name = context.format if len(context.files) == 1 else FORMATS_BY_SUFFIX[file.suffix]
        text = extract_text(file, format_name, context.report)
        if format_name == "txt" and len(files) > 1 and (markup := detect_markup(text)) != "txt":
            text = extract_text(file, markup, context.report)
        return [NoteBuilder(context, names.get_name(file), text, file.name, names.get_meta(file)).build(())]

    return context.read_files(files, read_file)
