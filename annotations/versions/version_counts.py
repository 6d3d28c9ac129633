"""Computes the counts that a gold version stores in its `facts`."""

from collections import Counter
from typing import Any

from django.db.models import QuerySet

from annotations.corpus.models import GoldVersion, Note, Project, VersionedNote
from annotations.corpus.models.notes import decode_annotations
from annotations.corpus.streaming import NOTE_BATCH_SIZE

COUNTER_NAMES = ("done", "spans", "assertions", "relations", "labels")


def count_version_annotations(version: GoldVersion) -> dict[str, Any]:
    """Return the number of annotated notes in `version`, and its annotation counts by kind and label."""
    return _count_rows(VersionedNote.objects.filter(version=version))


def subtract_deleted_notes(project: Project, notes: QuerySet[Note]) -> None:
    """Remove `notes`, which are about to be deleted, from the counts of each named version of `project`."""
    for version in GoldVersion.objects.filter(project=project, published=True):
        deleted_counts = _count_rows(VersionedNote.objects.filter(version=version, note__in=notes))
        if not deleted_counts["notes"]:
            continue
        facts = version.facts
        facts["notes"] -= deleted_counts["notes"]
        facts["deleted_notes"] = facts.get("deleted_notes", 0) + deleted_counts["notes"]
        for name in COUNTER_NAMES:
            facts[name] = dict(Counter(facts[name]) - Counter(deleted_counts[name]))
        version.save(update_fields=["facts"])


def _count_rows(rows: QuerySet[VersionedNote]) -> dict[str, Any]:
    counters: dict[str, Counter[str]] = {name: Counter() for name in COUNTER_NAMES}
    note_count = 0
    for content in rows.values_list("content", flat=True).iterator(NOTE_BATCH_SIZE):
        gold = decode_annotations(content)
        note_count += not gold.is_blank
        counters["done"].update(gold.done)
        counters["spans"].update(span.label for span in gold.spans)
        counters["assertions"].update(span.assertion for span in gold.spans if span.assertion)
        counters["relations"].update(relation.label for relation in gold.relations)
        counters["labels"].update(f"{name} = {value}" for name, value in gold.labels.items())
    counts = {name: dict(sorted(counter.items())) for name, counter in counters.items()}
    return {"notes": note_count, **counts, "done": dict(counters["done"])}
