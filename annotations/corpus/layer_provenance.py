"""The record of what produced a layer of predictions, which is stored in `Layer.source`."""

import msgspec
from msgspec import Struct

from annotations.corpus.models import Layer
from nlp_engine.document import Task
from nlp_engine.llm.server import LLM_METHOD


class ModelReference(Struct, frozen=True):
    """A model behind a layer. `id` is null if it is not stored: it predicted out of fold, or needs no training."""

    id: int | None
    method: str
    gold: str
    lexicon: str = ""
    name: str = ""  # of a language model, with its prompt


class LayerProvenance(Struct, frozen=True, kw_only=True):
    """The inputs of a prediction. Every other kind of layer has the defaults."""

    job: int | None = None  # the job that wrote the layer
    project: int | None = None  # the project whose models it used
    given: list[Task] = []  # the tasks that were copied from gold
    lexicon: str = ""
    schema: str = ""  # a digest of the schemas that it depends on
    models: dict[Task, ModelReference] = {}  # rules predicted any other task
    folds: int = 0  # if not 0, each note was predicted by models that were trained on the other folds
    # False where `trained_on` marks identical texts only, as in format version 1.
    marks_related_notes: bool = False
    is_outdated: bool = False  # the project has activated other models since
    corrects: str = ""  # in a corrected copy, the name of the layer that it was copied from

    @property
    def model_ids(self) -> set[int]:
        return {model.id for model in self.models.values() if model.id is not None}

    @property
    def unstored_methods(self) -> dict[Task, str]:
        """The method of each task whose model is not stored."""
        return {task: model.method for task, model in self.models.items() if model.id is None}


def get_provenance(layer: Layer) -> LayerProvenance:
    """Decode the provenance of `layer`."""
    return msgspec.convert(layer.source, LayerProvenance)


def save_provenance(layer: Layer, provenance: LayerProvenance) -> None:
    """Store `provenance` for `layer`. The caller holds the project's lock."""
    layer.source = msgspec.to_builtins(provenance)
    Layer.objects.filter(pk=layer.pk).update(source=layer.source)


def is_independent_of_gold(layer: Layer) -> bool:
    """Return whether validation may use `layer` as evidence. Ordinary predictions repeat the gold that they learned.

    A language model is never shown the gold of the note that it annotates.
    """
    if layer.kind != Layer.Kind.MODEL:
        return True
    provenance = get_provenance(layer)
    uses_llm = LLM_METHOD in provenance.unstored_methods.values()
    return provenance.folds > 0 or (uses_llm and not provenance.model_ids and not provenance.given)
