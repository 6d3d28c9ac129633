"""Imports files into a lexicon. Everything is read and compiled first, and then stored in one transaction."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from django.db import transaction
from msgspec.structs import replace

from annotations.corpus.models import Project
from lexicon import store
from lexicon.access import get_project_lexicon, get_readable_terminologies
from lexicon.cues.lists import get_cue_key, get_cues, merge_cues
from lexicon.models import Change, Lexicon, Terminology, get_parts_directory
from lexicon.snapshots import get_project_snapshot
from nlp_engine import lexical
from nlp_engine.errors import UserError
from nlp_engine.io.files import File
from nlp_engine.io.report import Report
from nlp_engine.io.source import open_source
from nlp_engine.lexical.cues import Cue, validate_cues
from nlp_engine.lexical.entry_applicability import is_real_word
from nlp_engine.lexical.parts.compile import compile_part
from nlp_engine.lexical.parts.part import PartInfo
from nlp_engine.lexical.readers.detection import read_vocabularies
from nlp_engine.lexical.readers.vocabulary import Vocabulary, VocabularyReadContext
from nlp_engine.progress import Progress

MAX_ENTRIES = 200_000  # editable ones in one import; a terminology has no limit
PROGRESS_INTERVAL = 5000


@dataclass
class ImportedContent:
    entries: dict[str, lexical.Entry] = field(default_factory=dict)  # by slot
    cues: list[Cue] = field(default_factory=list)
    removed_cues: list[Cue] = field(default_factory=list)
    exported_slots: set[str] = field(default_factory=set)  # those from a lexicon's own table, not from a list
    terminologies: list[PartInfo] = field(default_factory=list)


def import_source(
    author: store.Author,
    source: Path,
    source_name: str,
    read_context: VocabularyReadContext,
    encoding: str,
    progress: Progress,
) -> dict[str, Any]:
    """Import the file, directory or archive `source` into the lexicon of `author.project`, and return a summary.

    `source_name` identifies the import in the history. Raise `UserError` if nothing can be read.
    """
    report = read_context.report
    with open_source(source, encoding, report) as files:
        files += _find_semantic_type_files(source, encoding)
        content = _read_files(files, read_context, progress, source_name)
    if not (content.entries or content.cues or content.removed_cues or content.terminologies):
        raise UserError(f"Nothing could be imported.\n{report.describe(10)}".strip())
    progress(0.95, "Storing")
    _skip_real_words(content, author.project, report)
    change = _store_content(get_project_lexicon(author.project), author, f"Imported {source_name}", content, report)
    counts = _format_counts(content)
    outcome = f"{'Imported' if change else 'Already present:'} {counts}." if counts else "Nothing was imported."
    return {
        "change": change and change.pk,
        "outcome": outcome,
        "details": report.describe(20),
        "losses": report.to_json()["losses"],
    }


def _format_counts(content: ImportedContent) -> str:
    parts = content.terminologies
    counts = {
        ("entry", "entries"): len(content.entries) + sum(part.entries for part in parts),
        ("cue", "cues"): len(content.cues) + len(content.removed_cues),
        ("term", "terms"): sum(part.terms for part in parts),
        ("concept", "concepts"): sum(part.concepts for part in parts),
    }
    return ", ".join(f"{count:,} {nouns[count > 1]}" for nouns, count in counts.items() if count)


def _find_semantic_type_files(source: Path, encoding: str) -> list[File]:
    """Return the MRSTY.RRF file next to `source`, if `source` is an MRCONSO.RRF file."""
    types_path = source.with_name("MRSTY.RRF") if source.name.upper() == "MRCONSO.RRF" else None
    return [File.from_path(types_path, encoding=encoding)] if types_path and types_path.is_file() else []


def _read_files(
    files: Sequence[File], read_context: VocabularyReadContext, progress: Progress, source_name: str
) -> ImportedContent:
    """Read `files`, collecting the editable entries and cues, and compiling each terminology."""
    total_size = sum(file.size for file in files) or 1

    def track_progress(records: Iterable[Any]) -> Iterator[Any]:
        for count, record in enumerate(records):
            if count % PROGRESS_INTERVAL == 0:
                progress(0.7 * sum(file.bytes_read for file in files) / total_size, f"{count:,} records read")
            yield record
        progress(0.7, "Compiling")

    content = ImportedContent()
    for vocabulary in read_vocabularies(files, read_context):
        vocabulary.records = track_progress(vocabulary.records)
        if not vocabulary.title:
            _collect_entries(vocabulary, content, read_context, source_name)
            continue
        title = " ".join(vocabulary.title.replace("\0", "").split())[:200]
        info = compile_part(
            vocabulary.records,
            get_parts_directory(),
            title=title,
            licensed=vocabulary.licensed,
            properties=track_progress(vocabulary.properties),
        ).info
        if info.entries or info.terms:
            content.terminologies.append(info)
    return content


def _collect_entries(
    vocabulary: Vocabulary, content: ImportedContent, read_context: VocabularyReadContext, source_name: str
) -> None:
    """Add the entries and cues of `vocabulary` to `content`. The first entry for a slot takes precedence."""
    content.cues += vocabulary.cues
    content.removed_cues += vocabulary.removed_cues
    default_source = "".join(filter(str.isprintable, Path(source_name).stem)).strip()[:200] or "import"
    for record in vocabulary.records:
        assert isinstance(record, lexical.Entry)
        entry = record if vocabulary.is_export or record.source else replace(record, source=default_source)
        slot = store.compute_slot(entry)
        if (first := content.entries.setdefault(slot, entry)) is entry:
            if vocabulary.is_export:
                content.exported_slots.add(slot)
        elif _has_same_meaning(first, entry):
            read_context.report.add_remark("Repeated entries", entry.form)
        else:
            read_context.report.add_loss(
                "Contradicted entries", entry.form, f"{first.value!r} is kept, not {entry.value!r}"
            )
        if len(content.entries) > MAX_ENTRIES:
            raise UserError(f"One import may add {MAX_ENTRIES:,} editable entries at most. Split the file.")


def _has_same_meaning(first: lexical.Entry, second: lexical.Entry) -> bool:
    return (first.kind, first.value.lower()) == (second.kind, second.value.lower())


def _skip_real_words(content: ImportedContent, project: Project | None, report: Report) -> None:
    """Remove from `content` each listed correction of a word that is in a dictionary, or that the lexicon accepts."""
    slots = [slot for slot, entry in content.entries.items() if entry.kind == "misspelling"]
    if not (slots := [slot for slot in slots if slot not in content.exported_slots]):
        return
    snapshot = get_project_snapshot(project)
    for slot in slots:
        form = content.entries[slot].form
        if is_real_word(snapshot, form) or snapshot.get_word_info(form).senses:
            del content.entries[slot]
            report.add_loss("Real words not corrected", form, "if it is wrong here, add that entry by hand")


def _skip_curated_slots(lexicon: Lexicon, content: ImportedContent, report: Report) -> dict[str, lexical.Entry]:
    """Return the entries to store. A list never replaces a curator's entry; a conflicting one leaves `content`."""
    entries = dict(content.entries)
    for slot, stored in store.get_slot_entries(lexicon, content.entries).items():
        is_listed = slot not in content.exported_slots or entries[slot].source
        if is_listed and not stored.source and not _has_same_meaning(stored, entries.pop(slot)):
            del content.entries[slot]
            report.add_loss("Your own entries not replaced", stored.form, "to replace one, remove it first")
    return entries


