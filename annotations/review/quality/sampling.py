"""Draws and stores a stratified random sample of a layer's passages."""

import math
from array import array
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import batched

import msgspec
import numpy as np

from annotations.corpus.access import Access
from annotations.corpus.models import Layer
from annotations.corpus.streaming import NOTE_BATCH_SIZE
from annotations.corpus.training_data import get_trainable_notes
from annotations.review.finding_state import load_documents_by_id
from annotations.review.layer_documents import iter_layer_documents
from annotations.review.listings import get_current_listing, get_open_findings
from annotations.review.models import QualitySample, SampledPassage
from annotations.review.quality.items import can_be_missing, list_items
from nlp_engine.document import Document, Task
from nlp_engine.errors import NotEnoughData
from nlp_engine.progress import Progress
from nlp_engine.validation.error_estimation import draw_sample
from nlp_engine.validation.passages import split_passages, sum_by_passage


@dataclass
class _Population:
    """Every passage that can be drawn, as parallel arrays, and the number of annotations by label."""

    note_ids: array[int] = field(default_factory=lambda: array("q"))
    starts: array[int] = field(default_factory=lambda: array("q"))
    ends: array[int] = field(default_factory=lambda: array("q"))
    scores: array[float] = field(default_factory=lambda: array("d"))
    item_counts: Counter[str] = field(default_factory=Counter)

    def add_note(self, note_id: int, note: Document, task: Task, findings: list[tuple[int, float]] | None) -> None:
        """Add the passages of `note`. `findings` are (offset, score), or None if validation does not read the note."""
        items, passages = list(list_items(note, task)), split_passages(note, task)
        self.item_counts.update(item.label for item in items)
        item_counts = sum_by_passage(passages, ((item.offset, 1) for item in items))
        scores = [math.nan] * len(passages) if findings is None else sum_by_passage(passages, findings)
        for (start, end), item_count, score in zip(passages, item_counts, scores, strict=True):
            if item_count or can_be_missing(task):
                self.note_ids.append(note_id)
                self.starts.append(start)
                self.ends.append(end)
                self.scores.append(score)


def draw_quality_sample(
    access: Access, layer_name: str, task: Task, size: int, progress: Progress
) -> tuple[QualitySample, list[SampledPassage]]:
    """Return an unsaved sample of `size` passages from `layer_name` for `task`, and its unsaved passages."""
    layer = access.get_layer(layer_name)
    schema_revision = access.project.schema_revision
    population = _read_population(access, layer, task, progress)
    if not population.scores:
        raise NotEnoughData(
            f"No note in the layer {layer_name!r} is marked done for {task}, so there is nothing to sample."
        )
    drawn = draw_sample(np.array(population.scores), size, np.random.default_rng())
    notes = load_documents_by_id(access, layer, {population.note_ids[index] for index, _ in drawn.passages})
    items_by_note = {note_id: list(list_items(note, task)) for note_id, note in notes.items()}
    sample = QualitySample(
        layer=layer,
        task=task,
        revision=layer.revision,
        schema_revision=schema_revision,
        stratum_sizes=drawn.stratum_sizes,
        item_counts=dict(population.item_counts.most_common()),
    )
    passages = []
    for index, stratum in drawn.passages:
        note_id, start, end = population.note_ids[index], population.starts[index], population.ends[index]
        items = [item for item in items_by_note.get(note_id, ()) if start <= item.offset < end]
        items_json = msgspec.json.encode(sorted(items, key=lambda item: item.offset))
        passages.append(
            SampledPassage(sample=sample, note_id=note_id, start=start, end=end, stratum=stratum, items_json=items_json)
        )
    return sample, passages


def save_quality_sample(access: Access, sample: QualitySample, passages: list[SampledPassage]) -> int:
    """Save `sample` in place of an unfinished one, and return the number of `passages` whose note still exists.

    Only those passages are saved. The caller holds the project lock.
    """
    QualitySample.objects.filter(layer=sample.layer, task=sample.task, passages__checked=None).delete()
    sample.save()
    notes = access.get_notes().filter(pk__in={passage.note_id for passage in passages})
    existing_ids = set(notes.values_list("pk", flat=True))
    return len(SampledPassage.objects.bulk_create(passage for passage in passages if passage.note_id in existing_ids))


def _read_population(access: Access, layer: Layer, task: Task, progress: Progress) -> _Population:
    """Return the passages of the notes of `layer` that are done for `task`, scored by their open findings."""
    population, listing = _Population(), get_current_listing(access, layer.name)
    validated_ids = set(get_trainable_notes(access.project).values_list("pk", flat=True))
    documents = iter_layer_documents(access, layer.name, progress)
    done_notes = ((note_id, note) for note_id, note in documents if task in note.done and note.text)
    for batch in batched(done_notes, NOTE_BATCH_SIZE, strict=False):
        finding_scores = defaultdict(list)
        for row in get_open_findings(listing).filter(task=task, note__in=[note_id for note_id, _ in batch]):
            finding_scores[row.note_id].append((row.finding.start or 0, row.score))
        for note_id, note in batch:
            population.add_note(note_id, note, task, finding_scores[note_id] if note_id in validated_ids else None)
    return population
