"""Reads stored findings under the current label names.

A row keeps the names of its `schema_revision` and is mapped on read, so it follows a rename, a merge, a deletion and
the undo of each.
"""

import re

import msgspec
from msgspec.structs import replace

from annotations.corpus.models import Project
from annotations.corpus.schema_store import get_mapping_steps
from annotations.review.models import DecidedPlace, SecondOpinion, StoredFinding
from nlp_engine.editing.edits import Edit
from nlp_engine.editing.label_mapping import KINDS, Kind, LabelMapping
from nlp_engine.editing.schema_history import MappingStep, compose_steps, get_effective_steps
from nlp_engine.schema import RelationType
from nlp_engine.validation.finding import Finding, compute_digest

_KIND_BY_TASK: dict[str, Kind] = {"relations": "relations", "labels": "labels"}
_decode_edits = msgspec.json.Decoder(tuple[Edit, ...]).decode


class LabelHistory:
    """The label mappings of `project`, cached for one request. With `until`, they lead to that revision's names."""

    def __init__(self, project: Project, until: int | None = None) -> None:
        self._project = project
        self._until = project.schema_revision if until is None else until
        self._mappings = {self._until: LabelMapping()}

    def get_mapping(self, schema_revision: int) -> LabelMapping:
        """Return the mapping from the label names at `schema_revision` to the current ones."""
        if schema_revision not in self._mappings:
            self._mappings[schema_revision] = compose_steps(self._get_steps(schema_revision, self._until))
        return self._mappings[schema_revision]

    def get_label(self, task: str, label: str, schema_revision: int) -> str | None:
        """Return the current name of the `label` of a finding, or None if it has been deleted."""
        return self.get_mapping(schema_revision).map_name(_KIND_BY_TASK.get(task, "spans"), label)

    def read_finding(self, row: StoredFinding) -> Finding | None:
        """Return the finding of `row`, or None if it names a deleted label."""
        return map_finding(row.finding, self.get_mapping(row.schema_revision))

    def get_original_mapping(self) -> LabelMapping:
        """Return the mapping from the current names to the first ones. The target of a merge keeps its name."""
        return compose_steps(self._get_steps(self._until, 0)) if self._until else LabelMapping()

    def _get_steps(self, source_revision: int, target_revision: int) -> list[MappingStep]:
        """Return the mapping steps from `source_revision` to `target_revision`, inverted if the target is earlier."""
        first, last = sorted((source_revision, target_revision))
        later_ids = {step.id for step in get_mapping_steps(self._project, last)}
        steps = get_effective_steps(
            step for step in get_mapping_steps(self._project, first) if step.id not in later_ids
        )
        return steps if source_revision == first else [step.invert() for step in reversed(steps)]


def map_finding(finding: Finding, mapping: LabelMapping) -> Finding | None:
    """Return `finding` with its label names mapped by `mapping`, or None if it names a deleted label."""
    if not mapping:
        return finding
    kind = _KIND_BY_TASK.get(finding.task, "spans")
    edits, label = mapping.map_edits(finding.edits), mapping.map_name(kind, finding.label)
    allow = finding.allow and map_relation_type(finding.allow, mapping)
    if edits is None or label is None or (finding.allow and not allow):
        return None
    alternatives = tuple(
        replace(alternative, edits=alternative_edits, action=map_text(alternative.action, mapping))
        for alternative in finding.alternatives
        if (alternative_edits := mapping.map_edits(alternative.edits)) is not None and alternative_edits != edits
    )
    occurrences = finding.places
    if finding.task in ("concepts", "relations"):  # in the other tasks, the label of an occurrence is a value
        occurrences = tuple(
            replace(occurrence, label=mapping.map_name(kind, occurrence.label) or "") for occurrence in occurrences
        )
    texts = {field: map_text(getattr(finding, field), mapping) for field in ("reason", "action", "title")}
    texts["topic"] = _rename_topic(finding, label) if finding.topic else ""
    return replace(
        finding, edits=edits, label=label, allow=allow, alternatives=alternatives, places=occurrences, **texts
    )


def get_current_key(item: DecidedPlace | SecondOpinion, example: Finding, history: LabelHistory) -> str | None:
    """Return the key of `item` under the current names. `example` is any finding on the same note."""
    if not (mapping := history.get_mapping(item.schema_revision)) or not (edits := _decode_edits(item.edits_json)):
        return item.key
    mapped_edits = mapping.map_edits(edits)
    return None if mapped_edits is None else replace(example, edits=mapped_edits).key


def map_relation_type(relation_type: RelationType, mapping: LabelMapping) -> RelationType | None:
    """Return `relation_type` with the new names, or None if it or all of its pairs have been deleted."""
    pairs = ((mapping.map_name("spans", head), mapping.map_name("spans", tail)) for head, tail in relation_type.pairs)
    remaining_pairs = tuple(dict.fromkeys((head, tail) for head, tail in pairs if head and tail))
    name = mapping.map_name("relations", relation_type.name)
    return replace(relation_type, name=name, pairs=remaining_pairs) if name and remaining_pairs else None


def map_text(text: str, mapping: LabelMapping) -> str:
    """Replace the label names in `text`, except between quotation marks, which enclose words of a note."""
    names = {old: new for kind in KINDS for old, new in mapping.get_names(kind).items() if new}
    if not names:
        return text
    choices = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.sub(rf"“[^“”]*”|(?<![\w-])(?:{choices})(?![\w-])", lambda match: names.get(match[0], match[0]), text)


def get_stable_pattern(finding: Finding, original_mapping: LabelMapping) -> str:
    """Return the pattern ID of `finding` under the first label names, which earlier decisions refer to."""
    if original_mapping and finding.pattern in (
        compute_digest(finding.title),
        compute_digest(finding.title.casefold()),
    ):
        title = map_text(finding.title, original_mapping)
        return compute_digest(title if finding.pattern == compute_digest(finding.title) else title.casefold())
    return finding.pattern


def _rename_topic(finding: Finding, label: str) -> str:
    """Return the trigger topic of `finding` once its document label is named `label`."""
    from nlp_engine.labels.topics import Label

    if finding.topic.startswith(f"{finding.label}="):  # the topic of one value
        return label + finding.topic.removeprefix(finding.label)
    return next(iter(Label(label, ("Y", "N")).topics))
