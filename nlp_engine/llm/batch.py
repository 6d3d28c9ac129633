"""Turns notes into requests and the replies into annotations. A request holds one part of one note."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from nlp_engine.document import Annotations, Document, Span, Task, get_attribute_task, merge_tasks
from nlp_engine.evaluation.holdout import compute_text_key
from nlp_engine.llm.chat import ChatRequest, Failure, Reply
from nlp_engine.llm.examples import ExampleIndex
from nlp_engine.llm.prompts import PromptBuilder
from nlp_engine.llm.replies import PartResult, parse_reply
from nlp_engine.llm.reply_format import ReplyFormat
from nlp_engine.llm.report import AnnotationReport
from nlp_engine.llm.request_log import RequestLog, StoredResult
from nlp_engine.llm.settings import LlmSettings
from nlp_engine.llm.splitting import merge_parts, slice_document, split_text
from nlp_engine.progress import Progress

if TYPE_CHECKING:
    from nlp_engine.llm.client import ChatClient

RESULT_VERSION = 1  # increment it when the same reply would give another `PartResult`
MAX_REDUCTION_COUNT = 3  # how often a prompt that the server finds too long is halved
MIN_PART_CHARACTERS = 200
MIN_REPLY_TOKENS = 512


@dataclass(frozen=True)
class NotePart:
    """The part of the note at `note_index` that starts at `offset`, with the examples of its prompt."""

    note_index: int
    offset: int
    document: Document
    examples: list[Document]
    reduction_count: int

    def needs_reduction(self, result: StoredResult) -> bool:
        """Return whether `result` means that this part is to be sent again in smaller parts."""
        return result is Failure.TOO_LONG and self.reduction_count < MAX_REDUCTION_COUNT


class RequestBatch:
    """The requests for `documents`, and their results. `examples` are the finished notes that a prompt may show."""

    def __init__(
        self,
        documents: Sequence[Document],
        settings: LlmSettings,
        reply_format: ReplyFormat,
        examples: Sequence[Document],
    ) -> None:
        self.documents, self.prompt, self.reply_format = documents, settings.prompt, reply_format
        self.prompt_builder = PromptBuilder(settings, reply_format)
        self.example_index = ExampleIndex(examples, reply_format, self.prompt.max_part_characters)
        self.example_names: set[str] = set()
        self.note_keys = [compute_text_key(document.text) for document in documents]
        self.results: list[list[tuple[int, PartResult]]] = [[] for _ in documents]
        self.failures: dict[int, Failure] = {}
        self.initial_parts = [
            part
            for index, document in enumerate(documents)
            for part in self._split_part(NotePart(index, 0, document, [], 0), self.prompt.max_part_characters, 0)
        ]

    def build_request(self, part: NotePart) -> ChatRequest:
        max_tokens = self.prompt.max_reply_tokens
        max_tokens = max(max_tokens >> part.reduction_count, min(max_tokens, MIN_REPLY_TOKENS))
        return self.prompt_builder.build_request(part.document, part.examples, max_tokens)

    def fetch_results(self, client: ChatClient, request_log: RequestLog, progress: Progress) -> None:
        """Get a result for every part. One that is too long for the model is asked again in smaller parts."""
        parts = self.initial_parts
        while parts:
            smaller_parts: list[NotePart] = []
            for part, result in self._fetch_round(client, parts, request_log, progress):
                self.example_names.update(example.name for example in part.examples)
                if isinstance(result, PartResult):
                    self.results[part.note_index].append((part.offset, result))
                elif part.needs_reduction(result):
                    max_length = max(self.prompt.max_part_characters >> (part.reduction_count + 1), MIN_PART_CHARACTERS)
                    smaller_parts += self._split_part(part, max_length, part.reduction_count + 1)
                else:
                    self.failures.setdefault(part.note_index, result)
            parts = [part for part in smaller_parts if part.note_index not in self.failures]

    def build_document(self, index: int, report: AnnotationReport) -> Document:
        """Return the note at `index` with the annotations of its parts, or unchanged if one of them has failed.

        Its failure or its omissions are added to `report`.
        """
        document, tasks = self.documents[index], self.reply_format.tasks
        if index in self.failures:
            report.failures[document.name] = self.failures[index]
            return replace(document, done=tuple(task for task in document.done if task not in tasks))
        for _, result in self.results[index]:
            report.add_omissions(result.omissions)
        parts = [(offset, result.annotations) for offset, result in self.results[index]]
        has_given_spans = self.reply_format.has_given_spans
        merged = merge_parts(
            parts or [(0, Annotations(done=tasks))], self.reply_format.schema, has_given_spans=has_given_spans
        )
        return _apply_annotations(document, merged, tasks)

    def _split_part(self, whole: NotePart, max_length: int, reduction_count: int) -> Iterator[NotePart]:
        """Yield the parts of `whole` that need a request. Each reduction halves the number of examples."""
        needs_spans = self.reply_format.has_given_spans and "labels" not in self.reply_format.tasks
        for start, end in split_text(whole.document.text, max_length, overlap=True):
            document = slice_document(whole.document, start, end)
            if document.spans or not needs_spans:
                note_key, count = self.note_keys[whole.note_index], self.prompt.example_count >> reduction_count
                examples = self.example_index.find_examples(note_key, document.text, count)
                yield NotePart(whole.note_index, whole.offset + start, document, examples, reduction_count)

    def _fetch_round(
        self, client: ChatClient, parts: list[NotePart], request_log: RequestLog, progress: Progress
    ) -> list[tuple[NotePart, StoredResult]]:
        """Return each of `parts` with its result. Only distinct requests that have no stored result are sent."""
        parts_by_key: dict[str, list[NotePart]] = defaultdict(list)
        for part in parts:
            parts_by_key[self._compute_key(client, part)].append(part)
        results = request_log.load_results(list(parts_by_key))
        unsent_keys = [key for key in parts_by_key if key not in results]

        def iterate_requests() -> Iterator[tuple[str, ChatRequest]]:
            for key in unsent_keys:
                [part, *_] = parts_by_key[key]
                note_names = [duplicate.document.name for duplicate in parts_by_key[key]]
                request_log.record_request(note_names, [example.name for example in part.examples])
                yield key, self.build_request(part)

        def store_reply(key: str, reply: Reply) -> None:
            part = parts_by_key[key][0]
            document = part.document
            result = reply if isinstance(reply, Failure) else parse_reply(reply, document, self.reply_format)
            results[key] = result
            if isinstance(result, PartResult) or part.needs_reduction(result):  # the next run retries a failure
                request_log.save_result(key, document.name, result)

        step = f"Sending notes to {client.server.host}"
        client.send_requests(iterate_requests(), store_reply, lambda: progress(len(results) / len(parts_by_key), step))
        return [(part, results[key]) for key, duplicates in parts_by_key.items() for part in duplicates]

    def _compute_key(self, client: ChatClient, part: NotePart) -> str:
        """Return a digest of everything that determines the result for `part`."""
        given_keys = [span.key for span in part.document.spans] if self.reply_format.has_given_spans else []
        inputs = RESULT_VERSION, client.server.url, client.model, self.build_request(part), part.document.text
        return hashlib.blake2b(msgspec.json.encode((inputs, given_keys)), digest_size=20).hexdigest()


def _apply_annotations(document: Document, predicted: Annotations, tasks: Collection[Task]) -> Document:
    """Return `document` with its annotations of `tasks` replaced by those in `predicted`."""
    done = merge_tasks(predicted.done, *(task for task in document.done if task not in tasks))
    document = replace(document, done=done)
    if "labels" in tasks:
        document = replace(document, labels=predicted.labels, evidence=predicted.evidence)
    if "concepts" in tasks:
        return replace(document, spans=predicted.spans, relations=predicted.relations, events=(), sets=())
    attributes_by_key = {span.key: span.attributes for span in predicted.spans}

    def replace_attributes(span: Span) -> Span:
        other_attributes = {
            key: value for key, value in span.attributes.items() if get_attribute_task(key) not in tasks
        }
        return replace(span, attributes=other_attributes | attributes_by_key.get(span.key, {}))

    document = replace(document, spans=tuple(map(replace_attributes, document.spans)))
    if "relations" not in tasks:
        return document
    ids_by_key = {span.key: span.id for span in document.spans}
    span_ids = {span.id: ids_by_key[span.key] for span in predicted.spans}
    relations = (replace(item, head=span_ids[item.head], tail=span_ids[item.tail]) for item in predicted.relations)
    return replace(document, relations=tuple(relations))
