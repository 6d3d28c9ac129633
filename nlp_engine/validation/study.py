"""The input of one validation run."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from msgspec import msgpack

from nlp_engine.document import Annotations, Document, FrozenStruct, Span, Task
from nlp_engine.labels.terms import Triggers
from nlp_engine.lexical import Lexicon
from nlp_engine.schema import Schema


class ReviewedRange(FrozenStruct, frozen=True):
    """The character range of a span finding that a reviewer decided. The gold in that range counts as verified."""

    note: str
    start: int
    end: int
    accepted: bool


Layers = dict[str, dict[str, Annotations]]
EncoderSpans = dict[str, tuple[Span, ...]]
_Stored = tuple[list[Document], Schema, Layers, dict[str, Triggers], list[ReviewedRange]]


@dataclass(eq=False)
class Study:
    """The gold notes, and other layers as further evidence, by layer and then by note name.

    Leave out layers that a model trained on this gold predicted: they only repeat it. `encoder_spans` has, by note
    name, an encoder's out-of-fold candidate spans, which may overlap. Each one's `score` is its probability.
    """

    documents: list[Document]
    schema: Schema
    layers: Layers = field(default_factory=dict)
    lexicon: Lexicon | None = None  # the built-in one by default
    triggers: dict[str, Triggers] = field(default_factory=dict)  # the project's own, for document labels
    reviewed: list[ReviewedRange] = field(default_factory=list)
    encoder_spans: EncoderSpans = field(default_factory=dict)  # read only by `steps.combine`
    _cache: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        self.schema = self.schema.extend_with(self.documents)

    def get_done_documents(self, task: Task) -> list[Document]:
        return [document for document in self.documents if task in document.done]

    def get_or_compute[T](self, factory: Callable[[Self], T]) -> T:
        """Return `factory(self)`, computed once for all the steps that run in this process."""
        if factory not in self._cache:
            self._cache[factory] = factory(self)
        return self._cache[factory]

    def save(self, path: Path) -> None:
        """Write all but the lexicon and `encoder_spans`, so that every step of a run reads the same gold."""
        path.write_bytes(msgpack.encode((self.documents, self.schema, self.layers, self.triggers, self.reviewed)))

    @classmethod
    def load(cls, path: Path, lexicon: Lexicon | None = None) -> Self:
        documents, schema, layers, triggers, reviewed = msgpack.decode(path.read_bytes(), type=_Stored)
        return cls(documents, schema, layers, lexicon, triggers, reviewed)
