"""Defines and trains the TensorFlow network, for any number of labels.

Each label has separate word filters and dense layers. All labels of a network share the concept filters.
"""

import os
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from nlp_engine.labels.cnn.windows import Windows
from nlp_engine.labels.settings import CnnSettings

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")  # no faster here, and its notices cannot be disabled
import tensorflow as tf

Weights = dict[str, np.ndarray]
ADAM = {"beta1": 0.9, "beta2": 0.999, "epsilon": 1e-8}
WINDOWS_SPEC = Windows(
    vectors=tf.TensorSpec([None, None, None]),
    rows=tf.TensorSpec([None], tf.int32),
    window_of_row=tf.TensorSpec([None], tf.int32),
    sequence_of_window=tf.TensorSpec([None], tf.int32),
    sequences=tf.TensorSpec([None, None], tf.int32),
)


def initialize_weights(
    settings: CnnSettings,
    channels: dict[str, tuple[int, int]],
    label_count: int,
    class_count: int,
    random: np.random.Generator,
) -> Weights:
    """Return Glorot-uniform weights. `channels` maps each channel to its filter set count and vector dimension."""

    def initialize_layer(name: str, set_count: int, input_size: int, output_size: int, kernel: int = 1) -> Weights:
        limit = np.float32(np.sqrt(6 / (kernel * (input_size + output_size))))
        weights = (random.random((set_count, input_size, kernel * output_size), np.float32) * 2 - 1) * limit
        return {name: weights, f"{name}_bias": np.zeros((set_count, 1, output_size), np.float32)}

    weights = initialize_layer("hidden", label_count, settings.filters * len(channels), settings.hidden)
    weights |= initialize_layer("output", label_count, settings.hidden, class_count)
    for name, (set_count, width) in channels.items():
        weights |= initialize_layer(name, set_count, width, settings.filters, settings.kernel)
    return weights


def convolve_and_pool(windows: Windows, filters: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
    """Apply `filters` to `windows` as a 1-D convolution with max pooling, and return [sets, notes, filters].

    The vectors are frozen, so each distinct item is multiplied by the filters once, however often it occurs. A window's
    response is then a sum of rows of that table, and padding needs no computation.
    """
    table = tf.reshape(tf.matmul(windows.vectors, filters), [-1, bias.shape[-1]])
    responses = tf.sparse.segment_sum(table, windows.rows, windows.window_of_row)
    return tf.gather(tf.math.segment_max(responses, windows.sequence_of_window), windows.sequences) + bias


def compute_logits(
    weights: dict[str, tf.Tensor], batch: dict[str, Windows], dropout_mask: tf.Tensor | float = 1.0
) -> tf.Tensor:
    """Return the logits of `batch` as [labels, notes, classes]. `dropout_mask` is already scaled."""
    label_count, _, _ = weights["hidden"].shape
    channels = [
        convolve_and_pool(windows, weights[name], weights[f"{name}_bias"]) for name, windows in sorted(batch.items())
    ]
    joined = tf.concat(
        [tf.broadcast_to(channel, [label_count, tf.shape(channel)[1], channel.shape[2]]) for channel in channels],
        axis=-1,
    )
    hidden = tf.nn.relu((tf.matmul(joined, weights["hidden"]) + weights["hidden_bias"]) * dropout_mask)
    return tf.matmul(hidden, weights["output"]) + weights["output_bias"]


class Trainer:
    """Minimizes the softmax cross-entropy with Adam."""

    def __init__(self, weights: Weights, channels: Sequence[str], settings: CnnSettings) -> None:
        self._settings, self._steps = settings, 0
        self._weights = {name: tf.Variable(values) for name, values in weights.items()}
        self._means = {name: tf.Variable(tf.zeros_like(values)) for name, values in weights.items()}
        self._squares = {name: tf.Variable(tf.zeros_like(values)) for name, values in weights.items()}
        rank_3_spec = tf.TensorSpec([None, None, None])
        signature = [dict.fromkeys(channels, WINDOWS_SPEC), rank_3_spec, rank_3_spec, tf.TensorSpec([])]
        self._step = tf.function(self._update_weights, input_signature=signature, autograph=False)

    def train_batch(self, batch: dict[str, Windows], targets: np.ndarray, random: np.random.Generator) -> None:
        """Run one training step on `batch`.

        `targets` is one-hot, [labels, notes, classes], and all zero where a note is not an example for a label.
        """
        keep_probability = self._settings.keep
        samples = random.random((*targets.shape[:2], self._settings.hidden), np.float32)
        dropout_mask = (samples < keep_probability) / np.float32(keep_probability)
        self._steps += 1
        self._step(batch, targets, dropout_mask, np.float32(self._steps))

    def get_weights(self) -> Weights:
        return {name: variable.numpy() for name, variable in self._weights.items()}

    def _update_weights(
        self, batch: dict[str, Windows], targets: tf.Tensor, dropout_mask: tf.Tensor, step: tf.Tensor
    ) -> None:
        with tf.GradientTape() as tape:
            example_counts = tf.maximum(tf.reduce_sum(targets, axis=[1, 2], keepdims=True), 1)
            log_probabilities = tf.nn.log_softmax(compute_logits(self._weights, batch, dropout_mask))
            loss = -tf.reduce_sum(targets / example_counts * log_probabilities)
        adam = partial(
            tf.raw_ops.ResourceApplyAdam,
            lr=self._settings.learning_rate,
            beta1_power=ADAM["beta1"] ** step,
            beta2_power=ADAM["beta2"] ** step,
            **ADAM,
        )
        for name, gradient in tape.gradient(loss, self._weights).items():
            adam(
                var=self._weights[name].handle, m=self._means[name].handle, v=self._squares[name].handle, grad=gradient
            )


def predict_logits(weights: Weights, batches: Iterable[dict[str, Windows]]) -> np.ndarray:
    tensors = {name: tf.constant(values) for name, values in weights.items()}
    return np.concatenate([compute_logits(tensors, batch).numpy() for batch in batches], axis=1)
