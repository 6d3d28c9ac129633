"""Selects the other layers that validation uses as evidence. A layer is never evidence for itself, even by a copy."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import batched
from typing import TYPE_CHECKING

from annotations.corpus.access import Access
from annotations.corpus.assistance import get_assistance
from annotations.corpus.layer_provenance import get_provenance, is_independent_of_gold
from annotations.corpus.models import GOLD, Layer
from annotations.corpus.models.notes import decode_annotations
from annotations.corpus.streaming import NOTE_BATCH_SIZE
from nlp_engine.document import Document

if TYPE_CHECKING:
    from nlp_engine.validation.study import Layers


def load_evidence_layers(access: Access, layer: Layer, documents: Mapping[int, Document]) -> Layers:
    """Return the annotations of `documents`, by note ID, in the layers that are independent of `layer`.

    A note is omitted from a layer if it was copied between that layer and `layer`, directly or through others. An
    annotator's work stays evidence for the gold that was adjudicated from it.
    """
    own_names = {layer.name, get_provenance(layer).corrects}
    other_layers = {other.pk: other for other in _select_other_layers(access, own_names)}
    annotator_names = {other.name for other in other_layers.values() if other.kind == Layer.Kind.ANNOTATOR}
    layers: Layers = {}
    for note_ids in batched(documents if other_layers else (), NOTE_BATCH_SIZE, strict=False):
        copies = defaultdict(set)
        records = get_assistance(access.project).filter(note__in=note_ids)
        for note_id, source, target in records.values_list("note", "layer", "target"):
            copies[note_id].add((source, target))
        dependent_names = {
            note_id: _find_reachable(own_names, edges)
            | (_find_reachable(own_names, [edge[::-1] for edge in edges]) - annotator_names)
            for note_id, edges in copies.items()
        }
        rows = access.get_annotation_rows().filter(layer__in=other_layers, note__in=note_ids)
        for layer_id, note_id, content, is_done in rows.values_list("layer", "note", "content", "is_done"):
            name = other_layers[layer_id].name
            if name not in dependent_names.get(note_id, ()) and (is_done or name != GOLD):
                layers.setdefault(name, {})[documents[note_id].name] = decode_annotations(content)
    return layers


def _select_other_layers(access: Access, own_names: set[str]) -> list[Layer]:
    """Return the layers that may be evidence for the layers `own_names`.

    A corrected copy would count its original twice. A model that was trained on the gold only repeats it, so it is
    omitted if the gold is, or may have been copied from, one of `own_names`.
    """
    is_in_gold = GOLD in own_names or get_assistance(access.project).filter(layer__in=own_names).exists()
    return [
        layer
        for layer in access.get_layers().exclude(name__in=own_names)
        if not get_provenance(layer).corrects and (not is_in_gold or is_independent_of_gold(layer))
    ]


def _find_reachable(start_names: Iterable[str], edges: Collection[tuple[str, str]]) -> set[str]:
    """Return `start_names` and every name that a path of (source, target) `edges` leads to from one of them."""
    names = set(start_names)
    while new_names := {target for source, target in edges if source in names} - names:
        names |= new_names
    return names
