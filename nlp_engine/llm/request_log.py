"""Keeps the result of each request, so that it is never sent again."""

from collections.abc import Sequence

from nlp_engine.llm.chat import Failure
from nlp_engine.llm.replies import PartResult

type StoredResult = PartResult | Failure


class RequestLog:
    """Keeps results in memory, by the digest of their request. A subclass may store them, and audit the requests."""

    def __init__(self) -> None:
        self._results: dict[str, StoredResult] = {}

    def load_results(self, keys: Sequence[str]) -> dict[str, StoredResult]:
        """Return the stored results of `keys`."""
        return {key: self._results[key] for key in keys if key in self._results}

    def save_result(self, key: str, note_name: str, result: StoredResult) -> None:
        """Store `result`, which describes a part of the note `note_name`."""
        self._results[key] = result

    def record_request(self, note_names: Sequence[str], example_names: Sequence[str]) -> None:
        """Receive the names of the notes whose text is about to be sent. Several notes may share one request."""
