"""Describes the differences between two states of a note's annotations."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from nlp_engine.document import Annotations, Event, Relation, Span, SpanSet
from nlp_engine.editing.delta import compute_delta


class ChangeLine(NamedTuple):
    action: Literal["added", "removed", "changed"]
    item: str  # span, relation, event, set, label or status
    start: int | None
    end: int | None
    before: str
    after: str


def describe_changes(text: str, old: Annotations, new: Annotations) -> Iterator[ChangeLine]:
    """Yield a line for each item that differs between `old` and `new`, quoting spans from `text`."""
    delta = compute_delta(old, new)
    spans = [{span.id: span for span in side.spans} for side in (old, new)]
    for kind in ("spans", "relations", "events", "sets"):
        before, after = ({item.id: item for item in getattr(side, kind)} for side in (delta.before, delta.after))
        for item_id in before | after:
            old_description = _describe_item(before[item_id], text, spans[0]) if item_id in before else ""
            new_description = _describe_item(after[item_id], text, spans[1]) if item_id in after else ""
            item = after.get(item_id) or before[item_id]
            offsets = (item.start, item.end) if isinstance(item, Span) else (None, None)
            yield _build_line(kind.removesuffix("s"), offsets, old_description, new_description)
    for name in delta.before.labels | delta.after.labels:
        old_description, new_description = (
            f"{name} = {side.labels[name]}" if name in side.labels else "" for side in (old, new)
        )
        yield _build_line("label", (None, None), old_description, new_description)
    if old.done != new.done:
        old_description, new_description = (
            f"done: {', '.join(side.done)}" if side.done else "not done" for side in (old, new)
        )
        yield _build_line("status", (None, None), old_description, new_description)


def _build_line(item: str, offsets: tuple[int | None, int | None], before: str, after: str) -> ChangeLine:
    if before and after:
        return ChangeLine("changed", item, *offsets, before, after)
    return ChangeLine("added" if after else "removed", item, *offsets, before, after)


def _describe_item(item: Span | Relation | Event | SpanSet, text: str, spans: dict[str, Span]) -> str:
    """Return a description of `item`, with the text of the `spans` that it refers to."""

    def quote_spans(*ids: str) -> list[str]:
        return [f"“{spans[item_id].quote(text)}”" if item_id in spans else item_id for item_id in ids]

    match item:
        case Span():
            details = [
                *(f"{name}: {value}" for name, value in item.attributes.items()),
                *(link.id for link in item.links),
            ]
            return f"{quote_spans(item.id)[0]} {item.label}" + (f" ({', '.join(details)})" if details else "")
        case Relation():
            return f" {item.label} → ".join(quote_spans(item.head, item.tail))
        case Event():
            return f"{item.label}: {', '.join(quote_spans(item.trigger, *(name for _, name in item.arguments)))}"
        case SpanSet():
            return f"{item.label}: {', '.join(quote_spans(*item.members))}"
