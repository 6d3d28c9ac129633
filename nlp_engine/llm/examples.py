"""Selects the finished notes that a prompt shows as examples."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from nlp_engine.document import Document
from nlp_engine.evaluation.holdout import compute_digest, compute_text_key
from nlp_engine.llm.reply_format import ReplyFormat
from nlp_engine.llm.splitting import slice_document, split_text

MAX_PASSAGE_CHARACTERS = 1500


class ExampleIndex:
    """Finds the passages of the finished `documents` that are most similar to a text, by the cosine of TF-IDF vectors.

    A note that serves as an example cannot be scored. So a finished note, which is annotated only to be scored, gets
    its examples from a fixed half of `documents`. Every other note gets them from all of `documents`.
    """

    def __init__(self, documents: Iterable[Document], reply_format: ReplyFormat, max_part_characters: int) -> None:
        has_spans, required_tasks = reply_format.has_span_tasks, reply_format.example_tasks
        finished = sorted(
            (document for document in documents if not required_tasks.isdisjoint(document.done)),
            key=lambda document: compute_digest(document.text),
        )
        # Document labels describe a whole note, so a passage cannot show them.
        max_length = min(max_part_characters, MAX_PASSAGE_CHARACTERS) if has_spans else max_part_characters
        self._note_numbers: dict[bytes, int] = {}
        self._passages: list[Document] = []
        passage_note_numbers = []
        for document in finished:
            if (key := compute_text_key(document.text)) in self._note_numbers:
                continue
            note_number = self._note_numbers[key] = len(self._note_numbers)
            is_short = len(document.text) <= max_length and not document.text.isspace()
            for start, end in [(0, len(document.text))] if is_short else split_text(document.text, max_length):
                passage = slice_document(document, start, end)
                if passage.text and not required_tasks.isdisjoint(passage.done):
                    self._passages.append(passage)
                    passage_note_numbers.append(note_number)
        self._passage_note_numbers = np.array(passage_note_numbers, np.intp)

    def find_examples(self, note_key: bytes, text: str, count: int) -> list[Document]:
        """Return passages of up to `count` other notes for `text`, with the most similar one last.

        `note_key` is the `compute_text_key` of the note that contains `text`.
        """
        if not count or not self._passages:
            return []
        vectorizer, transposed_vectors = self._vectors
        similarities = (vectorizer.transform([text]) @ transposed_vectors).toarray()[0]
        note_numbers, own_number = self._passage_note_numbers, self._note_numbers.get(note_key)
        if own_number is not None:
            similarities[(note_numbers == own_number) | (note_numbers >= len(self._note_numbers) // 2)] = -1
        examples: list[Document] = []
        while len(examples) < count and similarities[index := int(similarities.argmax())] >= 0:
            examples.insert(0, self._passages[index])
            similarities[note_numbers == note_numbers[index]] = -1
        return examples

    @cached_property
    def _vectors(self) -> tuple[Any, Any]:
        from sklearn.feature_extraction.text import TfidfVectorizer

        vectorizer = TfidfVectorizer(token_pattern=r"\w+|\S", sublinear_tf=True)
        return vectorizer, vectorizer.fit_transform(passage.text for passage in self._passages).T.tocsr()
