"""Connects an annotator to a project, so that every request is audited and none is sent twice."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import batched

import msgspec
from filelock import FileLock

from annotations.corpus import audit
from annotations.corpus.access import Access
from annotations.corpus.models import Project
from annotations.corpus.streaming import NOTE_BATCH_SIZE
from annotations.llm.models import CachedResult
from clinreview.file_locks import hold_file_lock
from nlp_engine.document import Document
from nlp_engine.errors import UserError
from nlp_engine.llm.chat import Failure
from nlp_engine.llm.replies import PartResult
from nlp_engine.llm.request_log import RequestLog, StoredResult
from nlp_engine.llm.server import Server, require_server
from nlp_engine.progress import Progress


class ProjectRequestLog(RequestLog):
    """Stores the results for `documents`, by note ID, and records in the audit trail each note sent to `server`."""

    def __init__(self, access: Access, server: Server, documents: Mapping[int, Document]) -> None:
        self.access, self.destination = access, f"to {server.model} at {server.host}"
        self._note_ids = {document.name: note_id for note_id, document in documents.items()}
        self._audited_names: dict[str, set[str]] = {}

    def load_results(self, keys: Sequence[str]) -> dict[str, StoredResult]:
        rows = CachedResult.objects.filter(project=self.access.project).values_list("key", "content")
        return {
            key: msgspec.json.decode(content, type=PartResult | Failure)
            for chunk in batched(keys, NOTE_BATCH_SIZE, strict=False)
            for key, content in rows.filter(key__in=chunk)
        }

    def save_result(self, key: str, note_name: str, result: StoredResult) -> None:
        content, note_id = msgspec.json.encode(result), self._note_ids[note_name]
        row = CachedResult(project=self.access.project, key=key, note_id=note_id, content=content)
        CachedResult.objects.bulk_create([row], ignore_conflicts=True)

    def record_request(self, note_names: Sequence[str], example_names: Sequence[str]) -> None:
        for names, detail in ((note_names, self.destination), (example_names, f"as an example {self.destination}")):
            audited_names = self._audited_names.setdefault(detail, set())
            if new_names := [name for name in names if name not in audited_names]:
                audit.record_event(self.access, "sent", new_names, detail)
                audited_names.update(new_names)


def resolve_server(expected_host: str = "", model: str = "") -> Server:
    """Return the configured server with the name of its model, which is `model` if the job has already begun.

    `expected_host` is the host that the user has confirmed, or empty for a command.
    """
    from nlp_engine.llm.client import ChatClient

    server = require_server(expected_host or None)
    if model and server.model not in ("", model):
        raise UserError(
            f"This job began with the model {model}, but {server.model} is configured now. Start a new job."
        )
    if model or server.model:
        return replace(server, model=model or server.model)
    with ChatClient(server) as client:
        return replace(server, model=client.model)


def lock_requests(project: Project, progress: Progress) -> AbstractContextManager[None]:
    """Wait until no other job is sending notes of `project`, since the two could send the same request."""
    project.directory.mkdir(parents=True, exist_ok=True)
    lock = FileLock(project.directory / "llm.lock")
    return hold_file_lock(lock, progress, "Waiting for another job that uses the language model")
