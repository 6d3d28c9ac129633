"""Request and response bodies of the review API."""

from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from annotations.corpus.models import GOLD
from annotations.review.edit_preview import EditPreview
from annotations.review.quality.reports import QualityReport
from annotations.review.ranking import FILTER_FIELDS
from annotations.review.review_progress import AcceptanceRate, StoppingAdvice
from annotations.review.token_analysis import AnalyzedToken
from clinreview.jobs.schemas import JobStatus
from clinreview.web.pagination import PageQuery, PaginatedResponse
from nlp_engine.document import Task
from nlp_engine.editing.edits import Edit

Id = Annotated[int, Meta(ge=0, le=2**53)]


class FindingFilters(Struct, kw_only=True):
    """Filters the findings. `layer` selects the checked layer, and with `against` a comparison of two."""

    layer: str = GOLD
    against: str = ""
    task: str | None = None
    kind: str | None = None
    label: str | None = None
    pattern: str | None = None
    note: Id | None = None
    cosmetic: bool | None = None

    @property
    def active_filters(self) -> dict[str, Any]:
        return {name: value for name in FILTER_FIELDS if (value := getattr(self, name)) is not None}


class PatternsQuery(FindingFilters, kw_only=True):
    offset: Annotated[int, Meta(ge=0, le=10**7)] = 0
    limit: Annotated[int, Meta(ge=1, le=1000)] = 200


class FindingsQuery(PatternsQuery, kw_only=True):
    """Selects a page of findings.

    With `per_pattern`, `offset` and `limit` count patterns, and each gives at most that many findings.
    """

    limit: Annotated[int, Meta(ge=1, le=1000)] = 50
    context: Annotated[int, Meta(ge=0, le=1000)] = 240
    per_pattern: Annotated[int, Meta(ge=1, le=3)] | None = None
    min_score: Annotated[float, Meta(ge=0, le=1)] = 0


class SupportingOccurrences(Struct):
    results: list[EditPreview]


class FindingTokens(Struct):
    results: list[AnalyzedToken]


class LastRun(Struct):
    id: int
    stage: str
    at: datetime


class LayerComparison(Struct):
    layer: str
    against: str


class CheckableLayer(Struct):
    """A layer that validation can check. `corrected` names the copy that takes its fixes, once it has been checked."""

    name: str
    corrected: str | None


class FindingSummary(Struct):
    """Counts of the open findings, and the state of the jobs that produce them.

    `job` is the job that builds this list, while it runs or if it failed. `retraining` is a background run in progress.

    `cosmetic` and `substantive` count the findings that the filter `cosmetic` would give when true and when false.
    `likely` counts those of both that the overview counts. `encoders` are those that validation may use.
    """

    open: int
    tasks: dict[str, int]
    kinds: dict[str, int]
    labels: dict[str, int]
    cosmetic: int
    substantive: int
    likely: int
    advice: StoppingAdvice | None
    retraining: JobStatus | None
    run: LastRun | None
    job: JobStatus | None
    comparisons: list[LayerComparison]
    layers: list[CheckableLayer]
    encoders: list[str]


class LayerQuery(Struct):
    layer: str = GOLD


class ReviewProgress(Struct):
    acceptance: AcceptanceRate
    drill: JobStatus | None


class EncoderQuery(LayerQuery):
    encoder: Annotated[str, Meta(max_length=1000)] = ""


class ValidateRequest(EncoderQuery):
    """`encoder` names one that an administrator allows. Its out-of-fold probabilities are further evidence."""

    quick: bool = False


class EncoderEstimate(Struct):
    expected_time: str


MAX_DECISION_SIZE = 5000

VerdictName = Literal["accepted", "dismissed", "engine"]


class DecideRequest(Struct):
    """A verdict on one or more findings.

    `takes` gives, by finding ID, the length of that finding's `takes` as it was shown. A finding is skipped if it would
    now remove more. `alternative` is an index into one finding's `alternatives`, to accept instead of its own edits.
    """

    verdict: VerdictName
    findings: Annotated[list[Id], Meta(min_length=1, max_length=MAX_DECISION_SIZE)]
    takes: dict[int, int] = {}
    alternative: Annotated[int, Meta(ge=0)] | None = None


class SecondOpinionRequest(Struct):
    """The findings to ask about, from one list. `host` confirms the recipient, as `GET second-opinions/` names it."""

    findings: Annotated[list[Id], Meta(min_length=1, max_length=200)]
    host: Annotated[str, Meta(max_length=300)]


class SecondOpinionState(Struct):
    """`host` is null if no language model is configured."""

    host: str | None


class OccurrenceFix(Struct):
    note: Id
    edits: Annotated[list[Edit], Meta(min_length=1, max_length=10)]
    takes: int | None = None


class FixRequest(Struct):
    title: Annotated[str, Meta(min_length=1, max_length=500)]
    places: Annotated[list[OccurrenceFix], Meta(min_length=1, max_length=MAX_DECISION_SIZE)]
    layer: str = GOLD


class DecisionsQuery(PageQuery, kw_only=True):
    verdict: VerdictName | None = None


class DecisionEntry(Struct):
    """A decision in the history. `note` is set only if the decision covers one occurrence.

    A new decision also gives the number of occurrences `skipped` because they had changed, and the IDs of the findings
    that it made `outdated`.
    """

    id: int
    verdict: str
    user: str | None
    at: datetime
    batch: int | None
    layer: str
    title: str = "On notes that have been deleted"
    phrase: str = ""
    size: int = 0
    note: str | None = None
    note_id: int | None = None
    skipped: int = 0
    outdated: list[int] = []


class DecisionUndoResult(Struct):
    """The result of an undo. `skipped` counts the notes left unchanged because later edits depend on the decision."""

    skipped: int


QueryText = Annotated[str, Meta(max_length=500)]


class OccurrencesQuery(Struct):
    q: QueryText
    to: str | None = None
    remove: bool = False
    attribute: str | None = None
    value: str | None = None
    done: bool = False
    after: Id = 0
    layer: str = GOLD


class PhrasesQuery(PageQuery, kw_only=True):
    q: QueryText = ""
    label: str = ""
    order: Literal["odd", "total"] = "odd"


class PhraseRow(Struct):
    """A row of the consistency table. `odd` counts the occurrences that differ from the majority."""

    phrase: str
    labels: dict[str, int]
    unlabelled: int
    total: int
    odd: int


class ConsistencyTable(Struct):
    """The consistency table. `outdated` is true if the gold has changed since it was counted."""

    phrases: PaginatedResponse[PhraseRow]
    at: datetime | None
    outdated: bool
    job: JobStatus | None


class QualityQuery(LayerQuery):
    task: Task = "concepts"


class SampleRequest(QualityQuery):
    size: Annotated[int, Meta(ge=10, le=1000)] = 100


class CheckRequest(Struct):
    """The errors in a passage. `wrong` has IDs of its `items`, and `missing` counts absent annotations by label."""

    version: int
    wrong: list[str] = []
    missing: dict[str, Annotated[int, Meta(ge=0, le=1000)]] = {}


class PassageSummary(Struct):
    """A sampled passage. `errors` is null until it has been checked."""

    id: int
    note: str
    note_id: int
    start: int
    end: int
    errors: int | None


class QualityState(Struct):
    """The state of error estimation for one layer and task.

    `passages` are those of the latest sample, and `report` is that of the latest fully checked one. `outdated` is true
    if the layer has changed since the report's sample was drawn.
    """

    passages: list[PassageSummary]
    report: QualityReport | None
    outdated: bool
    job: JobStatus | None
