"""Reads a corpus. All of it is validated and spooled first, and is then iterated one note at a time."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from copy import deepcopy
from functools import reduce
from itertools import islice
from os import PathLike
from pathlib import Path

import msgspec
from msgspec.structs import replace

from nlp_engine.document import (
    Document,
    Event,
    FrozenStruct,
    Relation,
    Span,
    Task,
    find_span_tasks,
    merge_tasks,
)
from nlp_engine.errors import UserError
from nlp_engine.formats.core import json_records
from nlp_engine.formats.core.options import GOLD, Options
from nlp_engine.formats.core.read_context import DRAFT_AUTHOR, Entry, KnownText, ReadContext
from nlp_engine.formats.core.uima import remove_project_files
from nlp_engine.formats.detection import detect_format, may_hold_annotations
from nlp_engine.formats.mapping import has_label_mapping, map_labels, merge_schemas, remove_mapped_labels
from nlp_engine.formats.registry import READABLE, get_format
from nlp_engine.io.files import File, validate_encoding
from nlp_engine.io.limits import MAX_LAYER_COUNT, NESTING_ERROR
from nlp_engine.io.report import Report
from nlp_engine.io.source import open_source
from nlp_engine.io.spool import Spool
from nlp_engine.progress import Progress, ignore_progress
from nlp_engine.schema import Schema

_NUL = re.compile(rb"(?<!\\)(?:\\\\)*\\u0000")
_MAX_INSPECTED_FILES = 1000  # unread files that are searched for annotations
_DATA_SUFFIXES = (
    ".a1",
    ".a2",
    ".bio",
    ".iob",
    ".ann",
    ".con",
    ".conll",
    ".csv",
    ".json",
    ".jsonl",
    ".ndjson",
    ".tsv",
    ".xlsx",
    ".xmi",
)
_Author = tuple[str, bool]  # a name, and whether it is a model


class LayerOfNote(FrozenStruct, frozen=True):
    """One layer of one note, with its location in the import."""

    document: Document
    layer: str
    location: str
    by_annotator: bool = False  # the layer is named after one of several people


class Corpus:
    """The result of `read`. Iteration yields each layer of each note from a temporary file."""

    def __init__(self, context: ReadContext) -> None:
        self.format, self.report = context.format, context.report
        self.schema = Schema()  # what the files declare, and whatever else they use
        self.context = context
        self._entries, self._length = Spool(Entry), 0
        self._tasks: dict[_Author, set[Task]] = defaultdict(set)
        self._used_schemas: dict[_Author, Schema] = defaultdict(Schema)
        self._last_name: str | None = None

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[LayerOfNote]:
        layers = self.layers
        names = {author: self._get_layer_name(author) for author in self._tasks}
        done: dict[str, set[Task]] = defaultdict(set)
        for author, tasks in self._tasks.items():
            done[names[author]] |= tasks
        for entry in self._entries:
            name = names[entry.author, entry.predicted]
            document = _complete_tasks(entry, done[name])
            layer = layers.get(name, self.context.options.layer)
            by_annotator = self._is_annotator_layer(layer, is_predicted=entry.predicted)
            yield LayerOfNote(document if layer else document.strip_annotations(), layer, entry.location, by_annotator)

    @property
    def layers(self) -> dict[str, str]:
        """The mapped name of each non-empty layer, by its name in the files."""
        names = (self._get_layer_name(author) for author, tasks in self._tasks.items() if tasks or author[0])
        return {name: self.context.options.layers.get(name, name) for name in names}

    def documents(self, layer: str | None = None) -> list[Document]:
        """Return the documents of `layer`, by default the layer that the options name."""
        return [item.document for item in self if item.layer == (layer or self.context.options.layer)]

    def get_schema(self, human_layers: Collection[str]) -> Schema:
        """Return the part of `schema` that comes from `human_layers` and from the annotators that the files name."""
        layers, selected_schemas = self.layers, []
        used_schemas = {author: schema for author, schema in self._used_schemas.items() if schema != Schema()}
        for author, schema in used_schemas.items():
            layer = layers.get(self._get_layer_name(author), self.context.options.layer)
            if layer in human_layers or (layer and self._is_annotator_layer(layer, is_predicted=author[1])):
                selected_schemas.append(schema)
        is_human_import = bool(selected_schemas) or self.context.options.layer in human_layers
        if not is_human_import:
            return Schema()
        if len(selected_schemas) == len(used_schemas):
            return self.schema
        return reduce(
            merge_schemas, selected_schemas, remove_mapped_labels(self.context.declared, self.context.options)
        )

    def _is_annotator_layer(self, layer: str, *, is_predicted: bool) -> bool:
        return not is_predicted and layer not in (GOLD, self.context.options.layer)

    def _get_layer_name(self, author: _Author) -> str:
        """Return the layer for `author`: the target layer for a sole person, and otherwise one of their own."""
        name, predicted = author
        target_layer = self.context.options.layer
        people = {person for (person, model), tasks in self._tasks.items() if not model and (person or tasks)}
        if not predicted and (name in ("", DRAFT_AUTHOR) or len(people - {DRAFT_AUTHOR}) == 1):
            return target_layer
        name = re.sub(r"[^\w.@-]+", "-", name).strip("-")[:40]
        if predicted:
            name = f"model-{name}" if name else "suggestions"
        elif not name or name.isdigit() or name in (GOLD, "predicted"):
            name = f"annotator-{name}"
        return name if target_layer == GOLD else f"{target_layer}-{name}"

    def _store_entries(self, entries: Iterable[Entry], progress: Progress) -> None:
        """Spool `entries` in batches, and derive `schema` from them."""
        context = self.context
        total = sum(file.size for file in context.files) or 1
        stream, batch_size = iter(entries), max(100, min(len(context.files) // 50, 1000))
        while batch := list(islice(stream, batch_size)):
            documents_by_author = defaultdict(list)
            for entry in filter(None, map(self._store, batch)):
                documents_by_author[entry.author, entry.predicted].append(entry.document)
            for author, documents in documents_by_author.items():
                self._used_schemas[author] = self._used_schemas[author].extend_with(documents, infer_attributes=True)
            fraction = sum(file.bytes_read for file in context.files) / total
            progress(min(fraction, 1.0), f"Read {self.report.counts['notes']} notes")
        if _NUL.search(msgspec.json.encode(context.declared)):
            self.report.add_loss("Schemas not read", "", "it holds a NUL character")
            context.declared = Schema()
        declared_schema = remove_mapped_labels(context.declared, context.options)
        self.schema = reduce(merge_schemas, self._used_schemas.values(), declared_schema)

    def _store(self, entry: Entry) -> Entry | None:
        """Map the labels of `entry`, spool it and count it. Return it, or None if it cannot be stored."""
        if has_label_mapping(self.context.options):
            entry = replace(entry, document=map_labels(entry.document, self.context.options, self.report))
        document = entry.document
        if cause := self._spool_entry(entry):
            self.report.add_loss("Records not read", f"{entry.location}, note {document.name}", cause)
            return None
        self._length += 1
        self.report.counts["notes"] += document.name != self._last_name or not (entry.author or entry.predicted)
        self._last_name = document.name
        self.report.count_annotations(document)
        tasks = self._tasks[entry.author, entry.predicted]
        if len(self._tasks) > MAX_LAYER_COUNT:
            raise UserError(
                f"{entry.location}: one import may hold the work of {MAX_LAYER_COUNT} annotators or models at most."
            )
        if document.spans:
            tasks.add("concepts")
            tasks.update(find_span_tasks(document))
        if document.relations:
            tasks.add("relations")
        if document.labels:
            tasks.add("labels")
        return entry

    def _spool_entry(self, entry: Entry) -> str:
        """Spool `entry` and return an empty string, or return why a database could not store it."""
        document = entry.document
        items: list[Document | Span | Relation | Event] = [
            document,
            *document.spans,
            *document.relations,
            *document.events,
        ]
        extras = [item.extra for item in items if item.extra]
        if (document.meta or extras) and json_records.is_too_deep([document.meta, *extras]):
            return NESTING_ERROR
        try:
            encoded = msgspec.json.encode(entry)
        except UnicodeEncodeError:
            return "its name or text is not valid Unicode"
        if b"\\u0000" in encoded and _NUL.search(encoded):
            where = f" at offset {document.text.index(chr(0))}" if "\0" in document.text else ""
            return f"it holds a NUL character or half a surrogate pair{where}, which cannot be stored"
        self._entries.add_encoded(encoded)
        return ""


def read(
    path: str | PathLike[str],
    format: str | None = None,
    options: Options | None = None,
    *,
    schema: Schema | None = None,
    known_text: KnownText = lambda name: None,
    limit: int | None = None,
    progress: Progress = ignore_progress,
) -> Corpus:
    """Read the file, directory or archive at `path`. Bad records are reported; if none is good, raise `UserError`.

    `format` is detected if it is not given. `schema` and `known_text` describe the target project. `limit`, for a
    preview, stops after that many records and allows an empty result.
    """
    options, report = options or Options(), Report()
    validate_encoding(options.encoding)
    with open_source(Path(path), options.encoding, report) as source_files:
        files = remove_project_files(source_files) or source_files
        input_format = get_format(format or detect_format(files), READABLE)

        def read_pass(multiple_choices: dict[str, dict[str, str]]) -> Corpus:
            context = ReadContext(input_format.name, files, options, deepcopy(report), known_text, schema or Schema())
            context.multiple_choices = multiple_choices
            for file in files:
                file.used = False
            corpus = Corpus(context)
            with closing(input_format.load().read(context)) as entries:
                corpus._store_entries(islice(entries, limit), progress)
            return corpus

        corpus = read_pass({})
        # Only a whole pass shows which questions are multiple choice, and what their options are.
        if multiple_choices := corpus.context.choices.build_label_names():
            corpus = read_pass(multiple_choices)
        if limit is None or len(corpus) < limit:
            _report_unread_files(files, input_format.title, corpus.report)
        _report_detected_encodings(files, options, corpus.report)
    if not corpus and limit is None:
        message = f"No notes were found in {Path(path).name}, read as {input_format.title}."
        raise UserError(f"{message}\n{corpus.report.describe(20)}".strip())
    return corpus


def _complete_tasks(entry: Entry, layer_tasks: set[Task]) -> Document:
    """Return the document of `entry`, marked as done for those `layer_tasks` that its file implies.

    Attributes are sparse, so they are done throughout a layer that has any. Links are done only in a note that has
    one, because a span without a link would otherwise teach that it has no concept.
    """
    document = entry.document
    if entry.complete:
        tasks = layer_tasks - {"links"}
    elif entry.has_inferred_tasks and "concepts" in document.done:
        tasks = layer_tasks & {"attributes"}
    else:
        return document
    if "links" in layer_tasks and any(span.links for span in document.spans):
        tasks.add("links")
    return replace(document, done=merge_tasks(document.done, *tasks))


def _report_unread_files(files: list[File], title: str, report: Report) -> None:
    """Report each of `files` that the format `title` did not read: as a loss if it may hold notes or annotations."""
    for index, file in enumerate(file for file in files if not file.used):
        if file.suffix in _DATA_SUFFIXES or (index < _MAX_INSPECTED_FILES and may_hold_annotations(file)):
            report.add_loss("Files not read", file.name, f"it is not part of the format {title}; import it on its own")
        else:
            report.add_remark("Files passed over", file.name)


def _report_detected_encodings(files: list[File], options: Options, report: Report) -> None:
    """Name the files that were detected as Windows-1252, since any other single-byte encoding looks the same."""
    for file in files:
        if file.known_encoding == "cp1252" and not options.encoding:
            report.add_remark("Files read as Windows-1252", file.name)
