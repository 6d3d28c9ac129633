"""The request and response bodies of the experiments API, which the command also prints."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from msgspec import Struct, structs

from annotations.corpus.schema_store import get_label_mapping
from annotations.experiments.inputs import decode_design, decode_result
from annotations.experiments.models import Experiment
from clinreview.jobs.schemas import JobStatus, serialize_jobs
from nlp_engine.document import Task
from nlp_engine.experiments.design import BASELINE_NAME, Candidate, Design
from nlp_engine.experiments.results import Result, find_pareto_front
from nlp_engine.experiments.tables import build_runs_table, build_tables, select_main_result
from nlp_engine.io.markup import Table


class ExperimentRequest(Struct):
    design: Design
    gold: str = ""
    test_set: str = ""


class TableQuery(Struct):
    format: Literal["csv", "md", "tex"] = "csv"


class BootstrapQuery(Struct):
    first: str
    second: str
    task: Task
    on: Literal["folds", "test"] = "folds"


class RunEntry(Struct):
    id: int
    candidate: Candidate
    f1: float
    test_f1: float | None
    trained_on: int
    costs: dict[str, float | None]


class ExperimentEntry(Struct):
    id: int
    design: Design
    gold: str
    lexicon: str
    test: str
    notes: dict[str, int]
    user: str | None
    created: datetime
    finished: bool
    job: JobStatus | None
    runs: list[RunEntry]
    main: int | None  # the run of the main candidate
    best_trade_offs: dict[str, list[int]]  # for each cost, the runs on the Pareto front of that cost and F1
    tables: list[Table]


def serialize_experiments(experiments: Sequence[Experiment]) -> list[ExperimentEntry]:
    """Return an entry for each of `experiments`, with its job, runs and tables."""
    jobs = {job.id: job for job in serialize_jobs([experiment.job for experiment in experiments if experiment.job])}
    return [_serialize_experiment(experiment, jobs.get(experiment.job_id or 0)) for experiment in experiments]


def _serialize_experiment(experiment: Experiment, job: JobStatus | None) -> ExperimentEntry:
    design = decode_design(experiment)
    result_by_id = {run.pk: decode_result(run) for run in sorted(experiment.runs.all(), key=lambda run: run.pk)}
    results = list(result_by_id.values())
    runs = [_serialize_run(design, run_id, result) for run_id, result in result_by_id.items()]
    main_id, tables = None, []
    if experiment.finished:
        main_result = select_main_result(design, results)
        main_id = next(run_id for run_id, result in result_by_id.items() if result is main_result)
        tables = build_tables(design, results, get_label_mapping(experiment.project, experiment.schema_revision))
    elif any(result.candidate.name != BASELINE_NAME for result in results):
        tables = [build_runs_table(design, results)]
    return ExperimentEntry(
        id=experiment.pk,
        design=design,
        gold=experiment.gold,
        lexicon=experiment.lexicon,
        test=experiment.test_name,
        notes={role: len(note_ids) for role, note_ids in experiment.notes.items()},
        user=experiment.user.username if experiment.user else None,
        created=experiment.created,
        finished=experiment.finished,
        job=job,
        runs=runs,
        main=main_id,
        best_trade_offs={cost: _find_best_trade_offs(runs, cost) for cost in (runs[0].costs if runs else ())},
        tables=tables,
    )


def _serialize_run(design: Design, run_id: int, result: Result) -> RunEntry:
    f1 = result.get_f1(design.score_key)
    test_f1 = result.get_f1(design.score_key, on_test=True) if result.test else None
    return RunEntry(run_id, result.candidate, f1, test_f1, result.trained_on, structs.asdict(result.costs))


def _find_best_trade_offs(runs: Sequence[RunEntry], cost: str) -> list[int]:
    """Return the IDs of the `runs` on the Pareto front of `cost` and F1."""
    sign = -1 if cost == "words_per_second" else 1
    return find_pareto_front({run.id: (sign * value, run.f1) for run in runs if (value := run.costs[cost]) is not None})
