"""Reads brat notes by pairing each text with its annotation files and its sidecar record."""

from collections.abc import Iterator
from hashlib import sha256

import msgspec

from nlp_engine.document import Document
from nlp_engine.formats import native
from nlp_engine.formats.brat.conf import read_conf
from nlp_engine.formats.brat.lines import parse_ann
from nlp_engine.formats.core.note_names import NoteNames
from nlp_engine.formats.core.read_context import Entry, ReadContext
from nlp_engine.formats.core.sidecar import SidecarRecord, Sidecars
from nlp_engine.io.files import BYTE_ORDER_MARK, File


def read(context: ReadContext) -> Iterator[Entry]:
    context.declared = read_conf(context)
    sidecars = Sidecars(context)
    texts = {(file.directory, file.stem): file for file in context.files if file.suffix == ".txt"}
    anns = {(file.directory, file.stem): file for file in context.files if file.suffix == ".ann"}
    # The BioNLP shared tasks split a note's annotations into entities (.a1) and events (.a2).
    event_files = {
        (file.directory, file.stem): file
        for file in context.files
        if file.suffix == ".a2" and (file.directory, file.stem) not in anns
    }
    anns = event_files | {(file.directory, file.stem): file for file in context.files if file.suffix == ".a1"} | anns
    _pair_across_directories(texts, anns)
    files = list((anns | texts).values())
    names = NoteNames(files)

    def read_note(file: File) -> list[Entry]:
        ann, sidecar_record = anns.get((file.directory, file.stem)), sidecars.find_record(file.directory, file.stem)
        lines = ann.read_text().removeprefix(BYTE_ORDER_MARK) if ann else ""
        name = sidecar_record.name if sidecar_record else names.get_name(file)
        text = context.get_known_text(name, file.name) if file is ann else file.read_text()
        location = (ann or file).name
        if sidecar_record and sidecar_record.exact:
            if sidecar_record.fingerprint == compute_fingerprint(text, lines):
                return [_read_exact_layer(context, sidecar_record, text, location)]
            cause = "it was edited after export, so only what brat itself holds is read"
            context.report.add_remark("Notes edited in brat", location, cause)
        note = sidecars.create_note(sidecar_record, name, text, location)
        if not sidecar_record:
            note.meta = names.get_meta(file)
        contents = [(location, lines)]
        if ann and (event_file := event_files.get((ann.directory, ann.stem), ann)) is not ann:
            contents.append((event_file.name, event_file.read_text().removeprefix(BYTE_ORDER_MARK)))
        parse_ann(note, contents, sidecars.names)
        default_done = None if ann else ()
        return [note.build(sidecar_record.done if sidecar_record else default_done, keep_ids=True)]

    return context.read_files(sorted(files, key=lambda file: file.name), read_note)


def compute_fingerprint(text: str, lines: str) -> str:
    """Return a hash that changes if the exported `text` or the `.ann` file's `lines` are edited."""
    return sha256(f"{text}\0{lines}".encode(errors="replace")).hexdigest()[:16]


def _read_exact_layer(context: ReadContext, sidecar_record: SidecarRecord, text: str, location: str) -> Entry:
    """Return the layer in `sidecar_record`, validated like any other input."""
    assert sidecar_record.exact
    line = native.encode_line(
        Document.from_annotations(sidecar_record.name, text, sidecar_record.exact, sidecar_record.meta)
    )
    line |= {"labels": sidecar_record.labels, "done": sidecar_record.done}
    return native.read_line(context, msgspec.json.decode(msgspec.json.encode(line)), location)


def _pair_across_directories(texts: dict[tuple[str, str], File], anns: dict[tuple[str, str], File]) -> None:
    """Move each of `anns` that has no text beside it to the key of the only unpaired text with its stem."""
    unpaired_texts: dict[str, list[tuple[str, str]]] = {}
    for key in texts.keys() - anns.keys():
        unpaired_texts.setdefault(key[1], []).append(key)
    for key in sorted(anns.keys() - texts.keys()):
        if len(candidates := unpaired_texts.pop(key[1], [])) == 1:
            anns[candidates[0]] = anns.pop(key)
