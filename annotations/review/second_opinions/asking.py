"""Sends open findings to the language model, one per request, and stores each reply as it arrives."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec

from annotations.corpus import audit
from annotations.corpus.access import Access
from annotations.corpus.locking import project_transaction
from annotations.corpus.models import Layer
from annotations.corpus.schema_store import refresh_schema
from annotations.review.decisions import load_finding_rows
from annotations.review.finding_state import load_note_views, read_open_findings
from annotations.review.label_history import LabelHistory
from annotations.review.models import SecondOpinion, StoredFinding
from annotations.review.second_opinions.reading import find_opinions
from annotations.review.signals import load_definitions
from nlp_engine.llm.chat import ChatRequest, Failure, Reply
from nlp_engine.llm.server import require_server
from nlp_engine.progress import Progress
from nlp_engine.validation.second_opinion import build_opinion_request, parse_opinion


class _Question(NamedTuple):
    """`opinion` is unsaved, and lacks its answer."""

    opinion: SecondOpinion
    request: ChatRequest


def collect_opinions(access: Access, finding_ids: Sequence[int], host: str, progress: Progress) -> dict[str, Any]:
    """Ask the model at `host` about those of `finding_ids` that are open and that it has not answered before.

    Return the numbers of findings `answered` and `skipped`, and the number that `failed` for each cause.
    """
    from nlp_engine.llm.client import ChatClient

    server = require_server(host)
    listing, rows = load_finding_rows(access, finding_ids)
    failure_counts, answer_counts = Counter[str](), Counter[str]()

    def iter_requests(model: str) -> Iterator[tuple[SecondOpinion, ChatRequest]]:
        for row in rows:  # each is read just before it is sent, so that a deleted note is not
            if question := _prepare_question(access, listing.layer, row, model, host):
                yield question

    def store_reply(opinion: SecondOpinion, reply: Reply) -> None:
        result = parse_opinion(reply)
        if isinstance(result, Failure):
            opinion.reason = result.value
            failure_counts[result.value] += 1
        else:
            opinion.answer, opinion.reason = result.answer, result.reason
            answer_counts[result.answer] += 1
        with project_transaction(access.project.pk):
            if access.get_notes().filter(pk=opinion.note_id).exists():
                opinion.save()

    def count_replies() -> int:
        return answer_counts.total() + failure_counts.total()

    with ChatClient(server) as client:
        client.send_requests(
            iter_requests(client.model), store_reply, lambda: progress(count_replies() / len(rows), f"Asking {host}")
        )
    skipped_count = len(set(finding_ids)) - count_replies()
    return {"answered": answer_counts.total(), "failed": dict(failure_counts), "skipped": skipped_count}


def _prepare_question(access: Access, layer: Layer, row: StoredFinding, model: str, host: str) -> _Question | None:
    """Return the question about `row` and record it in the audit trail, or None if it must not be asked."""
    project = access.project
    with project_transaction(project.pk):
        schema, history = refresh_schema(project), LabelHistory(project)
        views = load_note_views(access, layer, [row.note_id])
        finding = read_open_findings(layer, history, [row], views).get(row.pk)
        if finding is None or finding.allow:  # a finding with `allow` is about the schema, not about its note
            return None
        [earlier] = find_opinions(layer, history, [(row.note_id, finding)], model)
        if earlier and earlier.answer:
            return None
        definitions = load_definitions(project)
        audit.record_event(access, "sent", [finding.note], f"second opinion from {model} at {host}")
    opinion = SecondOpinion(
        layer=layer,
        note_id=row.note_id,
        key=finding.key,
        edits_json=msgspec.json.encode(finding.edits),
        schema_revision=project.schema_revision,
        model=model,
    )
    note = views[row.note_id].note
    return _Question(opinion, build_opinion_request(finding, note, schema, project.guidelines, definitions))
