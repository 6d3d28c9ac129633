"""Replace the import path of each old_value job by its stable name."""

from typing import Any

from django.db import migrations

# This callback activated the demo's models and then predicted, as `training.put_to_use` does with `predict`.
DEMO_CALLBACK_PATH = "annotations.pages.demo.loading.start_predicting"
NAMES_BY_PATH = {
    "annotations.corpus.copying.copy_to_gold": "corpus.copy_to_gold",
    "annotations.corpus.relabelling.rename_label": "corpus.rename_label",
    "annotations.corpus.transfer.jobs.export_file": "transfer.export_file",
    "annotations.corpus.transfer.jobs.import_upload": "transfer.import_upload",
    "annotations.corpus.transfer.jobs.take_import_out": "transfer.take_import_out",
    DEMO_CALLBACK_PATH: "training.put_to_use",
    "annotations.pages.demo.loading.train_and_predict": "pages.train_and_predict",
    "annotations.review.consistency.count_phrases": "review.count_phrases",
    "annotations.review.stopping.drill": "review.drill",
    "annotations.review.validation.check_imported": "review.check_imported",
    "annotations.review.validation.compare": "review.compare",
    "annotations.review.validation.first_list": "review.first_list",
    "annotations.review.validation.fold": "review.fold",
    "annotations.review.validation.refine": "review.refine",
    "annotations.review.validation.validate": "review.validate",
    "annotations.review.words.scanning.count_shard": "words.count_shard",
    "annotations.review.words.scanning.fill_queues": "words.fill_queues",
    "annotations.review.words.scanning.scan": "words.scan",
    "annotations.team.active_learning.reorder_queues": "team.reorder_queues",
    "annotations.team.adjudication.accept_all_agreed": "team.accept_all_agreed",
    "annotations.team.assignments.assign": "team.assign",
    "annotations.team.deletion.purge_search_index": "team.purge_search_index",
    "annotations.team.deletion.remove_project": "team.remove_project",
    "annotations.team.releases.export_version": "versions.export_version",
    "annotations.team.versions.name_version": "versions.name_version",
    "annotations.team.versions.restore_version": "versions.restore_version",
    "annotations.training.experiments.running.end_round": "experiments.end_round",
    "annotations.training.experiments.running.promote": "experiments.promote",
    "annotations.training.experiments.running.run_experiment": "experiments.run_experiment",
    "annotations.training.experiments.running.trial": "experiments.trial",
    "annotations.training.labels.comparing.compare": "labels.compare",
    "annotations.training.labels.comparing.repeat": "labels.repeat",
    "annotations.training.labels.vectors.load_vectors": "labels.load_vectors",
    "annotations.training.predict.predict": "training.predict",
    "annotations.training.predict.predict_shard": "training.predict_shard",
    "annotations.training.predict.publish": "training.publish",
    "annotations.training.train.put_to_use": "training.put_to_use",
    "annotations.training.train.train": "training.train",
    "annotations.training.train.train_task": "training.train_task",
    "lexicon.importing.import_files": "lexicon.import_files",
}


def rewrite_jobs(apps: Any, replacements: dict[str, str]) -> None:
    jobs = apps.get_model("jobs", "Job").objects
    for field in ("kind", "function"):
        for old_value in set(jobs.values_list(field, flat=True)) & replacements.keys():
            jobs.filter(**{field: old_value}).update(**{field: replacements[old_value]})


def store_names(apps: Any, schema_editor: Any) -> None:
    apps.get_model("jobs", "Job").objects.filter(function=DEMO_CALLBACK_PATH).update(parameters={"predict": True})
    rewrite_jobs(apps, NAMES_BY_PATH)


def store_paths(apps: Any, schema_editor: Any) -> None:
    rewrite_jobs(apps, {name: path for path, name in NAMES_BY_PATH.items() if path != DEMO_CALLBACK_PATH})


class Migration(migrations.Migration):
    dependencies = [("jobs", "0001_initial")]
    operations = [migrations.RunPython(store_names, store_paths)]
