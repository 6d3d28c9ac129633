"""Records the inputs of an experiment, and reads them back in whichever worker runs a trial."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import batched
from typing import Any
from uuid import UUID

import msgspec
from msgspec.structs import replace

from annotations.corpus.access import Access
from annotations.corpus.gold_snapshots import ensure_gold_snapshot
from annotations.corpus.holdout import NoteSignatures
from annotations.corpus.models import GoldVersion, NoteLayer, Project
from annotations.corpus.note_sets import get_note_set, get_notes_in_set
from annotations.corpus.schema_store import get_label_mapping, get_mapping_steps
from annotations.corpus.streaming import NOTE_BATCH_SIZE, stream_documents
from annotations.corpus.training_data import get_gold_rows, get_trainable_notes, get_version, load_training_documents
from annotations.experiments.models import Experiment, Run
from annotations.labels.settings import get_vector_keys
from annotations.labels.signals import vector_file_released
from annotations.training.model_store import load_lexicon_snapshot, save_lexicon_snapshot
from annotations.training.settings import resolve_task_settings
from annotations.training.trainer import get_unlabelled_limit
from lexicon.snapshots import get_project_snapshot
from nlp_engine.document import Document, Task
from nlp_engine.editing.label_mapping import LabelMapping
from nlp_engine.editing.schema_history import compose_steps
from nlp_engine.errors import NotEnoughData
from nlp_engine.evaluation.holdout import Signatures
from nlp_engine.experiments.design import Design, validate_design
from nlp_engine.experiments.results import Result
from nlp_engine.experiments.trials import Dataset
from nlp_engine.labels.topics import Label, build_labels
from nlp_engine.schema import Schema
from nlp_engine.tasks import find_tasks_with_gold


def decode_design(experiment: Experiment) -> Design:
    return msgspec.json.decode(experiment.design, type=Design)


def decode_result(run: Run) -> Result:
    return msgspec.json.decode(run.result, type=Result)


def resolve_design(project: Project, design: Design) -> Design:
    """Validate `design`, and return it with the settings of `project` and the defaults filled in."""
    settings = {task: resolve_task_settings(project, task, choices) for task, choices in design.settings.items()}
    settings = {task: choices | get_vector_keys(choices) for task, choices in settings.items()}
    return validate_design(replace(design, settings=settings))


def create_experiment(
    access: Access, design: Design, *, gold: str = "", test_set: str = "", test_project: Project | None = None
) -> Experiment:
    """Validate `design` and store it as an experiment. This is fast, because its job selects the notes."""
    project = access.project
    design = resolve_design(project, design)
    for version in filter(None, (gold, design.earlier_gold)):
        get_gold_rows(project, version)
    if design.earlier_lexicon:
        load_lexicon_snapshot(project, design.earlier_lexicon)
    if test_set:
        get_note_set(access, test_set)
    return Experiment.objects.create(
        project=project,
        user=access.user,
        design=msgspec.json.encode(design).decode(),
        gold=gold,
        schema_revision=project.schema_revision,
        test_name=test_project.name if test_project else test_set,
        test_project=test_project or (project if test_set else None),
    )


def copy_experiment(access: Access, experiment: Experiment) -> Experiment:
    """Create an experiment with the same inputs as `experiment`, under the current label names."""
    project, design = access.project, decode_design(experiment)
    for choices in design.settings.values():
        if "triggers" in choices:
            mapping = get_label_mapping(project, experiment.schema_revision)
            choices["triggers"] = _map_trigger_topics(choices["triggers"], _load_schema(experiment), mapping)
    copied_fields = ("gold", "lexicon", "test_name", "test_project", "test_gold", "notes")
    return Experiment.objects.create(
        project=project,
        user=access.user,
        design=msgspec.json.encode(design).decode(),
        schema_revision=project.schema_revision,
        **{name: getattr(experiment, name) for name in copied_fields},
    )


def freeze_inputs(experiment: Experiment) -> None:
    """Freeze the gold and lexicon of `experiment` and select its notes, excluding those related to a test note."""
    project, tasks = experiment.project, set(decode_design(experiment).settings)
    experiment.gold = experiment.gold or ensure_gold_snapshot(project)
    experiment.schema_revision = max(experiment.schema_revision, get_version(project, experiment.gold).schema_revision)
    experiment.lexicon = save_lexicon_snapshot(project, get_project_snapshot(project))
    test: dict[int, Document] = {}
    related_ids: frozenset[int] = frozenset()
    if source := experiment.test_project:
        experiment.test_gold = experiment.gold if source == project else ensure_gold_snapshot(source)
        test = _read_test_notes(experiment, source, tasks)
        [related_ids] = NoteSignatures(project).find_related_ids([Signatures.from_documents(list(test.values()))])
    documents = load_training_documents(project, version=experiment.gold, unlabelled_count=get_unlabelled_limit(tasks))
    usable = {note_id: document for note_id, document in documents.items() if note_id not in related_ids}
    training = {note_id: document for note_id, document in usable.items() if not tasks.isdisjoint(document.done)}
    if missing_tasks := tasks.difference(find_tasks_with_gold(list(training.values()))):
        raise NotEnoughData(f"There is nothing to learn from: no note that is marked done has {min(missing_tasks)}.")
    experiment.notes = {
        "training": list(training),
        "test": list(test),
        "unlabelled": [note_id for note_id in usable if note_id not in training],
    }
    experiment.save()


def find_unusable_note_ids(experiment: Experiment) -> set[int]:
    """Return the notes that `experiment` learns from but that have since been deleted or held out."""
    note_ids = {*experiment.notes["training"], *experiment.notes["unlabelled"]}
    return note_ids.difference(get_trainable_notes(experiment.project).values_list("pk", flat=True))


def remove_unusable_notes(experiment: Experiment) -> None:
    """Remove deleted and held-out notes from `experiment`, and delete the runs that were trained on them."""
    if not (unusable_ids := find_unusable_note_ids(experiment)):
        return
    for role in ("training", "unlabelled"):
        experiment.notes[role] = [note_id for note_id in experiment.notes[role] if note_id not in unusable_ids]
    experiment.runs.all().delete()
    experiment.save(update_fields=["notes"])


def load_dataset(experiment: Experiment, gold: str = "", lexicon: str = "") -> Dataset:
    """Return the notes of `experiment`, cached with their features. `gold` and `lexicon` override the experiment's."""
    return read_dataset(experiment.key, sum(map(len, experiment.notes.values())), gold, lexicon)