def _merge_imported_cues(lexicon: Lexicon, content: ImportedContent) -> tuple[Cue, ...]:
    """Return the cues of `lexicon` with the imported ones added or updated, and the listed removals applied."""
    current = get_cues(lexicon)
    keys = set(map(get_cue_key, content.cues + content.removed_cues))
    cues = merge_cues(current, [cue for cue in current if get_cue_key(cue) in keys], content.cues)
    validate_cues(cues)
    return cues


@transaction.atomic
def _store_content(
    lexicon: Lexicon, author: store.Author, summary: str, content: ImportedContent, report: Report
) -> Change | None:
    """Store `content` in `lexicon` as one change. Return None if all of it was already present."""
    store.lock_lexicon(lexicon)
    terminologies = get_readable_terminologies(lexicon, author.project)
    stored_parts = set(terminologies.filter(undone_by=None).values_list("part", flat=True))
    added = {info.name: info for info in content.terminologies if info.name not in stored_parts}
    change = store.write_change(
        lexicon,
        author,
        summary,
        operation="import",
        entries=_skip_curated_slots(lexicon, content, report),
        cues=_merge_imported_cues(lexicon, content) if content.cues or content.removed_cues else None,
        terminology_count=len(added),
    )
    terminologies.filter(part__in=added).delete()  # undone imports of the same files
    for info in added.values():
        assert change
        Terminology.objects.create(
            lexicon=lexicon,
            project=author.project,
            change=change,
            title=_make_unique_title(set(terminologies.values_list("title", flat=True)), info.title),
            part=info.name,
            licensed=info.licensed,
            entries=info.entries,
            terms=info.terms,
            concepts=info.concepts,
        )
    return change


def _make_unique_title(used_titles: set[str], title: str) -> str:
    """Return `title`, numbered if it is in `used_titles`, so that a new release does not replace an earlier one."""
    unique_title, number = title, 1
    while unique_title in used_titles:
        number += 1
        unique_title = f"{title[:190]} ({number})"
    return unique_title
