"""Trains a CRF: with AdaGrad, or with the L-BFGS of CRFsuite, whose weights are read from the file that it writes."""

import re
import struct
import tempfile
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import pycrfsuite
from msgspec import Meta
from numpy.typing import NDArray

from nlp_engine.document import FrozenStruct
from nlp_engine.errors import NotEnoughData
from nlp_engine.ml.blas import use_one_blas_thread
from nlp_engine.ml.crf.features import Features, Hashes
from nlp_engine.ml.crf.model import Crf
from nlp_engine.ml.crf.sgd import fit_weights
from nlp_engine.progress import Progress, ignore_progress
from nlp_engine.text.tokens import Indices

SENTENCE_BATCH_SIZE = 1000
MIN_WEIGHT = 0.02  # AdaGrad leaves many smaller ones, which are not stored
NAME_WIDTH = 8  # attributes and tags go to CRFsuite as numbers with this many digits
_WEIGHT_RECORD = np.dtype([("is_transition", "<u4"), ("source", "<u4"), ("tag", "<u4"), ("value", "<f8")])
_View = tuple[NDArray[np.int32], NDArray[np.int32]]


class CrfTrainingSettings(FrozenStruct, frozen=True, omit_defaults=False):
    """Optimizer settings. `lbfgs` converges closely. `sgd` adds dropout, and needs far fewer `passes`."""

    algorithm: Literal["lbfgs", "sgd"] = "lbfgs"
    passes: Annotated[int, Meta(ge=1, le=1000)] = 60
    l1: Annotated[float, Meta(ge=0)] = 0.05
    l2: Annotated[float, Meta(gt=0)] = 0.1
    min_count: Annotated[int, Meta(ge=1)] = 1  # attributes seen fewer times are left out


def train(
    features: Features,
    tags: Indices,
    names: Sequence[str],
    training: CrfTrainingSettings | None = None,
    *,
    seed: int = 0,
    progress: Progress = ignore_progress,
) -> Crf:
    """Train a CRF on `features` and `tags`, which index `names`. An unseen tag is never predicted."""
    if not len(features):
        raise NotEnoughData("There are no words to learn from.")
    training = training or CrfTrainingSettings()
    keys, views = _index_attributes(features, training.min_count)
    if training.algorithm == "sgd":
        matrix = _build_matrix(keys, views)
        with use_one_blas_thread():
            return _train_with_sgd(features, keys, matrix, tags, list(names), training, seed, progress)
    trainer, labels = _Trainer(training, progress), _build_names(len(names))
    for (start, end), items in zip(
        pairwise(features.sentence_offsets.tolist()), _iterate_sequences(features, keys, views), strict=True
    ):
        trainer.append(items, labels[tags[start:end]].tolist())
    with tempfile.TemporaryDirectory() as directory:
        trainer.train(str(path := Path(directory) / "model"))
        return _parse_model(path.read_bytes(), keys, list(names))


def build_attribute_matrix(features: Features, min_count: int) -> Any:
    """Return a binary SciPy CSR matrix, token by attribute, of the attributes that occur `min_count` times."""
    return _build_matrix(*_index_attributes(features, min_count))


def _build_matrix(keys: Hashes, views: list[_View]) -> Any:
    from scipy.sparse import csr_array

    columns = np.hstack([table.take(rows, axis=0) for table, rows in views])
    is_set = columns >= 0
    row_offsets = np.append(0, is_set.sum(axis=1).cumsum()).astype(np.int32)
    return csr_array((np.ones(row_offsets[-1], np.float32), columns[is_set], row_offsets), (len(columns), len(keys)))


def _train_with_sgd(
    features: Features,
    keys: Hashes,
    matrix: Any,
    tags: Indices,
    names: list[str],
    training: CrfTrainingSettings,
    seed: int,
    progress: Progress,
) -> Crf:
    seen_tags, tag_indices = np.unique(tags, return_inverse=True)
    weights, seen_transitions = fit_weights(
        matrix,
        features.sentence_offsets,
        tag_indices,
        epoch_count=training.passes,
        l1=training.l1,
        l2=training.l2,
        seed=seed,
        progress=progress,
    )
    transitions = np.zeros((len(names), len(names)), np.float32)
    transitions[np.ix_(seen_tags, seen_tags)] = seen_transitions
    attributes, columns = np.nonzero(np.abs(weights) >= MIN_WEIGHT)
    return Crf.from_cells(
        names, seen_tags, transitions, keys[attributes], seen_tags[columns], weights[attributes, columns]
    )


