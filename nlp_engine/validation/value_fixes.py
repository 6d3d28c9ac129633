"""Findings that change one value: an assertion or another attribute, a relation or a document label."""

from collections.abc import Iterator

from nlp_engine.document import ASSERTION, AttributeValue, Document, Relation, Span, get_attribute_task
from nlp_engine.editing.edits import AddRelation, Edit, RelabelRelation, RemoveRelation, SetAttribute, SetLabel, Shape
from nlp_engine.schema import ASSERTION_TYPE, Schema, format_attribute_value
from nlp_engine.validation.finding import Finding, Kind, Occurrence, compute_digest, quote_text

NO_VALUE = "unset"


def build_attribute_finding(
    note: Document,
    span: Span,
    name: str,
    value: AttributeValue | None,
    score: float,
    reason: str,
    places: tuple[Occurrence, ...] = (),
    cue: str = "",
) -> Finding:
    """Return the finding that sets the attribute `name` of `span` to `value`. Those with one `cue` are a pattern."""
    words, old_value = span.quote(note.text), span.attributes.get(name)
    subject = f"Spans near {quote_text(cue.lower())} are" if cue else f"{quote_text(words)} is"
    old_text, new_text = (format_attribute_value(item) or NO_VALUE for item in (old_value, value))
    if name == ASSERTION:
        title = f"{subject} {old_value or 'without an assertion'}, not {value}"
        action = f"Mark {quote_text(words)} as {value}"
    else:
        title = f"{subject} {old_text}, not {new_text}, in {name}"
        action = f"Set {name} of {quote_text(words)} to {new_text}"
    return Finding(
        note=note.name,
        start=span.start,
        end=span.end,
        task=get_attribute_task(name),
        kind="label",
        score=score,
        reason=reason,
        edits=(SetAttribute(id=span.id, expect=Shape.from_span(span), name=name, value=value, was=old_value),),
        action=action + (f", not {old_text}" if old_value else ""),
        label=span.label,
        pattern=compute_digest(title.casefold()),
        title=title,
        phrase=words,
        places=places,
    )


def find_attribute_differences(
    reference: Document, candidate: Document, schema: Schema, score: float, source: str
) -> Iterator[Finding]:
    """Yield findings that would give the spans of `reference` the assertions and attributes of `candidate`."""
    span_by_key, attribute_types = {span.key: span for span in reference.spans}, schema.closed_attributes
    are_both_done = "attributes" in reference.done and "attributes" in candidate.done
    for span in candidate.spans:
        if not (reference_span := span_by_key.get(span.key)):
            continue
        for attribute in (ASSERTION_TYPE, *attribute_types.get(span.label, {}).values()):
            old_class, new_class = attribute.get_class(reference_span), attribute.get_class(span)
            is_known = None not in (old_class, new_class) and (are_both_done or (old_class and new_class))
            if is_known and old_class != new_class:
                value, reason = span.attributes.get(attribute.name), f"{source} has {new_class or 'no value'}."
                yield build_attribute_finding(reference, reference_span, attribute.name, value, score, reason)


def build_relation_finding(
    note: Document,
    head: Span,
    tail: Span,
    old: Relation | None,
    label: str | None,
    score: float,
    reason: str,
    places: tuple[Occurrence, ...] = (),
) -> Finding:
    """Return the finding that replaces the relation `old` by one from `head` to `tail` with `label`, or by none."""
    pair = f"{quote_text(head.quote(note.text))} → {quote_text(tail.quote(note.text))}"
    kind: Kind
    edits: tuple[Edit, ...]
    if old is None:
        kind, action, title = "missing", f"Add {label}: {pair}", f"{pair} lacks {label}"
        edits = (AddRelation(Shape.from_span(head), Shape.from_span(tail), label or ""),)
    elif label is None:
        kind, action, title = "spurious", f"Remove {old.label}: {pair}", f"{pair} is {old.label}"
        edits = (RemoveRelation(old.id, old.label),)
    elif old.head == head.id:
        kind, action, title = "label", f"Change {old.label} to {label}: {pair}", f"{pair} is {old.label}, not {label}"
        edits = (RelabelRelation(old.id, label, old.label),)
    else:
        kind, action, title = "label", f"Turn {old.label} round, to {label}: {pair}", f"{pair} is the wrong way round"
        edits = (RemoveRelation(old.id, old.label), AddRelation(Shape.from_span(head), Shape.from_span(tail), label))
    return Finding(
        note=note.name,
        start=min(head.start, tail.start),
        end=max(head.end, tail.end),
        task="relations",
        kind=kind,
        score=score,
        reason=reason,
        edits=edits,
        action=action,
        label=old.label if old else label or "",
        pattern=compute_digest(title.casefold()),
        title=title,
        places=places,
    )


def build_label_finding(
    note: Document, name: str, value: str, score: float, reason: str, places: tuple[Occurrence, ...] = ()
) -> Finding:
    old_value = note.labels.get(name)
    title = f"{name} is {old_value or 'not set'}, not {value}"
    return Finding(
        note=note.name,
        start=None,
        end=None,
        task="labels",
        kind="label",
        score=score,
        reason=reason,
        edits=(SetLabel(name, value, old_value),),
        action=f"Set {name} to {value}" + (f", not {old_value}" if old_value else ""),
        label=name,
        pattern=compute_digest(title),
        title=title,
        places=places,
    )
