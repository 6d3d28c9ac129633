"""Validates and plans the rename, merge or deletion of a label throughout a project."""

from dataclasses import dataclass, field

from annotations.corpus.access import Access
from annotations.corpus.label_usage import count_uses, find_merge_conflicts, has_merge_conflict
from annotations.corpus.models import Layer
from annotations.corpus.schema_changes import ChangePlan, check_no_import
from nlp_engine.document import Document
from nlp_engine.editing.label_mapping import ConflictPolicy, Kind
from nlp_engine.editing.schema_history import build_rename_step
from nlp_engine.errors import StaleEdit, UserError
from nlp_engine.io.markup import format_count
from nlp_engine.schema import Schema, check_label_name

MAX_LISTED_CONFLICTS = 3


def check_rename(access: Access, kind: Kind, old: str, new: str | None) -> None:
    """Raise `UserError` if the schema entry `old` cannot be renamed to `new`, or deleted if `new` is None."""
    names = [entry.name for entry in getattr(access.project.schema, kind)]
    if old not in names:
        raise UserError(f"The schema has no {old!r}.")
    if new == old:
        raise UserError("The new name is the same as the old one.")
    if new is not None and new not in names:
        check_label_name(new)
    check_no_import(access.project)


def check_no_conflicts(access: Access, source: str, target: str) -> None:
    """Raise `StaleEdit` if merging the document label `source` into `target` would discard a value."""
    if conflicts := find_merge_conflicts(access, source, target):
        examples = "; ".join(
            f"note {conflict.name} in {conflict.layer} has {conflict.source_value} and {conflict.target_value}"
            for conflict in conflicts[:MAX_LISTED_CONFLICTS]
        )
        raise StaleEdit(
            f"{source} and {target} have {format_count(len(conflicts), 'conflict')}: {examples}. "
            f"Choose the value to keep: source ({source}), target ({target}) or neither."
        )


@dataclass
class LabelRename:
    """A rename of `old` to `new`, or a deletion if `new` is None. `keep` resolves conflicts between document labels."""

    access: Access
    kind: Kind
    old: str
    new: str | None
    keep: ConflictPolicy | None
    # By layer ID and note ID, since a note can be transformed twice.
    _use_counts: dict[tuple[int, int], int] = field(default_factory=dict)

    @property
    def use_count(self) -> int:
        """Return the number of annotations that used `old` in the notes transformed so far."""
        return sum(self._use_counts.values())

    def build_plan(self, schema: Schema) -> ChangePlan:
        kind, old, new = self.kind, self.old, self.new
        check_rename(self.access, kind, old, new)
        step = build_rename_step(schema, kind, old, new)
        needs_policy = kind == "labels" and self.keep is None

        def rename_in_note(layer: Layer, note_id: int, document: Document) -> Document:
            self._use_counts[layer.pk, note_id] = use_count = count_uses(document, kind, old)
            if not use_count:
                return document
            if needs_policy and new and layer.kind != Layer.Kind.MODEL and has_merge_conflict(document, old, new):
                raise StaleEdit(f"{old} and {new} now conflict on a note. Merge again and choose the value to keep.")
            return step.mapping.map_document(document, self.keep or "target")

        if new is None:
            reason = f"Deleted {old}"
        else:
            reason = f"Renamed {old} to {new}" if step.inverse else f"Merged {old} into {new}"
        return ChangePlan(reason, [step], lambda note_ids: rename_in_note)