class _Trainer(pycrfsuite.Trainer):
    def __init__(self, training: CrfTrainingSettings, progress: Progress) -> None:
        settings = {"c1": training.l1, "c2": training.l2, "max_iterations": training.passes}
        super().__init__("lbfgs", settings | {"feature.possible_transitions": True})
        self._passes, self._progress = training.passes, progress

    def message(self, message: str) -> None:
        if match := re.match(r"\*+ Iteration #(\d+)", message):
            self._progress(int(match[1]) / self._passes, "Training the CRF")


def _index_attributes(features: Features, min_count: int) -> tuple[Hashes, list[_View]]:
    """Return the attributes that occur `min_count` times, and a pair of arrays for each view.

    The pair holds the attribute indices of each row (-1 for none), and the row of each token.
    """
    views = [
        (keys, is_set, (np.arange(len(keys)) if rows is None else rows).astype(np.int32))
        for keys, is_set, rows in features.iterate_views()
    ]
    all_keys = np.concatenate([keys[is_set] for keys, is_set, _ in views])
    use_counts = [
        np.bincount(rows + 1, minlength=len(is_set) + 1)[1:].repeat(is_set.sum(axis=1)) for _, is_set, rows in views
    ]
    distinct, inverse = np.unique(all_keys, return_inverse=True)
    is_frequent = np.bincount(inverse, np.concatenate(use_counts)) >= min_count
    attribute_indices = np.split(
        np.where(is_frequent, is_frequent.cumsum() - 1, -1)[inverse],
        np.cumsum([len(counts) for counts in use_counts])[:-1],
    )
    indexed_views = []
    for (_, is_set, rows), view_indices in zip(views, attribute_indices, strict=True):
        table = np.full((len(is_set) + 1, is_set.shape[1]), -1, np.int32)
        table[:-1][is_set] = view_indices
        indexed_views.append((table, rows))
    return distinct[is_frequent], indexed_views


def _iterate_sequences(features: Features, keys: Hashes, views: list[_View]) -> Iterator[list[list[str]]]:
    """Yield each sentence in CRFsuite's input format: a list of attribute names per token."""
    names = _build_names(len(keys))
    for batch_start in range(0, len(features.lengths), SENTENCE_BATCH_SIZE):
        bounds = features.sentence_offsets[batch_start : batch_start + SENTENCE_BATCH_SIZE + 1]
        attribute_indices = np.hstack([table[rows[bounds[0] : bounds[-1]]] for table, rows in views])
        flat_names = names[attribute_indices[attribute_indices >= 0]].tolist()
        tokens = [
            flat_names[start:end]
            for start, end in pairwise([0, *(attribute_indices >= 0).sum(axis=1).cumsum().tolist()])
        ]
        yield from (tokens[start:end] for start, end in pairwise((bounds - bounds[0]).tolist()))


def _build_names(count: int) -> np.ndarray:
    return np.array([b"%0*d" % (NAME_WIDTH, number) for number in range(count)], object)


def _parse_model(model: bytes, keys: Hashes, names: list[str]) -> Crf:
    """Parse CRFsuite's binary `model`, whose layout is defined in crf1d_model.c.

    Its text dump is slower than training, and rounds the weights.
    """
    weights_offset, tags_offset, attributes_offset = struct.unpack_from("<3I", model, 28)
    weights = np.frombuffer(
        model, _WEIGHT_RECORD, struct.unpack_from("<I", model, weights_offset + 8)[0], weights_offset + 12
    )
    tags, attributes = _parse_string_table(model, tags_offset), _parse_string_table(model, attributes_offset)
    transition_records, state_records = weights[weights["is_transition"] == 1], weights[weights["is_transition"] == 0]
    transitions = np.zeros((len(names), len(names)), np.float32)
    transitions[tags[transition_records["source"]], tags[transition_records["tag"]]] = transition_records["value"]
    state_keys, state_tags = keys[attributes[state_records["source"]]], tags[state_records["tag"]]
    return Crf.from_cells(names, np.sort(tags), transitions, state_keys, state_tags, state_records["value"])


def _parse_string_table(model: bytes, start: int) -> Indices:
    """Return the numeric names in the string table at `start` (cqdb.c), ordered by CRFsuite's IDs."""
    count, records_offset = struct.unpack_from("<2I", model, start + 16)
    records = np.frombuffer(model, "<u4", count, start + records_offset).astype(np.intp)
    digits = np.frombuffer(model, np.uint8)[start + 8 + records[:, None] + np.arange(NAME_WIDTH)]
    return (digits - ord("0")) @ 10 ** np.arange(NAME_WIDTH)[::-1]
