"""The request and response bodies of the language model API."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from clinreview.jobs.schemas import JobStatus
from nlp_engine.document import Task
from nlp_engine.llm.chat import Message
from nlp_engine.llm.settings import Prompt

PromptNumber = Annotated[int, Meta(ge=0, le=1_000_000, description="0 is the built-in prompt.")]
Name = Annotated[str, Meta(max_length=500, pattern=r"^[^\x00]*$")]


class PromptEntry(Struct):
    number: int
    user: str | None
    created: datetime | None


class FailedNote(Struct):
    id: int
    name: str
    cause: str


class RunEntry(Struct):
    layer: str
    host: str
    model: str
    prompt: int
    note_set: str
    created: datetime
    notes: int  # that are done
    failed: int
    failures: list[FailedNote]  # the first of the `failed` notes
    omissions: dict[str, int]  # the quotes, labels and relations that were left out
    examples: int
    remarks: list[str]


class LlmStatus(Struct):
    host: str | None  # null unless an administrator has configured a valid server
    model: str
    error: str  # why the configuration is invalid
    active_prompt: int
    prompts: list[PromptEntry]
    runs: list[RunEntry]
    job: JobStatus | None  # the latest run or trial, unless it has succeeded
    cached_results: int


class ActivePrompt(Struct):
    number: PromptNumber


class PreviewRequest(Struct):
    prompt: Prompt = Prompt()
    note: Name = ""


class PromptPreview(Struct):
    note: str
    parts: int  # `messages` are those for the first one
    examples: list[str]
    messages: list[Message]


class RunRequest(Struct):
    layer: Name = "llm"
    given: list[Task] = []
    note_set: Name = ""


class TrialRequest(Struct):
    prompts: Annotated[list[PromptNumber], Meta(min_length=1, max_length=2)]


class TrialQuery(Struct):
    prompt: PromptNumber = 0
    other: PromptNumber | None = None


class TaskScore(Struct):
    precision: float
    recall: float
    f1: float
    f1_interval: tuple[float, float] | None


class Difference(Struct):
    task: Task
    subject: str  # a quote, or the name of a document label
    start: int
    end: int
    gold: str | None
    predicted: str | None


class TrialNoteEntry(Struct):
    id: int
    name: str
    failure: str
    differences: list[Difference]


class TrialEntry(Struct):
    prompt: int
    host: str
    model: str
    created: datetime
    omissions: dict[str, int]
    examples: int
    scores: dict[str, TaskScore]
    notes: list[TrialNoteEntry]


class TrialComparison(Struct):
    trials: list[TrialEntry]
    scored_notes: int  # that every trial answered
    assisted_notes: int  # of those, the notes that were pre-annotated from a model's layer
