"""Writes training data for Hugging Face `datasets` and for spaCy, with one file for each note set."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import msgspec

from nlp_engine.document import Document
from nlp_engine.errors import UserError
from nlp_engine.formats.core.tokenization import BILOU, BIO, tag_tokens
from nlp_engine.formats.core.write_context import WriteContext
from nlp_engine.io.spool import Spool
from nlp_engine.schema import Schema

_Record = dict[str, Any]


def write(context: WriteContext) -> None:
    is_spacy = context.format == "spacy"
    file_stems = _build_file_stems(context)
    spools: dict[str, Spool[msgspec.Raw]] = {}
    for document in context.iter_documents("spans", "status of unfinished notes", *["document labels"] * is_spacy):
        if "concepts" not in document.done and not (is_spacy and "labels" in document.done):
            context.report_omitted("notes that are not done", document)
            context.report.counts.subtract({"notes": 1, "spans": len(document.spans)})
            continue
        record = _build_spacy_record(context, document) if is_spacy else _build_token_record(context, document)
        set_names = [name for name, note_names in context.splits.items() if document.name in note_names]
        if len(set_names) > 1:
            context.report.add_remark("Notes written to several files", f"note {document.name}", ", ".join(set_names))
        for stem in (file_stems[name] for name in set_names or [""]):
            if stem not in spools:
                spools[stem] = Spool(msgspec.Raw)
            spools[stem].add_encoded(msgspec.json.encode(record))
    if not spools:
        raise UserError("No note is done, so there is nothing to train on. Mark notes as done, then export again.")
    with context.open_directory() as directory:
        for stem, records in spools.items():
            with directory.create(f"{stem}.json" if is_spacy else f"{stem}.jsonl") as file:
                file.writelines(
                    _iter_array_lines(records) if is_spacy else (bytes(record) + b"\n" for record in records)
                )
        if not is_spacy:
            directory.add("README.md", _build_dataset_card(context.schema, list(spools)))


def _build_file_stems(context: WriteContext) -> dict[str, str]:
    """Return a distinct, valid split name for each note set, and under "" for the notes that are in no set."""
    stems: dict[str, str] = {}
    for name in (*context.splits, ""):
        has_training_set = any("train" in stem.lower() for stem in stems.values())
        stem = re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_") or (
            "other" if name or has_training_set else "train"
        )
        # `datasets` reserves the name "all".
        while stem.lower() in ("all", *map(str.lower, stems.values())):
            stem += "_"
        stems[name] = stem
    return stems


def _iter_array_lines(records: Spool[msgspec.Raw]) -> Iterator[bytes]:
    yield b"["
    for index, record in enumerate(records):
        yield b",\n" * bool(index) + bytes(record)
    yield b"]\n"


def _build_token_record(context: WriteContext, document: Document) -> _Record:
    tokens, tags = tag_tokens(context, document, BIO)
    words = [document.text[start:end] for start, end in zip(tokens.starts, tokens.ends, strict=True)]
    return {"id": document.name, "text": document.text, "tokens": words, "ner_tags": tags}


def _build_dataset_card(schema: Schema, split_names: list[str]) -> str:
    """Return the README whose header gives `load_dataset` the splits and the tag names. JSON is valid YAML."""
    tag_names = ["O", *(f"{prefix}-{label}" for label in schema.span_labels for prefix in "BI")]
    features = [
        {"name": "id", "dtype": "string"},
        {"name": "text", "dtype": "string"},
        {"name": "tokens", "sequence": "string"},
        {"name": "ner_tags", "sequence": {"class_label": {"names": tag_names}}},
    ]
    data_files = [{"split": name, "path": f"{name}.jsonl"} for name in split_names]
    header = {"configs": [{"config_name": "default", "data_files": data_files}], "dataset_info": {"features": features}}
    lines = [f"{key}: {msgspec.json.encode(value).decode()}" for key, value in header.items()]
    return "\n".join(
        ["---", *lines, "---", "", "Clinical notes with BIO tags. This is patient data: do not publish it.", ""]
    )


def _build_spacy_record(context: WriteContext, document: Document) -> _Record:
    """Return `document` in the JSON format that `spacy convert` reads."""
    sentences = [{"tokens": tokens, "brackets": []} for tokens in _build_spacy_sentences(context, document)]
    cats = _build_spacy_cats(context.schema, document) if "labels" in document.done else []
    return {"id": document.name, "paragraphs": [{"raw": document.text, "sentences": sentences, "cats": cats}]}


def _build_spacy_sentences(context: WriteContext, document: Document) -> list[list[_Record]]:
    """Return each sentence's tokens. As in spaCy, white space other than one trailing space is a token too."""
    text = document.text
    tokens, tags = tag_tokens(context, document, BILOU)
    is_done = "concepts" in document.done
    if not is_done:
        context.report_omitted("spans of notes that are not done", document, len(document.spans))
    sentences: list[list[_Record]] = [[]]
    token_count = 0

    def add_token(orth: str, tag: str, space: str = "") -> None:
        nonlocal token_count
        if orth:
            sentences[-1].append({"id": token_count, "orth": orth, "space": space, "ner": tag if is_done else "-"})
            token_count += 1

    boundaries = [*tokens.starts, len(text)]
    add_token(text[: boundaries[0]], "O")
    for index, ((start, next_start), end, tag) in enumerate(zip(pairwise(boundaries), tokens.ends, tags, strict=True)):
        if index and start in tokens.sentence_starts:
            sentences.append([])
        space = " " if text[end:next_start].startswith(" ") else ""
        add_token(text[start:end], tag, space)
        add_token(text[end + len(space) : next_start], f"I{tag[1:]}" if tag[0] in "BI" else "O")
    return sentences


def _build_spacy_cats(schema: Schema, document: Document) -> list[_Record]:
    """Return one category for each Y/N label, and a `name=value` category for each value of any other label."""
    values_by_name = {label.name: label.values for label in schema.labels}
    cats = []
    for name, answer in document.labels.items():
        values = dict.fromkeys([*values_by_name.get(name, ()), answer])
        if values.keys() <= {"Y", "N"}:
            cats.append({"label": name, "value": float(answer == "Y")})
        else:
            cats += [{"label": f"{name}={value}", "value": float(value == answer)} for value in values]
    return cats
