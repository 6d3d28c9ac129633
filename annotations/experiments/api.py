"""The API for experiments, their tables and their runs."""

import msgspec
from django.db import transaction
from django.db.models import Prefetch, QuerySet
from django.http import Http404, HttpResponse
from msgspec.structs import replace

from annotations.corpus.access import require_project_access
from annotations.corpus.permissions import Permission
from annotations.corpus.views import ProjectApi
from annotations.experiments.comparison import compare_systems
from annotations.experiments.encoders import estimate_experiment_seconds, select_request_encoders
from annotations.experiments.inputs import (
    copy_experiment,
    create_experiment,
    decode_design,
    decode_result,
    delete_experiment,
    resolve_design,
)
from annotations.experiments.jobs import promote_run, run_experiment
from annotations.experiments.models import Experiment, Run
from annotations.experiments.runner import validate_promotion
from annotations.experiments.schemas import (
    BootstrapQuery,
    ExperimentEntry,
    ExperimentRequest,
    TableQuery,
    serialize_experiments,
)
from annotations.training.schemas import TimeEstimate
from annotations.training.settings import PROJECT_SETTINGS
from clinreview.jobs import lifecycle
from clinreview.jobs.schemas import JobStatus, serialize_job
from clinreview.web.api import endpoint
from clinreview.web.pagination import PageQuery, PaginatedResponse, paginate_queryset
from nlp_engine.errors import UserError
from nlp_engine.experiments.bootstrap import Difference
from nlp_engine.experiments.design import Design
from nlp_engine.io.markup import format_latex_table, format_markdown_table
from nlp_engine.io.tables import iter_csv_lines


class BaseExperimentApi(ProjectApi):
    def get_experiments(self) -> QuerySet[Experiment]:
        runs = Prefetch("runs", Run.objects.defer("tallies"))
        return (
            Experiment.objects.filter(project=self.access.project)
            .select_related("job", "user", "project")
            .prefetch_related(runs)
        )

    def start_experiment(self, experiment: Experiment) -> ExperimentEntry:
        """Enqueue the job of `experiment`, and return its entry."""
        experiment.job = run_experiment.enqueue(self.access.project, self.user, number=experiment.pk)
        experiment.save(update_fields=["job"])
        return serialize_experiments([experiment])[0]


class ExperimentsApi(BaseExperimentApi):
    @endpoint()
    def get(self, query: PageQuery) -> PaginatedResponse[ExperimentEntry]:
        """List the project's experiments, newest first."""
        return paginate_queryset(self.get_experiments().order_by("-pk"), query, serialize_experiments)

    @endpoint(202)
    @transaction.atomic
    def post(self, body: ExperimentRequest) -> ExperimentEntry:
        """Start an experiment. Poll its `job`; retrying that job after a cancel resumes the experiment."""
        design = _validate_requested_design(body.design)
        return self.start_experiment(create_experiment(self.access, design, gold=body.gold, test_set=body.test_set))


class EstimateApi(ProjectApi):
    @endpoint()
    def post(self, body: ExperimentRequest) -> TimeEstimate:
        """Estimate how long the fine-tunings of an experiment take on a CPU, without starting it."""
        project = self.access.project
        design = resolve_design(project, _validate_requested_design(body.design))
        return TimeEstimate.from_seconds(estimate_experiment_seconds(project, design, body.gold))


class ExperimentApi(BaseExperimentApi):
    @endpoint()
    def get(self, experiment: int) -> ExperimentEntry:
        """Return the inputs, runs and tables of `experiment`."""
        return serialize_experiments([self.get_experiments().get(pk=experiment)])[0]

    @endpoint()
    def delete(self, experiment: int) -> None:
        """Cancel and delete `experiment`."""
        row = self.get_experiments().get(pk=experiment)
        if row.job:
            lifecycle.cancel_job(row.job)
        delete_experiment(row)


class RepeatApi(BaseExperimentApi):
    @endpoint(202)
    @transaction.atomic
    def post(self, experiment: int) -> ExperimentEntry:
        """Run `experiment` again with the same settings, seed, notes, gold and lexicon."""
        original = self.get_experiments().get(pk=experiment)
        select_request_encoders(decode_design(original).settings)
        if original.test_project:
            require_project_access(self.user, original.test_project.name, Permission.READ_ALL)
        return self.start_experiment(copy_experiment(self.access, original))


class TableApi(BaseExperimentApi):
    @endpoint()
    def get(self, experiment: int, table: int, query: TableQuery) -> HttpResponse:
        """Download the table of `experiment` at the index `table`, from 0, as CSV, Markdown or LaTeX."""
        tables = serialize_experiments([self.get_experiments().get(pk=experiment)])[0].tables
        if table >= len(tables):
            raise Http404("There is no such table.")
        selected = tables[table]
        content = (
            iter_csv_lines(selected.header, selected.rows)
            if query.format == "csv"
            else {"md": format_markdown_table, "tex": format_latex_table}[query.format](selected)
        )
        headers = {"Content-Disposition": f'attachment; filename="experiment-{experiment}-{table + 1}.{query.format}"'}
        return HttpResponse(content, content_type="text/plain; charset=utf-8", headers=headers)


class PromoteApi(ProjectApi):
    @endpoint(202)
    def post(self, run: int) -> JobStatus:
        """Make `run` the project's model, and predict with it. `models/ID/activate/` restores the earlier model."""
        project = self.access.project
        row = Run.objects.get(experiment__project=project, pk=run)
        validate_promotion(row.experiment)
        candidate = msgspec.to_builtins(decode_result(row).candidate)
        select_request_encoders(candidate["settings"])
        return serialize_job(promote_run.enqueue(project, self.user, number=row.experiment_id, candidate=candidate))


class BootstrapApi(ProjectApi):
    @endpoint()
    def get(self, query: BootstrapQuery) -> Difference:
        """Compute a paired bootstrap interval between `first` and `second`, each `run:ID` or `layer:NAME`."""
        return compare_systems(self.access, query.first, query.second, query.task, query.on)


def _validate_requested_design(design: Design) -> Design:
    """Return `design` with its encoders named. Raise `UserError` if it names a file that a request may not choose."""
    if any(PROJECT_SETTINGS.intersection(choices) for choices in design.settings.values()):
        raise UserError("Triggers and vectors are those of the project. Set them in the trigger workbench.")
    return replace(design, settings=select_request_encoders(design.settings))
