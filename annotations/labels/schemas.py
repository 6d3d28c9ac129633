"""The request and response bodies of the API for triggers, methods, vectors and the cohort."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from clinreview.web.pagination import PaginatedResponse
from nlp_engine.document import Range
from nlp_engine.labels.sources import Source
from nlp_engine.labels.terms import Triggers
from nlp_engine.text.dates import DateOrder

MAX_WORKBOOK_CELLS = 500_000

PreviewList = Literal["changed", "wrong", "found"]
RollUp = Literal["mixed", "ever", "latest", "as_of"]
ShortText = Annotated[str, Meta(max_length=500)]


class Topic(Struct, omit_defaults=True):
    name: str
    labels: list[str]
    source: Source
    has_intuitive: bool
    value: str | None = None  # of a categorical label, the value that the topic's triggers indicate
    is_negated_value: bool = False


class TopicQuery(Struct):
    topic: str


class TopicState(Struct):
    topic: Topic
    version: int
    triggers: Triggers


class LabelDefaults(Struct):
    """The settings that a document label has, whether they are configured or inferred."""

    is_status: bool  # it has only yes/no values, for which these settings are fixed
    unmentioned: str | None
    negated: str | None
    precedence: tuple[str, ...]


class WordClass(Struct):
    name: str
    phrases: list[str]


class TriggerDraft(Struct):
    topic: str
    triggers: Triggers


class TriggerUpdate(TriggerDraft):
    version: int


class TriggerPreviewRequest(TriggerDraft):
    before: Triggers | None = None
    show: PreviewList | None = None
    page: Annotated[int, Meta(ge=1, le=10**6)] = 1


class TriggerExcerpt(Struct):
    text: str
    offset: int
    places: tuple[Range, ...]
    cue: tuple[Range, ...]


class TriggerPreviewRow(Struct):
    note: int
    name: str
    label: str
    gold: str | None
    before: str | None
    after: str | None
    reason: str
    quote: TriggerExcerpt


class TriggerPreview(Struct):
    notes: int  # in the sample
    total: int  # from which the sample was drawn
    before: dict[str, dict[str, Any]]  # scores by label
    after: dict[str, dict[str, Any]]
    terms: list[dict[str, Any]]
    counts: dict[str, int]
    show: PreviewList
    results: list[TriggerPreviewRow]


class TermSuggestion(Struct):
    term: str
    origin: Literal["notes", "terminology"]
    gained: int = 0
    lost: int = 0


class VectorCoverage(Struct):
    """How many distinct concepts a sample of the notes had when the vectors were loaded, and how many have one."""

    concepts: int
    covered: int


class VectorFileEntry(Struct, omit_defaults=True):
    name: str
    count: int
    width: int
    coverage: VectorCoverage | None = None


class VectorsQuery(Struct):
    kind: Literal["words", "concepts"]


class SetupState(Struct):
    methods: dict[str, str]
    method: str
    forced: bool
    words_only: bool
    all_concepts: bool
    network_per_label: bool
    comparison: dict[str, Any] | None
    repeats: dict[str, Any] | None
    vectors: dict[str, VectorFileEntry]


class SetupChange(Struct, forbid_unknown_fields=True):
    method: str | None = None
    words_only: bool | None = None
    all_concepts: bool | None = None
    network_per_label: bool | None = None


class RepeatRequest(Struct):
    runs: Annotated[int, Meta(ge=2, le=30)] = 10


class CohortQuery(Struct, kw_only=True):
    """Selects the cohort's rows.

    By patient, `rollup` gives the value of highest precedence (`ever`), that of the `latest` note that mentions the
    label, or the latest up to the date `as_of`. With `mixed`, differing values of a categorical label give "mixed".
    `concept` is a code that a span must be linked to.
    """

    layer: str = ""  # by default gold, and predictions where gold has no value
    by: Literal["note", "patient"] = "note"
    rollup: RollUp = "mixed"
    as_of: ShortText = ""
    date_field: ShortText = ""  # by default, inferred from the fields' names
    date_order: DateOrder = ""
    q: ShortText = ""
    concept: ShortText = ""
    descendants: bool = True
    affirmed: bool = True
    differing: bool = False
    where: Annotated[str, Meta(description='A JSON object such as {"Gout": "Y"}. "" stands for no value.')] = "{}"


class CohortPageQuery(CohortQuery, kw_only=True):
    page: Annotated[int, Meta(ge=1, le=10**7)] = 1
    page_size: Annotated[int, Meta(ge=1, le=500)] = 50


class CohortExportQuery(CohortQuery, kw_only=True):
    kind: Literal["csv", "xlsx"] = "csv"


class CohortRow(Struct):
    note: int  # for a patient, the first note
    name: str
    patient: str | None
    notes: int
    values: list[str | None]
    predicted: list[int]  # the columns whose value comes from the other layer, not from gold
    differing: list[int]  # the columns in which gold and the other layer differ
    sources: list[int | None]  # for a patient, the note behind each value
    dates: list[str | None]  # in a roll-up by date, the date of each of those notes


class ConceptQuery(Struct):
    q: ShortText = ""
    layer: str = ""


class ConceptChoice(Struct):
    id: str
    name: str


class ConceptFilter(ConceptChoice):
    descendants: int
    has_hierarchy: bool


class CohortPage(PaginatedResponse[CohortRow]):
    labels: list[str]
    tallies: list[dict[str, int]]
    has_patients: bool
    other_layer: str  # the layer that a row's `predicted` and `differing` columns refer to
    date_field: str | None  # the one that the roll-up used
    undated: int  # the notes without a readable date in it
    concept: ConceptFilter | None
    workbook_cells: int = MAX_WORKBOOK_CELLS  # the maximum that can be exported as XLSX
