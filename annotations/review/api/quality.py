"""API views that estimate a layer's remaining errors from a random sample of checked passages."""

from django.db.models import F

from annotations.corpus.views import ProjectApi
from annotations.review.job_history import get_last_job_status
from annotations.review.jobs import create_sample
from annotations.review.label_history import LabelHistory
from annotations.review.models import QualitySample, SampledPassage
from annotations.review.quality import checking
from annotations.review.quality.reports import find_latest_report
from annotations.review.schemas import CheckRequest, PassageSummary, QualityQuery, QualityState, SampleRequest
from clinreview.jobs.schemas import JobStatus, serialize_job
from clinreview.web.api import endpoint


class QualityApi(ProjectApi):
    @endpoint()
    def get(self, query: QualityQuery) -> QualityState:
        """Return a layer's estimated errors for one task, by label, and the state of the sample being checked."""
        layer, history = self.access.get_layer(query.layer), LabelHistory(self.access.project)
        last_job = get_last_job_status(self.access, create_sample, [layer.name])
        samples = QualitySample.objects.filter(layer=layer, task=query.task)
        passages = SampledPassage.objects.filter(sample=samples.order_by("pk").last()).select_related("sample")
        summaries = [
            PassageSummary(
                id=passage.pk,
                note=passage.note_name,
                note_id=passage.note_id,
                start=passage.start,
                end=passage.end,
                errors=checking.count_errors(passage, history).total() if passage.checked else None,
            )
            for passage in passages.annotate(note_name=F("note__name")).order_by("pk")
        ]
        latest_report = find_latest_report(samples, history)
        is_outdated = latest_report is not None and latest_report.revision != layer.revision
        return QualityState(summaries, latest_report, is_outdated, last_job)

    @endpoint(202)
    def post(self, body: SampleRequest) -> JobStatus:
        """Draw a stratified random sample of `size` passages. It replaces an unfinished sample of the same task."""
        layer = self.access.get_layer(body.layer)
        parameters = {"layer": layer.name, "task": body.task, "size": body.size}
        return serialize_job(create_sample.enqueue(self.access.project, self.user, **parameters))


class PassageApi(ProjectApi):
    @endpoint()
    def get(self, passage: int) -> checking.PassageDetail:
        """Return a sampled passage, with its annotations as they were when it was drawn."""
        return checking.get_passage(self.access, passage)

    @endpoint()
    def put(self, passage: int, body: CheckRequest) -> checking.PassageDetail:
        """Record the errors in a passage. A stale `version` gives 409."""
        checking.record_check(self.access, passage, body.version, body.wrong, body.missing)
        return checking.get_passage(self.access, passage)
