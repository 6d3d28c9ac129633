"""The request and response bodies of the recognizers API."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from nlp_engine.document import Range
from nlp_engine.recognizer_settings import NearestRule, Recognizers

PreviewList = Literal["changed", "wrong", "found"]
Predictor = Literal["rules", "model"]


class LabelEntry(Struct):
    name: str
    recognizers: Recognizers
    predicted_by: Predictor


class RelationEntry(Struct):
    name: str
    nearest: NearestRule
    pairs: tuple[tuple[str, str], ...]
    predicted_by: Predictor


class RecognizerOverview(Struct):
    spans: list[LabelEntry]
    relations: list[RelationEntry]
    builtins: dict[str, str]  # descriptions by name
    token_classes: dict[str, str]
    gazetteers: list[str]
    terminologies: list[str]


class RuleDraft(Struct):
    """The `recognizers` of the span label `name`, or the `nearest` rule of the relation type `name`."""

    name: str
    recognizers: Recognizers | None = None
    nearest: NearestRule | None = None


class RuleUpdate(RuleDraft):
    previous: Recognizers | NearestRule | None = None  # if given, the update is refused unless this is still stored


class RulePreviewRequest(RuleDraft):
    show: PreviewList | None = None
    page: Annotated[int, Meta(ge=1, le=1_000_000)] = 1


class RulePreviewRow(Struct):
    note: int
    name: str
    text: str
    offset: int  # of `text` in the note
    ranges: tuple[Range, ...]
    source: str
    before: bool
    after: bool
    gold: bool | None  # None where the note is not done


class RulePreviewResult(Struct):
    notes: int
    total: int
    before: dict[str, Any] | None
    after: dict[str, Any] | None
    counts: dict[PreviewList, int]
    texts: list[tuple[str, int]]
    show: PreviewList
    results: list[RulePreviewRow]


class TemplateChoice(Struct):
    name: str
