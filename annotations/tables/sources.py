"""Chooses the layer that supplies each note's mentions, and reads the notes from those layers."""

from collections.abc import Iterator, Sequence
from itertools import batched
from typing import NamedTuple

from django.db.models import F
from msgspec.structs import replace

from annotations.corpus.access import Access
from annotations.corpus.layer_names import get_default_layer_name
from annotations.corpus.models import GOLD, PREDICTED, LabelCount, Layer, Note
from annotations.corpus.models.notes import decode_annotations, encode_task_mask
from annotations.corpus.note_sets import get_notes_in_set
from annotations.corpus.streaming import NOTE_BATCH_SIZE
from annotations.tables.schemas import TableSelection
from nlp_engine.document import TASKS, Annotations, Document, Span, Task, get_attribute_task, merge_tasks
from nlp_engine.errors import UserError

_CONCEPTS_MASK = encode_task_mask(["concepts"])
_HUMAN_LAYER_KINDS = (Layer.Kind.GOLD, Layer.Kind.ANNOTATOR)


class NoteSource(NamedTuple):
    """The layer that supplies a note's spans, which is None if no layer has any work on them."""

    note_id: int
    layer: Layer | None
    done_mask: int
    mention_count: int

    @property
    def is_done(self) -> bool:
        return bool(self.done_mask & _CONCEPTS_MASK)

    @property
    def is_checked(self) -> bool:
        return self.is_done and self.layer is not None and self.layer.kind in _HUMAN_LAYER_KINDS

    @property
    def checked_tasks(self) -> list[Task]:
        tasks = TASKS if self.is_checked else ()
        return [task for task in tasks if task != "labels" and self.done_mask & encode_task_mask([task])]


class MentionSources:
    """`notes` has the source of each note that `selection` includes, in ID order."""

    def __init__(self, access: Access, selection: TableSelection) -> None:
        self._access = access
        self.layers = _choose_layers(access, selection.layer)
        sources: dict[int, NoteSource] = {}
        for layer in self.layers:
            counts = dict(LabelCount.objects.filter(layer=layer, label=selection.label).values_list("note", "count"))
            rows = access.get_annotation_rows().filter(layer=layer)
            rows = rows.alias(done_bit=F("done_mask").bitand(_CONCEPTS_MASK)).exclude(done_bit=0, span_count=0)
            for note_id, done_mask in rows.values_list("note", "done_mask"):
                if note_id not in sources or (not sources[note_id].is_done and done_mask & _CONCEPTS_MASK):
                    sources[note_id] = NoteSource(note_id, layer, done_mask, counts.get(note_id, 0))
        note_ids = get_notes_in_set(access, selection.note_set).order_by("pk").values_list("pk", flat=True)
        notes = (sources.get(note_id) or NoteSource(note_id, None, 0, 0) for note_id in note_ids)
        self.notes = [note for note in notes if note.is_checked or not selection.only_checked]

    def iterate_document_batches(self, sources: Sequence[NoteSource]) -> Iterator[list[tuple[NoteSource, Document]]]:
        """Yield `sources` in batches, each with its document. A note that was deleted meanwhile is omitted."""
        for batch in batched(sources, NOTE_BATCH_SIZE, strict=False):
            note_ids = [source.note_id for source in batch]
            rows = self._access.get_annotation_rows().filter(layer__in=self.layers, note__in=note_ids)
            contents = {row[:2]: row[2] for row in rows.values_list("note", "layer", "content")}
            notes = Note.objects.in_bulk(note_ids)
            documents = []
            for source in batch:
                if not (note := notes.get(source.note_id)) or not source.layer:
                    continue
                if (note.pk, source.layer.pk) not in contents:
                    raise UserError(f"The layer {source.layer.name!r} was replaced during the export. Export again.")
                annotations = decode_annotations(contents[note.pk, source.layer.pk])
                if source.layer != self.layers[-1] and (content := contents.get((note.pk, self.layers[-1].pk))):
                    annotations = _fill_unfinished_tasks(annotations, decode_annotations(content))
                documents.append((source, Document.from_annotations(note.name, note.text, annotations, note.meta)))
            yield documents


def _choose_layers(access: Access, name: str) -> list[Layer]:
    """Return the layer `name`, or if it is empty, the gold and then the latest predictions."""
    if name:
        return [access.get_layer(name)]
    layers = {layer.name: layer for layer in access.get_layers()}
    predictions = layers.get(get_default_layer_name(access.project)) or layers.get(PREDICTED)
    return [access.get_layer(GOLD), *([predictions] if predictions else [])]


def _fill_unfinished_tasks(gold: Annotations, predicted: Annotations) -> Annotations:
    """Return `gold` with what `predicted` says about the same spans, for the tasks that only `predicted` completes."""
    tasks = set(predicted.done).difference(gold.done, ["concepts", "labels"])
    if not tasks:
        return gold
    predicted_spans = {span.key: span for span in predicted.spans}
    needs_links = "links" in tasks and not any(span.links for span in gold.spans)

    def fill_span(span: Span) -> Span:
        other = predicted_spans.get(span.key, span)
        attributes = {name: value for name, value in other.attributes.items() if get_attribute_task(name) in tasks}
        links = other.links if needs_links else span.links
        return replace(span, attributes=attributes | span.attributes, links=links)

    relations = gold.relations
    if "relations" in tasks and not relations:
        gold_ids = {predicted_spans[span.key].id: span.id for span in gold.spans if span.key in predicted_spans}
        relations = tuple(
            replace(relation, head=gold_ids[relation.head], tail=gold_ids[relation.tail])
            for relation in predicted.relations
            if relation.head in gold_ids and relation.tail in gold_ids
        )
    # The absence of a value is known only if the prediction covered every span.
    is_covered = all(span.key in predicted_spans for span in gold.spans)
    done = merge_tasks(gold.done, *tasks) if is_covered else gold.done
    return replace(gold, spans=tuple(map(fill_span, gold.spans)), relations=relations, done=done)
