"""API views of the coding page, and of a span's candidate concepts."""

from annotations.coding import candidates, decisions, phrases, schemas
from annotations.corpus import audit
from annotations.corpus.permissions import Permission
from annotations.corpus.views import ProjectApi
from clinreview.web.api import endpoint
from clinreview.web.pagination import PaginatedResponse


class PhrasesApi(ProjectApi):
    @endpoint()
    def get(self, query: schemas.PhraseQuery) -> schemas.PhrasePage:
        """List a layer's distinct phrases by frequency, with candidate concepts. Locked test splits are excluded."""
        return phrases.list_phrases(self.access, query)


class MentionsApi(ProjectApi):
    @endpoint()
    def get(self, query: schemas.MentionQuery) -> PaginatedResponse[schemas.Mention]:
        """List the mentions that a decision on `phrase` would code, in context."""
        page = phrases.list_mentions(self.access, query)
        audit.record_views(self.access, {mention.note for mention in page.results}, "coding")
        return page


class DecisionsApi(ProjectApi):
    @endpoint()
    def post(self, body: schemas.CodingRequest) -> schemas.CodingResult:
        """Give `code` to every mention of `phrase` but `exceptions`, and store the decision in the lexicon."""
        return decisions.apply_coding_decision(self.access, body)


class UndoApi(ProjectApi):
    @endpoint()
    def post(self, body: schemas.CodingUndoData) -> schemas.CodingUndoResult:
        """Undo a decision. The body is the `undo` field of the decision's response."""
        return decisions.undo_coding_decision(self.access, body)


class CandidatesApi(ProjectApi):
    read_permission = Permission.MEMBER

    @endpoint()
    def get(self, note: int, query: schemas.CandidateQuery) -> list[schemas.CandidateConcept]:
        """Rank the concepts for `start` to `end` of `note` in the terminology of `label`, or search it for `q`."""
        return candidates.list_span_candidates(self.access, note, query)
