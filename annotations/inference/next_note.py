"""Chooses the unfinished note from which the project's model would learn the most."""

import random
from collections.abc import Sequence

from annotations.corpus.access import Access
from annotations.corpus.models import GOLD, Change, NoteLayer
from annotations.corpus.models.notes import encode_task_mask
from annotations.corpus.store import compute_text_digest
from annotations.corpus.training_data import get_trainable_notes
from annotations.inference.pipeline_cache import acquire_bundle
from annotations.inference.schemas import NextNote
from annotations.training.model_store import get_active_models
from nlp_engine.active_learning import rank_by_uncertainty
from nlp_engine.document import Document, Task
from nlp_engine.encoder.ensemble import EncoderEnsemble

MAX_POOL_SIZE = 150  # notes that are ranked for one request
MAX_RECENT_NOTES = 50  # finished notes whose words are discounted
MAX_RECENT_CHANGES = 2000  # log entries that are searched for those notes
MAX_RANKED_CHARACTERS = 5000  # from the start of each note
UNRANKED_METHODS = ("rules", "cnn")  # the first has no uncertainty, and the second would import TensorFlow


def choose_next_note(access: Access, skipped_id: int | None = None) -> NextNote:
    """Return the most useful of a sample of the notes that gold has not completed, other than `skipped_id`.

    The words of notes that were finished after training count less, so the choice moves on without retraining.
    """
    project = access.project
    task: Task = "labels" if project.schema.labels and not project.schema.spans else "concepts"
    done_rows = NoteLayer.objects.filter(layer=access.get_layer(GOLD), is_done=True).values_list("note", "done_mask")
    done_ids = {note_id for note_id, mask in done_rows if mask & encode_task_mask([task])}
    note_ids = list(get_trainable_notes(project).order_by("pk").values_list("pk", flat=True))
    open_ids = [note_id for note_id in note_ids if note_id not in done_ids]
    candidate_ids = [note_id for note_id in open_ids if note_id != skipped_id]
    generator = random.Random(len(done_ids))
    pool = _load_texts(access, generator.sample(candidate_ids, min(len(candidate_ids), MAX_POOL_SIZE)))
    if not pool:
        return NextNote(None, "", "No other unfinished note is left outside the locked test splits.", len(open_ids))
    model = get_active_models(project).filter(task=task).first()
    if model and (model.typed_summary["method"] in UNRANKED_METHODS or not model.notes):
        model = None
    seen_texts = _list_unlearned_texts(access, done_ids, model.training_digests if model else frozenset())
    notes = [Document(name=name, text=text[:MAX_RANKED_CHARACTERS]) for _, name, text in pool]
    if model:
        with acquire_bundle(project) as bundle:
            estimator = bundle.pipeline.models.get(task)
            if isinstance(estimator, EncoderEnsemble):  # its network would import PyTorch
                estimator = estimator.linear_model
            ranking = rank_by_uncertainty(estimator, notes, seen_texts)
        reason = "The model is most uncertain about its words, for its length."
    else:
        ranking = rank_by_uncertainty(None, notes, seen_texts)
        reason = (
            "It has the most common words that finished notes lack, for its length. Train to use the model instead."
        )
    note_id, name, _ = pool[ranking[0]]
    return NextNote(note_id, name, reason, len(open_ids))


def _load_texts(access: Access, note_ids: Sequence[int]) -> list[tuple[int, str, str]]:
    return list(access.get_notes().filter(pk__in=note_ids).order_by("pk").values_list("pk", "name", "text"))


def _list_unlearned_texts(access: Access, done_ids: set[int], learned_digests: frozenset[str]) -> list[str]:
    """Return the texts of the most recently edited of `done_ids` that are not among `learned_digests`."""
    changes = Change.objects.filter(layer=access.get_layer(GOLD)).order_by("-pk").values_list("note", flat=True)
    recent_ids = dict.fromkeys([*changes[:MAX_RECENT_CHANGES], *sorted(done_ids, reverse=True)])
    note_ids = [note_id for note_id in recent_ids if note_id in done_ids][:MAX_RECENT_NOTES]
    texts = (text for _, _, text in _load_texts(access, note_ids))
    return [text[:MAX_RANKED_CHARACTERS] for text in texts if compute_text_digest(text) not in learned_digests]
