"""Request and response bodies of the project list, the note list and the overview."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from clinreview.web.pagination import PageQuery
from nlp_engine.text.dates import DateOrder

QueryText = Annotated[str, Meta(max_length=500)]
SortKey = Annotated[
    str,
    Meta(
        max_length=500,
        pattern=r"^(|name|disagreement|-?meta:.+)$",
        description="name, disagreement, meta:FIELD or -meta:FIELD, in at most 500 characters",
    ),
]

NoteStatus = Literal["new", "started", "labels-done", "done"]


class NoteQuery(PageQuery, kw_only=True):
    """Filters the note list.

    `label` and `status` apply to the user's own layer, which is gold except for annotators. `meta` is a JSON object
    of metadata fields and conditions, such as {"ward": "ICU", "date": ">= 2020-01-01"}. `patient_of` is the ID of a
    note, and selects the notes of its patient, by default in date order.
    """

    q: QueryText = ""
    label: QueryText = ""
    status: Literal["", "new", "started", "open", "spans-open", "done"] = ""
    findings: bool = False
    set: QueryText = ""
    against: QueryText = ""
    sort: SortKey = ""
    meta: Annotated[str, Meta(max_length=5000)] = "{}"
    patient_of: int | None = None
    date_order: DateOrder = ""

    @property
    def sort_field(self) -> str:
        """The metadata field to sort by, or an empty string."""
        return self.sort.partition(":")[2]

    @property
    def uses_metadata(self) -> bool:
        return bool(self.sort_field) or self.meta != "{}" or self.patient_of is not None


class NoteRow(Struct):
    id: int
    name: str
    excerpt: str
    hit: tuple[int, int] | None  # within the excerpt
    status: NoteStatus
    spans: int
    disagreement: int | None
    findings: int | None
    meta: dict[str, str]


class Neighbours(Struct):
    previous: int | None
    next: int | None


class LayerCounts(Struct):
    name: str
    kind: str
    notes: int
    done: int
    labels_only: int  # of those that are done
    spans: dict[str, int]  # by label


class ProjectOverview(Struct):
    notes: int
    findings: int
    validated: bool  # by models, beyond the checks that follow an import
    layers: list[LayerCounts]
    prediction_layer: str  # the one that Train and Predict write
    likely_findings: int  # of `findings`, those that are worth a review


class ProjectSummary(Struct):
    name: str
    role: str
    notes: int
    done: int  # in the user's home layer
