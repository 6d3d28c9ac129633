"""API views that list findings and their patterns, and start the jobs that create them."""

import numpy as np
from django.conf import settings

from annotations.corpus.views import ProjectApi
from annotations.review import inbox
from annotations.review.corrected_copies import get_copy_names, get_original_layer, list_layer_aliases
from annotations.review.encoder_checks import describe_encoder_time
from annotations.review.job_history import find_last_job, get_last_job_status
from annotations.review.jobs import check_imported, compare_layers, run_error_injection, validate_layer
from annotations.review.layer_documents import validate_comparison
from annotations.review.listings import get_current_listing, get_published_listings
from annotations.review.models import Listing
from annotations.review.ranking import Ranking
from annotations.review.review_progress import compute_acceptance_rate, compute_stopping_advice
from annotations.review.schemas import (
    CheckableLayer,
    EncoderEstimate,
    EncoderQuery,
    FindingFilters,
    FindingsQuery,
    FindingSummary,
    FindingTokens,
    LastRun,
    LayerComparison,
    LayerQuery,
    PatternsQuery,
    ReviewProgress,
    SupportingOccurrences,
    ValidateRequest,
)
from annotations.review.token_analysis import analyze_finding_tokens
from clinreview.encoders import select_request_encoder
from clinreview.jobs.models import ACTIVE_STATUSES, Status
from clinreview.jobs.schemas import JobStatus, serialize_job
from clinreview.web.api import endpoint

COUNTED_FIELDS = ("task", "kind", "label", "cosmetic")


class FindingsApi(ProjectApi):
    @endpoint()
    def get(self, query: FindingsQuery) -> inbox.FindingsPage:
        """List open findings by descending score, each with `context` characters on each side and its edit preview."""
        listing = get_current_listing(self.access, query.layer, query.against)
        if listing is None:
            return inbox.FindingsPage([], False, 0)
        page = inbox.PageRequest(query.offset, query.limit, query.per_pattern, query.min_score)
        return inbox.get_findings_page(self.access, listing, query.active_filters, page, query.context)


class SummaryApi(ProjectApi):
    is_polled = True

    @endpoint()
    def get(self, query: FindingFilters) -> FindingSummary:
        """Count the open findings by task, kind and label, and return the stopping advice and the last run."""
        job_functions = [compare_layers] if query.against else [validate_layer, check_imported]
        layer_names = list_layer_aliases(self.access, query.layer)
        last_jobs = (find_last_job(self.access, function, layer_names) for function in job_functions)
        jobs = [job for job in last_jobs if job and job.status not in (Status.DONE, Status.CANCELLED)]
        background_jobs = [job for job in jobs if job.request.get("background") and job.status in ACTIVE_STATUSES]
        # `serialize_job` reloads the status, so it must precede reading the list.
        retraining = next(map(serialize_job, background_jobs), None)
        foreground_job = next((serialize_job(job) for job in jobs if job not in background_jobs), None)
        listing = get_current_listing(self.access, query.layer, query.against)
        ranking = Ranking(self.access.project, listing) if listing else None
        counts = {field: ranking.count_by(field, query.active_filters) if ranking else {} for field in COUNTED_FIELDS}
        scores = ranking.scores[ranking.select(query.active_filters)] if ranking else np.zeros(0)
        has_model = listing is not None and listing.stage in (Listing.Stage.QUICK, Listing.Stage.FULL)
        comparisons = get_published_listings(self.access).filter(stage=Listing.Stage.COMPARISON).order_by("pk")
        return FindingSummary(
            open=len(scores),
            tasks=counts["task"],
            kinds=counts["kind"],
            labels=counts["label"],
            cosmetic=counts["cosmetic"].get(True, 0),
            substantive=counts["cosmetic"].get(False, 0),
            likely=ranking.count_likely(query.active_filters) if ranking else 0,
            advice=compute_stopping_advice(scores) if has_model else None,
            retraining=retraining,
            run=LastRun(listing.pk, listing.stage, listing.created) if listing else None,
            job=foreground_job,
            comparisons=[LayerComparison(*names) for names in comparisons.values_list("layer__name", "against")],
            layers=self._list_checkable_layers(),
            encoders=list(settings.ENCODERS),
        )

    def _list_checkable_layers(self) -> list[CheckableLayer]:
        """Return the visible layers. A corrected copy is listed only with its original, while that exists."""
        names = list(self.access.get_layers().order_by("pk").values_list("name", flat=True))
        copy_names = {original: copy for original, copy in get_copy_names(self.access).items() if original in names}
        return [CheckableLayer(name, copy_names.get(name)) for name in names if name not in copy_names.values()]


class SupportingOccurrencesApi(ProjectApi):
    @endpoint()
    def get(self, finding: int) -> SupportingOccurrences:
        """List the occurrences that support the reason of `finding`, with their current annotations."""
        return SupportingOccurrences(inbox.get_supporting_occurrences(self.access, finding))


class FindingTokensApi(ProjectApi):
    @endpoint()
    def get(self, finding: int) -> FindingTokens:
        """List the tokens of `finding`, each with the lexicon's analysis."""
        return FindingTokens(analyze_finding_tokens(self.access, finding))


class PatternsApi(ProjectApi):
    @endpoint()
    def get(self, query: PatternsQuery) -> inbox.PatternsPage:
        """List the largest groups of findings that one decision can fix.

        Filter findings by `pattern` to list a group.
        """
        listing = get_current_listing(self.access, query.layer, query.against)
        if listing is None:
            return inbox.PatternsPage([], False, 0)
        return inbox.get_patterns_page(
            self.access, listing, query.active_filters, inbox.PageRequest(query.offset, query.limit)
        )


class ProgressApi(ProjectApi):
    @endpoint()
    def get(self, query: LayerQuery) -> ReviewProgress:
        """Return the acceptance rate over the review of `layer`, and the last error injection test (drill)."""
        return ReviewProgress(
            compute_acceptance_rate(self.access, query.layer), get_last_job_status(self.access, run_error_injection)
        )


class ValidateApi(ProjectApi):
    @endpoint()
    def get(self, query: EncoderQuery) -> EncoderEstimate:
        """State how long a validation of `layer` takes with `encoder`, by default the first one that is allowed."""
        return EncoderEstimate(describe_encoder_time(self.access, query.layer, select_request_encoder(query.encoder)))

    @endpoint(202)
    def post(self, body: ValidateRequest) -> JobStatus:
        """Search `layer` for errors. A first list is published early; with `quick`, the job stops there.

        A layer other than gold is never changed: its fixes go to a corrected copy, which the job's result names.
        """
        layer = get_original_layer(self.access, body.layer)
        encoder = select_request_encoder(body.encoder) if body.encoder else ""
        parameters = {"layer": layer.name, "quick": body.quick, "encoder": encoder}
        return serialize_job(validate_layer.enqueue(self.access.project, self.user, **parameters))


class ComparisonsApi(ProjectApi):
    @endpoint(202)
    def post(self, body: LayerComparison) -> JobStatus:
        """Queue the disagreements between two layers, as findings that would make `layer` agree with `against`."""
        validate_comparison(self.access, body.layer, body.against)
        return serialize_job(
            compare_layers.enqueue(self.access.project, self.user, layer=body.layer, against=body.against)
        )


class DrillApi(ProjectApi):
    @endpoint(202)
    def post(self) -> JobStatus:
        """Inject errors into a copy of the gold, and report how many validation detects."""
        return serialize_job(run_error_injection.enqueue(self.access.project, self.user))
