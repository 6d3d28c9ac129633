"""The API for scores, their examples and the hold-out counts."""

from annotations.corpus.holdout import get_held_out_ids
from annotations.corpus.views import ProjectApi
from annotations.evaluation.comparison import LayerComparison
from annotations.evaluation.examples import find_examples
from annotations.evaluation.schemas import Evaluation, EvaluationQuery, Example, ExampleQuery, HoldoutCounts
from annotations.evaluation.scores import evaluate_layer
from clinreview.web.api import endpoint
from clinreview.web.pagination import PaginatedResponse
from nlp_engine.evaluation import Cell

REQUEST_TIME_LIMIT = 1.0  # seconds


class EvaluationApi(ProjectApi):
    @endpoint()
    def get(self, query: EvaluationQuery) -> Evaluation:
        """Score a layer against gold, excluding the notes that its models were trained on."""
        return evaluate_layer(self.access, query.layer, note_set=query.note_set, time_limit=REQUEST_TIME_LIMIT)


class HoldoutApi(ProjectApi):
    @endpoint()
    def get(self) -> HoldoutCounts:
        """Count the notes that the locked test splits hold out, with their patients' other notes and near-copies."""
        notes = self.access.get_notes()
        held_out_count = len(get_held_out_ids(self.access.project))
        locked_count = notes.filter(sets__locked=True).values("pk").distinct().count()
        return HoldoutCounts(locked_count, held_out_count - locked_count, notes.count() - held_out_count)


class ExamplesApi(ProjectApi):
    @endpoint()
    def get(self, query: ExampleQuery) -> PaginatedResponse[Example]:
        """List the occurrences that one cell of a confusion matrix counts."""
        cell = Cell(query.task, query.measure, query.gold, query.predicted)
        offset = (query.page - 1) * query.page_size
        comparison = LayerComparison(self.access, query.layer, query.note_set, unassisted=query.unassisted)
        examples, total = find_examples(comparison, cell, offset, query.page_size)
        return PaginatedResponse(examples, query.page, query.page_size, total, True, offset + len(examples) < total)
