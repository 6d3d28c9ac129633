"""Reads and updates the settings with which a project's document labels are trained."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from annotations.corpus.models import Project
from annotations.labels.models import LabelSetup, TopicTriggers, VectorFile, get_vector_path
from annotations.labels.schemas import SetupChange, SetupState, VectorCoverage, VectorFileEntry
from nlp_engine.errors import UserError
from nlp_engine.estimator import ModelSummary
from nlp_engine.labels import FEATURE_SETS, METHODS, CnnSettings, LabelSettings, Triggers
from nlp_engine.methods import get_method

VECTOR_SETTINGS = ("word_vectors", "concept_vectors")
VECTOR_METHODS = ("auto", "cnn")  # the methods that read those files


def load_label_settings(project: Project) -> LabelSettings:
    """Return the settings that the set-up, triggers and vector files of `project` describe."""
    setup = get_setup(project)
    files = VectorFile.objects.filter(project=project).select_related("project")
    paths = {file.kind: str(file.path) for file in files}
    return LabelSettings(
        method=setup.method,
        features=tuple(name for name in FEATURE_SETS if not (setup.words_only and name == "concepts")),
        triggers=load_saved_triggers(project),
        cnn=CnnSettings(all_concepts=setup.all_concepts, shared=not setup.network_per_label),
        word_vectors=paths.get("words", ""),
        concept_vectors=paths.get("concepts", ""),
    )


def merge_label_settings(project: Project, promoted: Mapping[str, Any]) -> dict[str, Any]:
    """Return the set-up of `project`, and a run's `promoted` settings wherever the Methods page has no control.

    A promoted method that `DocumentClassifier` does not implement keeps its settings, until the page sets a method.
    """
    if not _uses_document_classifier(promoted):
        if not get_setup(project).forced:
            return dict(promoted)
        promoted = {}
    settings = load_label_settings(project)
    features = {*promoted.get("features", FEATURE_SETS), "concepts"}.intersection(settings.features)
    cnn = {**promoted.get("cnn", {}), "all_concepts": settings.cnn.all_concepts, "shared": settings.cnn.shared}
    overrides = {"method": settings.method, "features": [name for name in FEATURE_SETS if name in features], "cnn": cnn}
    return {**promoted, **msgspec.to_builtins(settings), **overrides}


def record_trained_method(project: Project, summary: ModelSummary, promoted: Mapping[str, Any] | None) -> None:
    """Update the set-up of `project` from a run's `promoted` settings, and from a cross-validation in `summary`.

    A method that was set for a single training is not recorded.
    """
    if promoted and _uses_document_classifier(promoted):
        settings = msgspec.convert(promoted, LabelSettings)
        update_setup(
            project,
            method=settings.method,
            forced=settings.method != "auto",
            words_only="concepts" not in settings.features,
            all_concepts=settings.cnn.all_concepts,
            network_per_label=not settings.cnn.shared,
        )
    elif promoted:
        update_setup(project, forced=False)
    if comparison := summary.get("comparison"):
        update_setup(project, method=comparison["best"], forced=False, comparison=comparison)


def get_vector_keys(settings: Mapping[str, Any]) -> dict[str, str]:
    """Return the key of each vector file in `settings`, which hold either the key or a path that ends in it."""
    return {name: Path(settings[name]).name for name in VECTOR_SETTINGS if settings.get(name)}


def resolve_vector_paths(project: Project, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return `settings` with the current path of each vector file of `project`."""
    paths = {name: get_vector_path(project, key) for name, key in get_vector_keys(settings).items()}
    if settings.get("method") in VECTOR_METHODS and not all(path.is_file() for path in paths.values()):
        raise UserError("A vector file that this experiment used has been deleted. Start a new experiment.")
    return {**settings, **{name: str(path) for name, path in paths.items()}}


def get_setup(project: Project) -> LabelSetup:
    """Return the set-up of `project`, or an unsaved one with the defaults."""
    return LabelSetup.objects.filter(project=project).first() or LabelSetup(project=project)


def update_setup(project: Project, **fields: Any) -> None:
    LabelSetup.objects.update_or_create(project=project, defaults=fields)


def serialize_setup(project: Project) -> SetupState:
    """Return the set-up of `project`, with the available methods and its vector files."""
    setup = get_setup(project)
    fields = {
        name: getattr(setup, name) for name in (*SetupChange.__struct_fields__, "forced", "comparison", "repeats")
    }
    files = VectorFile.objects.filter(project=project)
    return SetupState(
        methods={name: get_method("labels", name).description for name in METHODS},
        vectors={
            file.kind: VectorFileEntry(
                file.name, file.count, file.width, file.coverage and VectorCoverage(**file.coverage)
            )
            for file in files
        },
        **fields,
    )


def load_saved_triggers(project: Project) -> dict[str, Triggers]:
    """Return the triggers that users have saved in `project`, by topic."""
    return {row.topic: row.triggers for row in TopicTriggers.objects.filter(project=project).order_by("topic")}


def _uses_document_classifier(settings: Mapping[str, Any]) -> bool:
    return settings.get("method", "auto") in METHODS
