"""The annotators of the method `llm`."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from nlp_engine.document import Document, Task
from nlp_engine.llm.batch import RequestBatch
from nlp_engine.llm.chat import ChatRequest
from nlp_engine.llm.reply_format import LLM_TASKS, ReplyFormat
from nlp_engine.llm.report import AnnotationReport
from nlp_engine.llm.request_log import RequestLog
from nlp_engine.llm.server import LLM_METHOD, Server, require_server
from nlp_engine.llm.settings import LlmSettings
from nlp_engine.progress import Progress, ignore_progress
from nlp_engine.schema import Schema

if TYPE_CHECKING:
    from nlp_engine.estimator import ModelSummary
    from nlp_engine.lexical import Lexicon


class LlmAnnotator:
    """Predicts `tasks` in one request for each part of a note. `examples` are the finished notes that it may show.

    A note without a usable reply is returned unchanged, and listed in `report`. `request_log` stores the replies, so
    that no request is sent twice.
    """

    tasks: Collection[Task] = LLM_TASKS

    def __init__(
        self, settings: LlmSettings | None = None, *, schema: Schema | None = None, lexicon: Lexicon | None = None
    ) -> None:
        self.settings, self.schema = settings or LlmSettings(), schema or Schema()
        self.examples: Sequence[Document] = ()
        self.server: Server | None = None  # by default, the one that the environment names
        self.request_log = RequestLog()
        self.progress: Progress = ignore_progress
        self.report = AnnotationReport()

    def predict(self, documents: Sequence[Document]) -> list[Document]:
        from nlp_engine.llm.client import ChatClient

        if not documents:
            return []
        batch = self._create_batch(documents)
        with ChatClient(self.server or require_server()) as client:
            batch.fetch_results(client, self.request_log, self.progress)
        self.report.example_names |= batch.example_names
        return [batch.build_document(index, self.report) for index in range(len(documents))]

    def build_first_request(self, document: Document) -> tuple[ChatRequest, list[str], int]:
        """Return the first request for `document`, the names of its examples, and the number of requests."""
        batch = self._create_batch([document])
        [part, *_] = batch.initial_parts
        return batch.build_request(part), [example.name for example in part.examples], len(batch.initial_parts)

    def summary(self) -> ModelSummary:
        return {"method": LLM_METHOD, "weights": 0, "messages": []}

    def _create_batch(self, documents: Sequence[Document]) -> RequestBatch:
        return RequestBatch(documents, self.settings, ReplyFormat(self.schema, self.tasks), self.examples)


class LlmConceptTagger(LlmAnnotator):
    tasks: tuple[Task, ...] = ("concepts",)


class LlmAssertionClassifier(LlmAnnotator):
    tasks: tuple[Task, ...] = ("assertions",)


class LlmAttributeClassifier(LlmAnnotator):
    tasks: tuple[Task, ...] = ("attributes",)


class LlmRelationClassifier(LlmAnnotator):
    tasks: tuple[Task, ...] = ("relations",)


class LlmDocumentClassifier(LlmAnnotator):
    tasks: tuple[Task, ...] = ("labels",)
