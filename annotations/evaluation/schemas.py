"""The request and response bodies of the evaluation API."""

from typing import Any

from msgspec import Struct

from annotations.corpus.layer_provenance import ModelReference
from annotations.corpus.models import PREDICTED
from clinreview.web.pagination import PageQuery
from nlp_engine.document import Task
from nlp_engine.evaluation.intervals import ScoreIntervals
from nlp_engine.evaluation.matching import EXACT


class EvaluationQuery(Struct):
    layer: str = PREDICTED
    note_set: str = ""


class ExampleQuery(PageQuery):
    """A cell of a confusion matrix. Omit `gold` or `predicted` to select the items that this layer lacks."""

    task: Task
    measure: str = EXACT  # or "overlap", "shared_spans", "attribute:NAME", or the name of a document label
    gold: str | None = None
    predicted: str | None = None
    layer: str = PREDICTED
    note_set: str = ""
    unassisted: bool = False


class HoldoutCounts(Struct):
    locked: int  # notes in locked test splits
    related: int  # other notes that are held out with them
    remaining: int  # notes that models may learn from


class NoteCounts(Struct):
    """The notes whose gold is done for a task, counted by whether they were scored."""

    scored: int
    left_out: int  # the layer's model was trained on them, on their patients' notes or on near-copies
    missing: int  # the layer has no prediction for them


class LayerScores(Struct, kw_only=True):
    """While `progress` is below 1, `scores` is empty. Repeat the request, and counting resumes."""

    progress: float
    notes: dict[str, NoteCounts] = {}
    scores: dict[str, dict[str, Any]] = {}
    intervals: dict[Task, ScoreIntervals] = {}  # of the exact-match scores


class Evaluation(LayerScores, kw_only=True):
    """The scores of `layer`. If some gold was pre-annotated from it, `unassisted` scores only the other notes."""

    layer: str
    gold: str
    given: list[Task]  # copied from gold, so not scored
    unassisted: LayerScores | None = None
    kind: str  # of the layer
    models: dict[Task, ModelReference]  # in a layer of the kind `model`, rules predicted any other task
    folds: int  # if not 0, the layer holds out-of-fold predictions
    is_borrowed: bool  # the models are another project's
    is_outdated: bool  # other models have been activated since the layer was predicted


class ExampleSpan(Struct):
    start: int
    end: int
    label: str


class Example(Struct):
    """`text` begins at `offset` in the note. `gold` and `predicted` are each layer's spans in that range."""

    note: int
    name: str
    start: int | None
    end: int | None
    offset: int
    text: str
    gold: list[ExampleSpan]
    predicted: list[ExampleSpan]
