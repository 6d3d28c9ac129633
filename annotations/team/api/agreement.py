"""API views for agreement and adjudication."""

from annotations.corpus import audit
from annotations.corpus.models import Layer
from annotations.corpus.views import ProjectApi
from annotations.evaluation.agreement import (
    TeamAgreement,
    compute_team_agreement,
    get_annotator_layers,
    get_layers_by_name,
    iter_disagreements,
)
from annotations.team.adjudication import accept_consensus
from annotations.team.jobs import accept_all_agreed
from annotations.team.schemas import AcceptanceOptions, Dispute, DisputeQuery, LayerPairQuery
from clinreview.jobs.schemas import JobStatus, serialize_job
from clinreview.web.api import endpoint
from clinreview.web.pagination import PaginatedResponse, paginate_iterable
from nlp_engine.evaluation import Match
from nlp_engine.text.excerpts import build_excerpt

CONTEXT_LENGTH = 70  # characters on each side
MAX_EXCERPT_LENGTH = 600  # characters from one end of a relation to the other


class LayerPairApi(ProjectApi):
    def get_layers(self, query: LayerPairQuery | DisputeQuery) -> list[Layer]:
        layer_names = [name for name in (query.first, query.second) if name]
        return get_layers_by_name(self.access, layer_names) if layer_names else get_annotator_layers(self.access)


class AgreementApi(LayerPairApi):
    @endpoint()
    def get(self, query: LayerPairQuery) -> TeamAgreement:
        """Return the agreement among all annotators, or between two layers, on the notes completed unassisted."""
        return compute_team_agreement(self.access, self.get_layers(query))


class DisputesApi(LayerPairApi):
    @endpoint()
    def get(self, query: DisputeQuery) -> PaginatedResponse[Dispute]:
        """List the disagreements behind an agreement score."""
        matches = iter_disagreements(
            self.access, self.get_layers(query), query.task, query.label, including_assisted=query.including_assisted
        )
        return paginate_iterable(matches, query, self._build_disputes)

    def _build_disputes(self, matches: list[tuple[int, tuple[str, str], Match]]) -> list[Dispute]:
        notes = self.access.get_notes().in_bulk({note_id for note_id, _, _ in matches})
        audit.record_views(self.access, [note.name for note in notes.values()], "agreement")
        disputes = []
        for note_id, pair, (cell, ranges) in matches:
            note = notes[note_id]
            offset, text = build_excerpt(note.text, ranges, CONTEXT_LENGTH, max_length=MAX_EXCERPT_LENGTH)
            values_by_layer = dict(zip(pair, (cell.gold, cell.predicted), strict=True))
            label = cell.measure if cell.task == "labels" else ""
            disputes.append(Dispute(note_id, note.name, values_by_layer, label, ranges, text, offset))
        return disputes


class AcceptAgreedApi(ProjectApi):
    @endpoint()
    def post(self, note: int) -> dict[str, int]:
        """Write to this note's gold all that two or more annotators agree on, as one `batch`."""
        return accept_consensus(self.access, [self.access.get_notes().only("pk").get(pk=note).pk])


class AcceptAllAgreedApi(ProjectApi):
    @endpoint(202)
    def post(self, body: AcceptanceOptions) -> JobStatus:
        """Accept what is agreed in every note that awaits adjudication, without changing existing gold."""
        return serialize_job(
            accept_all_agreed.enqueue(self.access.project, self.user, include_single=body.include_single)
        )
