"""Maps an import's labels to a project's, and merges schemas."""

from msgspec.structs import replace

from nlp_engine.document import Document
from nlp_engine.editing.builder import AnnotationBuilder
from nlp_engine.formats.core.options import Options
from nlp_engine.io.report import Report
from nlp_engine.schema import COLOURS, Schema


def has_label_mapping(options: Options) -> bool:
    return bool(options.span_labels or options.relation_labels or options.document_labels)


def map_labels(document: Document, options: Options, report: Report) -> Document:
    """Return `document` with its labels renamed or removed as `options` specify, and report the removals."""
    draft = AnnotationBuilder(document)
    for span in document.spans:
        if label := options.span_labels.get(span.label, span.label):
            draft.spans[span.id] = replace(span, label=label)
        else:
            draft.remove_span(span.id)
    for event in list(draft.events.values()):
        draft.events[event.id] = replace(event, label=options.span_labels.get(event.label) or event.label)
    for relation in list(draft.relations.values()):
        if label := options.relation_labels.get(relation.label, relation.label):
            draft.relations[relation.id] = replace(relation, label=label)
        else:
            del draft.relations[relation.id]
    draft.labels = {}
    for name, value in document.labels.items():
        if (label := options.document_labels.get(name, name)) and draft.labels.setdefault(label, value) != value:
            report.add_loss("Annotations not read", f"note {document.name}", f"{name} contradicts {label}")
    result = draft.finish()
    for part in ("spans", "relations", "events", "sets", "labels"):
        removed_count = len(getattr(document, part)) - len(getattr(result, part))
        report.add_remark(f"Left out as asked: {part}", f"note {document.name}", count=removed_count)
    return result


def remove_mapped_labels(schema: Schema, options: Options) -> Schema:
    """Return `schema` without the entries that `options` rename. The new names come from the annotations."""
    renamed = {old_name for old_name, new_name in options.span_labels.items() if old_name != new_name}
    return replace(
        schema,
        spans=tuple(entry for entry in schema.spans if entry.name not in renamed),
        relations=tuple(
            entry
            for entry in schema.relations
            if options.relation_labels.get(entry.name, entry.name) == entry.name
            and not any(renamed.intersection(pair) for pair in entry.pairs)
        ),
        labels=tuple(
            entry for entry in schema.labels if options.document_labels.get(entry.name, entry.name) == entry.name
        ),
    )


def merge_schemas(schema: Schema, addition: Schema) -> Schema:
    """Return `schema` plus the entries and values of `addition` that it lacks."""
    if schema == Schema():
        return addition
    spans = {entry.name: entry for entry in schema.spans}
    relations = {entry.name: entry for entry in schema.relations}
    labels = {entry.name: entry for entry in schema.labels}
    for span in addition.spans:
        existing_span = spans.setdefault(span.name, replace(span, colour=COLOURS[len(spans) % len(COLOURS)]))
        spans[span.name] = existing_span.merge(span)
    for relation in addition.relations:
        existing_relation = relations.setdefault(relation.name, relation)
        pairs = existing_relation.pairs
        if pairs and not schema.declared:
            pairs = tuple(dict.fromkeys(pairs + relation.pairs))
        nearest = existing_relation.nearest or relation.nearest
        relations[relation.name] = replace(existing_relation, pairs=pairs, nearest=nearest)
    for label in addition.labels:
        labels[label.name] = labels.get(label.name, label).merge(label)
    extra = addition.extra | schema.extra
    return Schema(tuple(spans.values()), tuple(relations.values()), tuple(labels.values()), schema.declared, extra)
