"""A schema's history as a sequence of label mappings, in which an undo cancels the step that it reverts."""

from collections.abc import Iterable
from uuid import uuid4

from nlp_engine.document import FrozenStruct
from nlp_engine.editing.label_mapping import Kind, LabelMapping
from nlp_engine.schema import Schema


class MappingStep(FrozenStruct, frozen=True):
    """One rename, merge or deletion, or the undo of the step `undoes`.

    `inverse` maps data written after the step to the earlier names. It is empty for a merge and a deletion.
    """

    id: str
    mapping: LabelMapping
    inverse: LabelMapping
    undoes: str | None = None

    def invert(self) -> MappingStep:
        return MappingStep(uuid4().hex, self.inverse, self.mapping, self.id)


def build_rename_step(schema: Schema, kind: Kind, old: str, new: str | None) -> MappingStep:
    """Build the step from `old` to `new`: a merge if `schema` already has `new`, and a deletion if `new` is None."""
    inverse = LabelMapping()
    if new is not None and all(entry.name != new for entry in getattr(schema, kind)):
        inverse_names: dict[str, str | None] = {new: old}
        inverse = LabelMapping(**{kind: inverse_names})
    return MappingStep(uuid4().hex, LabelMapping(**{kind: {old: new}}), inverse)


def get_effective_steps(steps: Iterable[MappingStep]) -> list[MappingStep]:
    """Return `steps` in order, without the pairs of a step and its undo."""
    effective_steps: dict[str, MappingStep] = {}
    for step in steps:
        if step.undoes in effective_steps:
            del effective_steps[step.undoes]
        else:
            effective_steps[step.id] = step
    return list(effective_steps.values())


def compose_steps(steps: Iterable[MappingStep]) -> LabelMapping:
    mapping = LabelMapping()
    for step in get_effective_steps(steps):
        mapping = mapping.compose(step.mapping)
    return mapping
