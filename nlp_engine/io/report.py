"""Reports what an import or export transferred and what it could not, with counts and locations."""

from collections import Counter
from typing import Any

from msgspec import Struct, to_builtins

from nlp_engine.document import Annotations

MAX_LOCATIONS = 1000  # of each kind


class Group(Struct):
    """All events of one kind, with their first locations in `places`."""

    kind: str
    lost: bool  # data was lost; otherwise the group is informational
    count: int = 0
    places: list[str] = []


class Report:
    """The counts, losses and remarks of one import or export."""

    def __init__(self) -> None:
        self.counts = Counter(notes=0)
        self._groups: dict[str, Group] = {}

    def add_loss(self, kind: str, location: str, cause: str = "", count: int = 1) -> None:
        """Record `count` lost items of `kind` at `location`, with their `cause`."""
        self._add_event(kind, location, cause, count, lost=True)

    def add_remark(self, kind: str, location: str, cause: str = "", count: int = 1) -> None:
        """Record `count` events of `kind` at `location` that lose no data."""
        self._add_event(kind, location, cause, count, lost=False)

    def count_annotations(self, layer: Annotations) -> None:
        """Add the annotations of `layer` to `counts`."""
        for noun, items in (
            ("spans", layer.spans),
            ("relations", layer.relations),
            ("events", layer.events),
            ("sets", layer.sets),
            ("document labels", layer.labels),
        ):
            if items:
                self.counts[noun] += len(items)

    @property
    def losses(self) -> dict[str, Group]:
        return {kind: group for kind, group in self._groups.items() if group.lost}

    @property
    def remarks(self) -> dict[str, Group]:
        return {kind: group for kind, group in self._groups.items() if not group.lost}

    @property
    def summary(self) -> str:
        return ", ".join(
            f"{count} {noun.removesuffix('s') if count == 1 else noun}" for noun, count in self.counts.items()
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "counts": dict(self.counts),
            "losses": to_builtins(list(self.losses.values())),
            "remarks": to_builtins(list(self.remarks.values())),
        }

    def describe(self, losses_shown: int = MAX_LOCATIONS, remarks_shown: int = 5) -> str:
        """Return each kind with its count and its first `losses_shown` or `remarks_shown` locations."""
        lines = []
        for group in (*self.losses.values(), *self.remarks.values()):
            locations = group.places[: losses_shown if group.lost else remarks_shown]
            lines += [f"{group.kind}: {group.count}", *(f"  {location}" for location in locations)]
            if len(locations) < len(group.places) or len(locations) == MAX_LOCATIONS:
                lines.append("  ...")
        return "\n".join(lines)

    def __str__(self) -> str:
        return f"{self.summary}\n{self.describe()}".strip()

    def _add_event(self, kind: str, location: str, cause: str, count: int, *, lost: bool) -> None:
        if not count:
            return
        group = self._groups.setdefault(kind, Group(kind, lost))
        group.count += count
        if len(group.places) < MAX_LOCATIONS:
            group.places.append(escape_unprintable(f"{location}: {cause}" if location and cause else location or cause))


def escape_unprintable(message: str) -> str:
    """Return `message` as one printable line of bounded length, which any terminal or database accepts."""
    message = message[:600]
    return (
        message
        if message.isprintable()
        else "".join(character if character.isprintable() else ascii(character)[1:-1] for character in message)
    )


def quote_value(value: object) -> str:
    """Return `value` in quotation marks, truncated to 80 characters."""
    text = str(value)
    return f'"{text[:77]}..."' if len(text) > 80 else f'"{text}"'
