"""Selects the notes and tasks of a layer that may be scored against gold."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from django.db.models import Q, QuerySet

from annotations.corpus.access import Access
from annotations.corpus.layer_provenance import get_provenance
from annotations.corpus.models import GOLD, Layer, NoteLayer, Seeding
from annotations.corpus.models.notes import decode_annotations
from annotations.corpus.note_sets import get_note_set
from nlp_engine.document import Annotations, Task
from nlp_engine.errors import UserError
from nlp_engine.tasks import TASK_SPECS, sort_tasks

NOTE_IDS_PER_CHUNK = 250


class NoteComparison(NamedTuple):
    """The two layers of one note, and the tasks that its gold is done for, grouped by whether they are scored."""

    note_id: int
    gold: Annotations
    predicted: Annotations
    scored: list[Task]
    left_out: list[Task]  # the layer's model was trained on this text, a near-copy of it, or a note of its patient
    missing: list[Task]  # the layer is not done for the task


class LayerComparison:
    """Compares `layer` with gold on `note_set`. With `unassisted`, it omits the notes pre-annotated from the layer."""

    def __init__(self, access: Access, layer: str, note_set: str = "", *, unassisted: bool = False) -> None:
        if layer == GOLD:
            raise UserError("Gold is what other layers are scored against. Name another layer.")
        self.access, self.unassisted = access, unassisted
        self.gold, self.layer = access.get_layer(GOLD), access.get_layer(layer)
        self.provenance = get_provenance(self.layer)
        if self.provenance.models and not self.provenance.marks_related_notes:
            raise UserError(
                f"An earlier release predicted the layer {layer!r}, and its upgrade did not finish. Predict again."
            )
        self.cache_scope = {"layer": self.layer, "note_set": note_set, "unassisted": unassisted}
        self.schema = access.project.schema
        self.given = sort_tasks(self.provenance.given)
        self.note_set_id = get_note_set(access, note_set).pk if note_set else None  # a name may pass to another set

    def can_score_task(self, task: Task, trained_on: Iterable[str]) -> bool:
        """Return whether `task` may be scored on a note that the models of the tasks `trained_on` were trained on.

        Such a model inflates the score of its own task, and of each task that reads its output.
        """
        dependencies = {task, *TASK_SPECS[task].inputs}
        return dependencies.difference(self.given).isdisjoint(trained_on)

    def get_pre_annotations(self) -> QuerySet[Seeding]:
        """Return the copies from the layer into gold. Models make similar errors, so all model layers count as one.

        A corrected copy also has those of its original layer.
        """
        names = {self.layer.name, self.provenance.corrects}
        model_names = set(self.access.get_layers().filter(kind=Layer.Kind.MODEL).values_list("name", flat=True))
        is_source = Q(layer__in=names | model_names if names & model_names else names)
        return Seeding.objects.filter(is_source, note__project=self.access.project, is_undone=False)

    def get_rows(self) -> QuerySet[NoteLayer]:
        """Return the rows of both layers that are done for some task."""
        rows = self.access.get_annotation_rows().filter(layer__in=[self.gold, self.layer], is_done=True)
        if self.unassisted:
            rows = rows.exclude(note__in=self.get_pre_annotations().values("note"))
        return rows.filter(note__sets=self.note_set_id) if self.note_set_id else rows

    def compare_chunk(self, chunk: int) -> Iterator[NoteComparison]:
        """Yield each note with gold in the range of IDs that has the number `chunk`."""
        rows = self.get_rows().filter(note__gte=chunk * NOTE_IDS_PER_CHUNK, note__lt=(chunk + 1) * NOTE_IDS_PER_CHUNK)
        contents = {row[:2]: row[2:] for row in rows.values_list("note", "layer", "content", "trained_on")}
        for note_id in sorted(note_id for note_id, layer_id in contents if layer_id == self.gold.pk):
            gold = decode_annotations(contents[note_id, self.gold.pk][0])
            content, trained_on = contents.get((note_id, self.layer.pk), (b"{}", ()))
            predicted = decode_annotations(content)
            comparison = NoteComparison(note_id, gold, predicted, [], [], [])
            for task in gold.done:
                if task in self.given:
                    continue
                if task not in predicted.done:
                    comparison.missing.append(task)
                elif self.can_score_task(task, trained_on):
                    comparison.scored.append(task)
                else:
                    comparison.left_out.append(task)
            yield comparison
