"""Caches features across fits, such as those of an experiment's folds and candidates."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

from nlp_engine.document import Document


class FeatureCache:
    """Holds each feature set for all `documents`, so that an estimator extracts it once and selects rows from it.

    Cache only what does not depend on the task's labels. One cache serves one lexicon and one gold.
    """

    def __init__(self, documents: Sequence[Document]) -> None:
        self.documents = documents
        self._indices = {(document.name, document.text): index for index, document in enumerate(documents)}
        self._values: dict[Hashable, Any] = {}

    def get_indices(self, documents: Sequence[Document]) -> list[int]:
        """Return the index of each of `documents` in the cache. All must be in it."""
        return [self._indices[document.name, document.text] for document in documents]

    def get_or_compute[T](self, key: Hashable, extract: Callable[[], T]) -> T:
        """Return the value cached under `key`, calling `extract` on a miss.

        `key` must include every setting on which the value depends.
        """
        if key not in self._values:
            self._values[key] = extract()
        return self._values[key]
