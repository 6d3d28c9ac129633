"""Copies one layer's annotations into another."""

from msgspec.structs import replace

from nlp_engine.document import Annotations, Document
from nlp_engine.editing.builder import AnnotationBuilder


def copy_annotations(document: Document, source: Annotations, *, mark_done: bool = False) -> Document:
    """Return `document` with the annotations of `source`, without their scores.

    A span or relation that both have keeps its ID, and the rest get unused IDs. Document labels that `source` lacks are
    kept, and so are the spans if `source` has only labels. A task whose annotations are replaced is reopened, unless
    `mark_done` is set and `source` has completed it.
    """
    draft = AnnotationBuilder(document)
    if source.spans or "concepts" in source.done:
        _copy_spans(draft, document, source)
        draft.done &= {"labels"}
    if source.labels:
        draft.labels |= source.labels
        draft.done.discard("labels")
    if mark_done:
        draft.done.update(source.done)
    return draft.finish()


def _copy_spans(draft: AnnotationBuilder, document: Document, source: Annotations) -> None:
    """Replace the spans, relations, events and sets of `draft` by those of `source`."""
    existing_span_ids = {span.key: span.id for span in document.spans}
    existing_relation_ids = {(r.head, r.tail, r.label): r.id for r in document.relations}
    new_ids = {span.id: existing_span_ids.pop(span.key, "") or draft.allocate_id("T") for span in source.spans}
    new_ids |= {event.id: draft.allocate_id("E") for event in source.events}
    draft.spans = {
        new_ids[span.id]: replace(span, id=new_ids[span.id], score=None, evidence={}) for span in source.spans
    }
    draft.relations, draft.events, draft.sets = {}, {}, {}
    for relation in source.relations:
        head, tail = new_ids[relation.head], new_ids[relation.tail]
        item_id = existing_relation_ids.pop((head, tail, relation.label), None) or draft.allocate_id("R")
        draft.relations[item_id] = replace(
            relation, id=item_id, head=head, tail=tail, score=None, evidence=None, extra={}
        )
    for event in source.events:
        arguments = tuple((role, new_ids[name]) for role, name in event.arguments)
        draft.events[new_ids[event.id]] = replace(
            event, id=new_ids[event.id], trigger=new_ids[event.trigger], arguments=arguments
        )
    for group in source.sets:
        item_id = draft.allocate_id("S")
        draft.sets[item_id] = replace(group, id=item_id, members=tuple(new_ids[name] for name in group.members))