@lru_cache(maxsize=2)
def read_dataset(key: UUID, note_count: int, gold: str, lexicon: str) -> Dataset:
    """Read the notes of the experiment `key` from the database. `note_count` only keys the cache."""
    experiment = Experiment.objects.get(key=key)
    project, note_ids, source = experiment.project, experiment.notes, experiment.test_project
    return Dataset(
        notes=_read_notes(experiment, project, note_ids["training"], experiment.gold),
        schema=_load_schema(experiment),
        test=_read_notes(experiment, source, note_ids["test"], experiment.test_gold) if source else (),
        unlabelled=_read_notes(experiment, project, note_ids["unlabelled"], ""),
        lexicon=load_lexicon_snapshot(project, lexicon or experiment.lexicon),
        earlier_gold=_read_notes(experiment, project, note_ids["training"], gold) if gold else None,
    )


def delete_experiment(experiment: Experiment) -> None:
    """Delete `experiment`, and its frozen gold unless that is a named version or another experiment uses it."""
    project, gold = experiment.project, experiment.gold
    experiment.delete()
    for choices in decode_design(experiment).settings.values():
        for key in get_vector_keys(choices).values():
            vector_file_released.send(None, project=project, key=key)
    others = Experiment.objects.filter(project=project).defer("notes")
    in_use = any(gold in (other.gold, decode_design(other).earlier_gold) for other in others)
    if not (in_use or Experiment.objects.filter(test_project=project, test_gold=gold).exists()):
        GoldVersion.objects.filter(project=project, name=gold, published=False).delete()


def _read_test_notes(experiment: Experiment, source: Project, tasks: set[Task]) -> dict[int, Document]:
    """Return the test notes in `source` that are done for one of `tasks`. Raise `NotEnoughData` if there are none."""
    notes = get_notes_in_set(Access.for_system(source), experiment.test_name if source == experiment.project else "")
    documents = stream_documents(notes, get_gold_rows(source, experiment.test_gold))
    if test := {note_id: document for note_id, document in documents if not tasks.isdisjoint(document.done)}:
        return test
    raise NotEnoughData(f"No note of {experiment.test_name} is marked done, so there is nothing to test on.")


def _read_notes(experiment: Experiment, project: Project, note_ids: Iterable[int], version: str) -> list[Document]:
    """Read notes with the gold of `version`, if any. Each is named by its ID, which pairs it across runs and layers."""
    rows = get_gold_rows(project, version) if version else NoteLayer.objects.none()
    mapping = _get_version_mapping(experiment, get_version(project, version)) if version else LabelMapping()
    notes = Access.for_system(project).get_notes()
    chunks = batched(note_ids, NOTE_BATCH_SIZE, strict=False)
    pairs = (pair for chunk in chunks for pair in stream_documents(notes.filter(pk__in=chunk), rows))
    return [replace(mapping.map_document(document), name=str(note_id)) for note_id, document in pairs]


def _load_schema(experiment: Experiment) -> Schema:
    """Return the schema of the gold of `experiment`, under the label names that the experiment runs with."""
    if not experiment.gold:
        return experiment.project.schema
    version = get_version(experiment.project, experiment.gold)
    return _get_version_mapping(experiment, version).map_schema(msgspec.json.decode(version.schema_json, type=Schema))


def _get_version_mapping(experiment: Experiment, version: GoldVersion) -> LabelMapping:
    """Return the mapping from the label names of `version` to those that `experiment` runs under."""
    steps = get_mapping_steps(version.project, version.schema_revision)
    later_steps = get_mapping_steps(version.project, experiment.schema_revision)
    later_ids = {step.id for step in later_steps} if version.project == experiment.project else set()
    return compose_steps(step for step in steps if step.id not in later_ids)


def _map_trigger_topics(triggers: Mapping[str, Any], schema: Schema, mapping: LabelMapping) -> dict[str, Any]:
    """Return `triggers` with a copy under each topic's new name. The target of a merge keeps its triggers."""
    copies: dict[str, Any] = {}
    for label in build_labels(schema):
        if new_name := mapping.labels.get(label.name):
            topic_pairs = zip(label.topics, Label(new_name, label.values).topics, strict=True)
            copies |= {new: triggers[old] for old, new in topic_pairs if old in triggers}
    return copies | dict(triggers)
