"""Computes the agreement between a project's layers, and lists the disagreements behind each score."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import batched, combinations, groupby
from typing import Any

from django.core.cache import cache
from django.db.models import Count
from msgspec import Struct

from annotations.corpus.access import Access
from annotations.corpus.assistance import get_assistance
from annotations.corpus.models import Layer, NoteLayer
from annotations.corpus.models.notes import decode_annotations
from annotations.corpus.streaming import NOTE_BATCH_SIZE
from nlp_engine.document import Annotations, Task
from nlp_engine.errors import UserError
from nlp_engine.evaluation.agreement import Agreement, match_annotators
from nlp_engine.evaluation.matching import EXACT, Match

Scores = dict[str, dict[str, Any]]


class PairAgreement(Struct):
    layers: tuple[str, str]
    notes: int
    scores: Scores


class TeamAgreement(Struct):
    """Agreement on unassisted work. If any work was assisted, `including_assisted` has the figures for all of it."""

    layers: list[str]
    overall: Scores
    pairs: list[PairAgreement]
    including_assisted: TeamAgreement | None = None


def get_annotator_layers(access: Access) -> list[Layer]:
    """Return the annotators' layers, ordered by name."""
    return list(access.get_layers().filter(kind=Layer.Kind.ANNOTATOR).order_by("name"))


def get_layers_by_name(access: Access, names: Sequence[str]) -> list[Layer]:
    """Return the layers with the given `names`. Raise `UserError` if a name is repeated or unknown."""
    if len(set(names)) != len(names):
        raise UserError("Name each layer once.")
    return [access.get_layer(name) for name in names]


def compute_team_agreement(access: Access, layers: Sequence[Layer]) -> TeamAgreement:
    """Return the pairwise and overall agreement of `layers`. The result is cached until a layer changes."""

    def summarize_agreement(agreement: Agreement) -> TeamAgreement:
        pairs = [
            PairAgreement(pair, note_count, agreement.score_pair(*pair))
            for pair, note_count in sorted(agreement.notes.items())
        ]
        return TeamAgreement([layer.name for layer in layers], agreement.score_all_pairs(), pairs)

    def compute_uncached() -> TeamAgreement:
        assisted_layers = find_assisted_layers(access, layers)
        unassisted, combined = Agreement(access.project.schema), Agreement(access.project.schema)
        for note_id, annotations_by_layer in iter_completed_layers(layers, min_layers=2):
            unassisted.add_note(
                {name: layer for name, layer in annotations_by_layer.items() if (note_id, name) not in assisted_layers}
            )
            if assisted_layers:
                combined.add_note(annotations_by_layer)
        result = summarize_agreement(unassisted)
        if combined.notes.total() > unassisted.notes.total():
            result.including_assisted = summarize_agreement(combined)
        return result

    revisions = ((layer.pk, layer.revision) for layer in layers)
    cache_key = hash(
        (access.project.key, access.project.schema_json, get_assistance(access.project).count(), *revisions)
    )
    return cache.get_or_set(f"agreement-{cache_key}", compute_uncached) or compute_uncached()


def find_assisted_layers(access: Access, layers: Sequence[Layer]) -> set[tuple[int, str]]:
    """Return each (note ID, layer name) at which one of `layers` is not independent work.

    A copy of the unassisted work of an annotator who is not among `layers` is still independent of the others.
    """
    names = {layer.name for layer in layers}
    independent_names = {layer.name for layer in get_annotator_layers(access)} - names
    sources: dict[tuple[int, str], set[str]] = defaultdict(set)
    for note_id, source, target in get_assistance(access.project).values_list("note", "layer", "target").iterator():
        sources[note_id, target].add(source)
    return {
        (note_id, target)
        for (note_id, target), source_names in sources.items()
        if target in names and any(name not in independent_names or (note_id, name) in sources for name in source_names)
    }


def iter_disagreements(
    access: Access, layers: Sequence[Layer], task: Task, label: str = "", *, including_assisted: bool = False
) -> Iterator[tuple[int, tuple[str, str], Match]]:
    """Yield (note ID, pair of layer names, match) for each disagreement on `task` between two of `layers`.

    A non-empty `label` restricts the result to that label, class or attribute.
    """
    schema = access.project.schema
    assisted_layers = set() if including_assisted else find_assisted_layers(access, layers)
    for note_id, annotations_by_layer in iter_completed_layers(layers, min_layers=2):
        for pair in combinations([name for name in annotations_by_layer if (note_id, name) not in assisted_layers], 2):
            for match in match_annotators(annotations_by_layer[pair[0]], annotations_by_layer[pair[1]], schema):
                cell = match.cell
                if cell.task != task or cell.gold == cell.predicted or (task != "labels" and cell.measure != EXACT):
                    continue
                names = [cell.measure] if task == "labels" else [cell.gold, cell.predicted]
                is_attribute = task == "attributes" and any(name and name.startswith(f"{label}=") for name in names)
                if not label or label in names or is_attribute:
                    yield note_id, pair, match


def iter_completed_layers(
    layers: Sequence[Layer], *, min_layers: int = 1, note_ids: Sequence[int] | None = None
) -> Iterator[tuple[int, dict[str, Annotations]]]:
    """Yield each note's ID with the annotations of its completed layers, by name and in the order of `layers`.

    `note_ids` defaults to the notes that at least `min_layers` of `layers` have completed.
    """
    done_rows = NoteLayer.objects.filter(layer__in=layers, is_done=True)
    if note_ids is None:
        counts = done_rows.values("note").annotate(layer_count=Count("pk")).filter(layer_count__gte=min_layers)
        note_ids = list(counts.order_by("note").values_list("note", flat=True))
    for id_batch in batched(note_ids, NOTE_BATCH_SIZE, strict=False):
        rows = done_rows.filter(note__in=id_batch).order_by("note").values_list("note", "layer", "content")
        for note_id, note_rows in groupby(rows, key=lambda row: row[0]):
            contents = {layer_id: content for _, layer_id, content in note_rows}
            completed_layers = [layer for layer in layers if layer.pk in contents]
            yield note_id, {layer.name: decode_annotations(contents[layer.pk]) for layer in completed_layers}
