"""API views for the word queue, and for the lexicon's analysis of notes and words."""

from annotations.corpus.permissions import Permission
from annotations.corpus.views import ProjectApi
from annotations.words import decisions, names, queues, readings
from annotations.words.jobs import scan_notes
from annotations.words.schemas import (
    EffectPreview,
    EffectPreviewRequest,
    ErasureResult,
    QueuePage,
    QueueQuery,
    SenseConfirmation,
    WordDecisionRequest,
    WordDecisionResult,
    WordQuery,
    WordSubmission,
)
from clinreview.jobs.models import ACTIVE_STATUSES, Job
from clinreview.jobs.schemas import JobStatus, serialize_job
from clinreview.web.api import endpoint
from nlp_engine.curation import decisions as curation


class QueueApi(ProjectApi):
    @endpoint()
    def get(self, query: QueueQuery) -> QueuePage:
        """List words, acronyms and phrases by descending `effect`, each with its variants, contexts and suggestions."""
        project = self.access.project
        lexicon = queues.refresh_known_words(project)
        words = queues.get_pending_words(project, query.queue, query.state, query.q.strip())
        start = (query.page - 1) * query.page_size
        page = queues.rank_groups(words)[start : start + query.page_size]
        group_keys = [(row["queue"], row["head"]) for row in page]
        coverage = queues.compute_coverage(project)
        job = Job.objects.filter(project=project, kind=scan_notes.name, status__in=ACTIVE_STATUSES).first()
        groups = queues.describe_groups(self.access, words, group_keys, lexicon)
        group_count = words.values("queue", "head").distinct().count()
        return QueuePage(groups, group_count, coverage, serialize_job(job) if job else None)


class ScanApi(ProjectApi):
    @endpoint(202)
    def post(self) -> JobStatus:
        """Scan the project's notes. Names, skipped words and settled acronyms are remembered."""
        return serialize_job(scan_notes.enqueue(self.access.project, self.user))


class DecideApi(ProjectApi):
    @endpoint()
    def post(self, body: WordDecisionRequest) -> WordDecisionResult:
        """Decide a word with its variants.

        `value` is the correction, expansion, gazetteer, class of non-word, lemma or sense. `detail` is the part of
        speech for `accept`, and the words for `hint`.
        """
        undo_data, effect = decisions.apply_word_decision(self.access, body.words, body.action, body.value, body.detail)
        return WordDecisionResult(undo_data, queues.compute_coverage(self.access.project), effect)


class PreviewApi(ProjectApi):
    @endpoint()
    def post(self, body: EffectPreviewRequest) -> EffectPreview:
        """Estimate how many rule predictions each option would change. Nothing is stored."""
        options = [curation.Decision(option.action, option.value, option.detail) for option in body.options]
        return EffectPreview(decisions.preview_effects(self.access, body.words, options))


class ConfirmApi(ProjectApi):
    @endpoint()
    def post(self, body: SenseConfirmation) -> WordDecisionResult:
        """Confirm the sense of an abbreviation in a note. Similar contexts then get that sense."""
        undo_data, effect = decisions.confirm_context(self.access, body.note, body.start, body.end, body.sense)
        return WordDecisionResult(undo_data, queues.compute_coverage(self.access.project), effect)


class UndoDecisionApi(ProjectApi):
    @endpoint()
    def post(self, body: decisions.DecisionUndoData) -> queues.Coverage:
        """Undo a decision. The body is the `undo` field of the decision's response."""
        decisions.undo_word_decision(self.access, body)
        queues.refresh_known_words(self.access.project)
        return queues.compute_coverage(self.access.project)


class SendApi(ProjectApi):
    write_permission = Permission.ANNOTATE

    @endpoint()
    def post(self, body: WordSubmission) -> None:
        """Put a word of a note at the head of the queue. A reviewer can instead mark it as a name."""
        decisions.submit_word(self.access, body.note, body.start, body.end, is_name=body.is_name)


class EraseApi(ProjectApi):
    @endpoint()
    def post(self, body: WordQuery) -> ErasureResult:
        """Erase a word that is marked as a name, or filed under `person`, from the lexicon and its history."""
        return ErasureResult(names.erase_name(self.access, body.word))


class LookUpApi(ProjectApi):
    read_permission = Permission.MEMBER

    @endpoint()
    def get(self, query: WordQuery) -> readings.WordReport:
        """Return the lexicon's analysis of `word`, with spelling suggestions."""
        return readings.analyze_word(self.access, query.word.strip())


class NoteReadingsApi(ProjectApi):
    read_permission = Permission.MEMBER

    @endpoint()
    def get(self, note: int) -> readings.NoteReadings:
        """Return the lexical verification of `note`, and the terminology concepts in it."""
        return readings.analyze_note(self.access, note)
