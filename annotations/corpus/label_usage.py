"""Finds and counts the uses of schema entries in a project's annotations."""

from collections import Counter
from collections.abc import Collection, Iterator

from django.db.models import QuerySet, Sum
from msgspec import Struct

from annotations.corpus.access import Access
from annotations.corpus.models import LabelCount, Layer, NoteLayer
from annotations.corpus.models.notes import decode_annotations
from annotations.corpus.streaming import NOTE_BATCH_SIZE
from nlp_engine.document import Annotations, AttributeValue
from nlp_engine.editing.label_mapping import Kind

# A span label, one of its attributes and a value; or "", a document label and a value.
type ValueKey = tuple[str, str, AttributeValue]


class MergeConflict(Struct):
    """A layer of a note in which the two document labels of a merge have different values."""

    note: int
    name: str
    layer: str
    source_value: str
    target_value: str


def count_uses(annotations: Annotations, kind: Kind, name: str) -> int:
    if kind == "labels":
        return int(name in annotations.labels)
    return sum(item.label == name for item in getattr(annotations, kind))


def count_uses_by_layer(access: Access, kind: Kind, name: str) -> dict[str, int]:
    if kind == "spans":
        counts = LabelCount.objects.filter(layer__in=access.get_layers(), label=name)
        return dict(counts.values_list("layer__name").annotate(Sum("count")))
    use_counts: Counter[str] = Counter()
    for _, _, layer_name, annotations in _iterate_rows(access.get_annotation_rows()):
        use_counts[layer_name] += count_uses(annotations, kind, name)
    return dict(+use_counts)


def find_used_values(access: Access, values: Collection[ValueKey]) -> set[ValueKey]:
    """Return those of `values` that a layer uses, ignoring predictions."""
    rows = _iterate_rows(access.get_annotation_rows().exclude(layer__kind=Layer.Kind.MODEL))
    used_values: set[ValueKey] = set()
    for *_, annotations in rows:
        keys: list[ValueKey] = [("", name, value) for name, value in annotations.labels.items()]
        keys += [(span.label, *item) for span in annotations.spans for item in span.attributes.items()]
        used_values.update(filter(values.__contains__, keys))
    return used_values


def has_merge_conflict(annotations: Annotations, source: str, target: str) -> bool:
    labels = annotations.labels
    return source in labels and target in labels and labels[source] != labels[target]


def find_merge_conflicts(access: Access, source: str, target: str) -> list[MergeConflict]:
    """Return the rows in which the document labels `source` and `target` differ, ignoring predictions."""
    rows = access.get_annotation_rows().exclude(layer__kind=Layer.Kind.MODEL)
    conflicts = [
        MergeConflict(note_id, note_name, layer_name, annotations.labels[source], annotations.labels[target])
        for note_id, note_name, layer_name, annotations in _iterate_rows(rows)
        if has_merge_conflict(annotations, source, target)
    ]
    return sorted(conflicts, key=lambda conflict: (conflict.note, conflict.layer))


def _iterate_rows(rows: QuerySet[NoteLayer]) -> Iterator[tuple[int, str, str, Annotations]]:
    """Yield the note ID, note name, layer name and annotations of each row."""
    values = rows.values_list("note", "note__name", "layer__name", "content")
    for note_id, note_name, layer_name, content in values.iterator(NOTE_BATCH_SIZE):
        yield note_id, note_name, layer_name, decode_annotations(content)
