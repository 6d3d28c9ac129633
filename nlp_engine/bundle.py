"""A project's whole pipeline, which annotates texts in the same way on the server and after a download."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from nlp_engine.document import Document, FrozenStruct, Task
from nlp_engine.editing.label_mapping import restrict_to_schema
from nlp_engine.errors import UserError
from nlp_engine.lexical import Lexicon
from nlp_engine.linking import CodingDecision, ConceptLinker
from nlp_engine.methods import get_method
from nlp_engine.pipeline import Pipeline
from nlp_engine.schema import NO_TERMINOLOGY
from nlp_engine.tasks import TASK_SPECS
from nlp_engine.translation import Translation

MANIFEST_FILE_NAME = "bundle.json"
LEXICON_DIRECTORY_NAME = "lexicon"


class _Manifest(FrozenStruct, frozen=True):
    older_lexicons: list[Task] = []  # the tasks whose model was trained with another lexicon than the pipeline's
    decisions: list[CodingDecision] = []


class PipelineBundle:
    """Runs each task of `pipeline` that its schema has, and keeps only what the schema allows."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline

    def predict(self, documents: Sequence[Document | str], given: Collection[Task] = ()) -> list[Document]:
        """Predict the tasks that are not `given` for `documents`, which may be plain texts."""
        predicted = self.pipeline.predict(documents, given=given, tasks=self.select_tasks(given))
        return [restrict_to_schema(document, self.pipeline.schema) for document in predicted]

    def select_tasks(self, given: Collection[Task] = ()) -> list[Task]:
        """Return the tasks that can yield something in the schema. The others stay unknown, not empty."""
        has_spans = "concepts" in given or self._predicts_schema_spans()
        return [
            task
            for task, spec in TASK_SPECS.items()
            # A label can have a terminology by default, which the schema does not state.
            if (spec.is_in_schema(self.pipeline.schema) or (task == "links" and task in self.pipeline.models))
            and (has_spans or not spec.depends_on_spans)
        ]

    def _predicts_schema_spans(self) -> bool:
        """Return whether the concept model or a recognizer can predict a span label that the schema has."""
        labels = self.pipeline.list_span_labels()
        return labels is None or not labels.isdisjoint(self.pipeline.schema.span_labels)


def save_bundle(
    pipeline: Pipeline, directory: Path, model_lexicons: Mapping[Task, Lexicon], decisions: Sequence[CodingDecision]
) -> list[str]:
    """Write `pipeline` to `directory`, with the lexicon that each trained model uses and the linker's `decisions`.

    Licensed terminologies are omitted, and their titles returned. `pipeline` is changed so that it does not name them.
    """
    lexicon = pipeline.lexicon or Lexicon.builtin()
    if isinstance(linker := pipeline.models.get("links"), ConceptLinker):
        model_lexicons = {**model_lexicons, "links": linker.lexicon}
    older_lexicons = {task: other for task, other in model_lexicons.items() if other.name != lexicon.name}
    parts = [part for source in (lexicon, *older_lexicons.values()) for part in source.parts]
    licensed_titles = {part.info.title for part in parts if part.info.licensed}
    _detach_terminologies(pipeline, licensed_titles)
    pipeline.save(directory)
    lexicon.without_licensed_parts().save(directory / LEXICON_DIRECTORY_NAME, include_builtin=False)
    for task, other in older_lexicons.items():
        other.without_licensed_parts().save(directory / f"{task}-{LEXICON_DIRECTORY_NAME}", include_builtin=False)
    free_decisions = [decision for decision in decisions if decision.terminology not in licensed_titles]
    (directory / MANIFEST_FILE_NAME).write_bytes(msgspec.json.encode(_Manifest(list(older_lexicons), free_decisions)))
    return sorted(licensed_titles)


def load_bundle(directory: Path | str) -> PipelineBundle:
    """Read the pipeline in the unzipped download `directory`."""
    directory = Path(directory)
    if not (directory / MANIFEST_FILE_NAME).is_file():
        raise UserError(f"{directory} is not an unzipped pipeline: it has no {MANIFEST_FILE_NAME}.")
    manifest = msgspec.json.decode((directory / MANIFEST_FILE_NAME).read_bytes(), type=_Manifest)
    pipeline = Pipeline.load(directory, lexicon=Lexicon.open(directory / LEXICON_DIRECTORY_NAME))
    for task in manifest.older_lexicons:
        estimator_class = get_method(task, pipeline.models[task].settings.method).import_estimator_class()
        lexicon = Lexicon.open(directory / f"{task}-{LEXICON_DIRECTORY_NAME}")
        pipeline.models[task] = estimator_class.load(directory / task, lexicon=lexicon)
    if isinstance(linker := pipeline.models.get("links"), ConceptLinker):
        linker.set_decisions(manifest.decisions)
    return PipelineBundle(pipeline)


def _detach_terminologies(pipeline: Pipeline, titles: Collection[str]) -> None:
    """Stop linking the labels of `pipeline` that use one of `titles`, which would otherwise get another terminology."""
    linker = pipeline.models.get("links")
    if not isinstance(linker, ConceptLinker):
        return
    model_labels = pipeline.translations.get("links", Translation()).inputs
    labels = {model_labels.get(label, label) for label in pipeline.schema.span_labels}
    terminologies = {label: linker.get_terminology(label) for label in labels.union(linker.settings.terminologies)}
    detached = {label: NO_TERMINOLOGY for label, used in terminologies.items() if used and used.title in titles}
    linker.settings = replace(linker.settings, terminologies=linker.settings.terminologies | detached)
