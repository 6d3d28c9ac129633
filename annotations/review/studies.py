"""Loads the input of validation, and saves it in a job's directory so that every subtask reads the same data."""

from pathlib import Path
from typing import TYPE_CHECKING

from django.db.models import QuerySet

from annotations.corpus.access import Access
from annotations.corpus.models import GOLD, Layer, Note, NoteLayer, Project
from annotations.corpus.training_data import get_trainable_notes
from annotations.review.decisions import get_active_decisions
from annotations.review.evidence_layers import load_evidence_layers
from annotations.review.models import DecidedPlace, Verdict
from lexicon.snapshots import get_project_snapshot
from nlp_engine.document import Document
from nlp_engine.errors import NotEnoughData, UserError

if TYPE_CHECKING:
    from nlp_engine.validation.study import Layers, ReviewedRange, Study


def build_project_study(access: Access, layer_name: str = GOLD) -> Study:
    """Return the validation input for `layer_name`, with the other layers that are evidence and the reviewed ranges."""
    layer = access.get_layer(layer_name)
    documents = load_done_documents(access, layer)
    study = build_study(access.project, list(documents.values()), load_evidence_layers(access, layer, documents))
    study.reviewed = _load_reviewed_ranges(layer, documents)
    return study


def build_study(project: Project, documents: list[Document], layers: Layers) -> Study:
    """Return the validation input for `documents` and `layers`, with the schema, lexicon and triggers of `project`."""
    from annotations.labels.settings import load_saved_triggers
    from nlp_engine.validation.study import Study

    return Study(
        documents, project.schema, layers, get_project_snapshot(project), triggers=load_saved_triggers(project)
    )


def require_done_notes(access: Access, layer: Layer) -> QuerySet[Note]:
    """Return the notes that are done in `layer`, except held-out ones. Raise `NotEnoughData` if there are none."""
    rows = NoteLayer.objects.filter(layer=layer, is_done=True)
    notes = get_trainable_notes(access.project).filter(pk__in=rows.values("note"))
    if notes.exists():
        return notes
    if layer.name != GOLD:
        raise NotEnoughData(f"The layer {layer.name!r} has no note to check: none outside a locked test split is done.")
    message = f"{access.project} has no gold to check: import annotated notes, or annotate some and mark them done."
    if other_layer := access.get_layers().exclude(name=GOLD).order_by("pk").first():
        message += f" Another layer can be checked too, as in `validate --layer {other_layer.name}`."
    raise NotEnoughData(message)


def load_done_documents(access: Access, layer: Layer) -> dict[int, Document]:
    """Return the documents of `layer` by note ID, for the notes that `require_done_notes` returns."""
    return dict(access.iterate_documents(layer.name, require_done_notes(access, layer)))


def save_study(study: Study, directory: Path) -> None:
    """Save `study` and its lexicon under `directory`."""
    study.save(directory / "study")
    if study.lexicon and not (directory / "lexicon").exists():
        study.lexicon.save(directory / "lexicon")


def load_study(directory: Path) -> Study:
    """Load the study saved under `directory`. Raise `UserError` if deleting notes has removed it."""
    from nlp_engine.lexical import Lexicon
    from nlp_engine.validation.study import Study

    if not (directory / "study").exists():
        raise UserError("Notes were deleted while this check ran. Start a new one.")
    return Study.load(directory / "study", Lexicon.open(directory / "lexicon"))


def _load_reviewed_ranges(layer: Layer, documents: dict[int, Document]) -> list[ReviewedRange]:
    """Return the ranges of the accepted span findings in `documents`, except those of cosmetic fixes.

    Validation skips these ranges. A dismissed finding is found again and stored closed, so that an undo can reopen it.
    """
    from nlp_engine.validation.study import ReviewedRange

    decisions = get_active_decisions().filter(layer=layer, against="", verdict=Verdict.ACCEPTED)
    items = DecidedPlace.objects.filter(decision__in=decisions, task="concepts").order_by("pk")
    rows = items.exclude(kind__in=("punctuation", "duplicate")).values_list("note", "start", "end")
    return [
        ReviewedRange(documents[note_id].name, start, end, accepted=True)
        for note_id, start, end in rows
        if note_id in documents and start is not None and end is not None
    ]
