"""Estimates the CPU time of fine-tuning from the size of the gold, without PyTorch and without the network."""

from contextlib import suppress

from nlp_engine.document import Task
from nlp_engine.encoder.settings import DEFAULT_ENCODER, EncoderSettings
from nlp_engine.encoder.sources import find_encoder_directory, read_config
from nlp_engine.errors import UserError

# Layer count, hidden size and feed-forward size, for an encoder that has not been downloaded.
DEFAULT_ENCODER_SHAPE, BASE_ENCODER_SHAPE = (6, 384, 1536), (12, 768, 3072)
SHAPE_KEYS = (("num_hidden_layers", "n_layers"), ("hidden_size", "dim"), ("intermediate_size", "hidden_dim"))

# Calibrated with benchmarks/encoder.py on one core of a 2.0 GHz Xeon. SUBWORDS_PER_SPAN follows from the context size.
SUBWORDS_PER_CHARACTER = 0.23
SUBWORDS_PER_SPAN = 40
SUBWORDS_PER_RELATION = 62  # with the unrelated pairs that are trained on
SECONDS_PER_SUBWORD_AND_WEIGHT = 1.3e-10
LINEAR_SECONDS_PER_CHARACTER = 4e-5
START_SECONDS = 10


def estimate_cpu_seconds(
    task: Task, settings: EncoderSettings, *, character_count: int, span_count: int = 0, relation_count: int = 0
) -> float:
    """Return the approximate CPU seconds to train `task` without a GPU.

    The counts are those of the notes that are done for `task`. `span_count` is read only for attributes, and counts
    the spans whose label has one. `relation_count` is read only for relations.
    """
    subword_count = {
        "concepts": character_count * SUBWORDS_PER_CHARACTER,
        "attributes": span_count * SUBWORDS_PER_SPAN,
        "relations": relation_count * SUBWORDS_PER_RELATION,
    }[task]
    layer_count, hidden_size, feed_forward_size = _get_encoder_shape(settings.encoder)
    weight_count = layer_count * hidden_size * (4 * hidden_size + 2 * feed_forward_size)
    trained_subword_count = subword_count * settings.select_epoch_count(subword_count)
    encoder_seconds = trained_subword_count * weight_count * SECONDS_PER_SUBWORD_AND_WEIGHT
    return START_SECONDS + character_count * LINEAR_SECONDS_PER_CHARACTER + encoder_seconds


def _get_encoder_shape(encoder: str) -> tuple[int, ...]:
    """Return the layer count, hidden size and feed-forward size of `encoder`; those of BERT-base where unknown."""
    config = {}
    if directory := find_encoder_directory(encoder):
        with suppress(UserError):
            config = read_config(directory)
    defaults = DEFAULT_ENCODER_SHAPE if encoder == DEFAULT_ENCODER else BASE_ENCODER_SHAPE
    return tuple(
        next((config[key] for key in keys if isinstance(config.get(key), int)), default)
        for keys, default in zip(SHAPE_KEYS, defaults, strict=True)
    )
