"""Adapts a pipeline's attribute and link models to a project's current schema and lexicon."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from annotations.corpus.models import Project
from annotations.training.models import TrainedModel
from lexicon.coding import build_project_linker, is_coding_project, load_coding_decisions
from nlp_engine.attributes import AttributeClassifier
from nlp_engine.document import Task
from nlp_engine.encoder.attributes import EncoderAttributeClassifier
from nlp_engine.linking import ConceptLinker
from nlp_engine.pipeline import Pipeline
from nlp_engine.schema import NO_TERMINOLOGY
from nlp_engine.translation import Translation


def update_attribute_definitions(pipeline: Pipeline) -> None:
    """Make the trained attribute model of `pipeline`, if it has one, predict the attributes of its current schema."""
    classifier = pipeline.models.get("attributes")
    if isinstance(classifier, AttributeClassifier | EncoderAttributeClassifier):
        classifier.set_definitions(_translate_labels(pipeline, "attributes", pipeline.schema.closed_attributes))


def configure_linker(pipeline: Pipeline, project: Project, models: Sequence[TrainedModel]) -> None:
    """Adapt the linker among `models`, which `pipeline` holds, to `project`, or else add an untrained one.

    Linking takes several times as long as tagging, so a trained concept model gets no linker unless the project codes.
    """
    linker = pipeline.models.get("links")
    if linker is None:
        if all(model.task != "concepts" for model in models) or is_coding_project(project):
            add_untrained_linker(pipeline, project)
    elif isinstance(linker, ConceptLinker):
        titles = _translate_labels(pipeline, "links", pipeline.schema.terminologies)
        if not set(titles.values()) <= {*linker.catalog.titles, NO_TERMINOLOGY}:  # one was imported after training
            directory = next(model.directory for model in models if model.task == "links")
            linker = ConceptLinker.load(directory / "links", lexicon=pipeline.lexicon)
        linker.settings = replace(linker.settings, terminologies=linker.settings.terminologies | titles)
        linker.set_decisions(load_coding_decisions(project))
        pipeline.models["links"] = linker


def add_untrained_linker(pipeline: Pipeline, project: Project) -> None:
    """Give `pipeline` the untrained linker of `project`, unless it has one or no span label has a terminology."""
    if "links" not in pipeline.models:
        linker = build_project_linker(project, pipeline.schema.span_labels)
        if set(linker.settings.terminologies.values()) - {NO_TERMINOLOGY}:
            pipeline.models["links"] = linker


def _translate_labels[T](pipeline: Pipeline, task: Task, items: Mapping[str, T]) -> dict[str, T]:
    """Return `items` by the span labels that the model of `task` was trained with."""
    model_labels = pipeline.translations.get(task, Translation()).inputs
    return {model_labels.get(label, label): item for label, item in items.items()}
