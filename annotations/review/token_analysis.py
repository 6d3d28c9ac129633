"""Reports the lexicon's analysis of a finding's tokens, so that a reviewer can diagnose an engine error."""

from msgspec import Struct

from annotations.corpus import audit
from annotations.corpus.access import Access
from annotations.review.models import StoredFinding
from lexicon.snapshots import get_project_snapshot
from nlp_engine.text.tokens import tokenize

MAX_TOKENS = 12


class AnalyzedToken(Struct):
    """A token of a finding. `value` is the lexicon's expansion or correction of it."""

    word: str
    status: str
    value: str


def analyze_finding_tokens(access: Access, finding_id: int) -> list[AnalyzedToken]:
    """Return the first `MAX_TOKENS` tokens of finding `finding_id`, each with the lexicon's analysis."""
    row = StoredFinding.objects.select_related("note").get(pk=finding_id, listing__layer__in=access.get_layers())
    finding = row.finding
    if finding.start is None or finding.end is None:
        return []
    audit.record_views(access, [row.note.name], "inbox")
    tokens = tokenize(row.note.text)
    readings = get_project_snapshot(access.project).verify(tokens)
    token_indexes = range(*tokens.find_token_range(finding.start, finding.end))[:MAX_TOKENS]
    return [
        AnalyzedToken(tokens.words[index], readings[index].status, readings[index].value) for index in token_indexes
    ]
