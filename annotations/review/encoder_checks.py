"""Estimates the time of a validation with an encoder, and passes the results of its folds between subtasks."""

from pathlib import Path
from typing import TYPE_CHECKING

from django.db.models import Count, Sum
from django.db.models.functions import Length
from msgspec import msgpack

from annotations.corpus.access import Access
from annotations.corpus.encoder_cost import GoldSize, describe_expected_time, estimate_training_seconds
from annotations.review.corrected_copies import get_original_layer
from annotations.review.studies import require_done_notes
from nlp_engine.document import Span
from nlp_engine.encoder import ENCODER_METHOD

if TYPE_CHECKING:
    from nlp_engine.validation.study import EncoderSpans


def describe_encoder_time(access: Access, layer_name: str, encoder: str) -> str:
    """Return the sentence that states how long the folds of `encoder` take on layer `layer_name`."""
    from nlp_engine.validation.encoder_evidence import FOLD_COUNT

    notes = require_done_notes(access, get_original_layer(access, layer_name))
    counts = notes.aggregate(note_count=Count("*"), character_count=Sum(Length("text")))
    size, settings = GoldSize(**counts, span_count=0, relation_count=0), {"method": ENCODER_METHOD, "encoder": encoder}
    return describe_expected_time(estimate_training_seconds("concepts", settings, size, FOLD_COUNT))


def save_encoder_spans(spans: EncoderSpans, directory: Path, fold_index: int) -> None:
    (directory / f"encoder-{fold_index}").write_bytes(msgpack.encode(spans))


def load_encoder_spans(directory: Path) -> EncoderSpans:
    """Return the spans of every fold that has been saved in `directory`. A run without an encoder has none."""
    folds = (
        msgpack.decode(path.read_bytes(), type=dict[str, tuple[Span, ...]]) for path in directory.glob("encoder-*")
    )
    return {name: spans for fold in folds for name, spans in fold.items()}
