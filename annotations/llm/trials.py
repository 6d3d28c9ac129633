"""Tries prompts on a few gold notes, and compares their scores."""

from collections import Counter
from collections.abc import Mapping, Sequence

from django.db.models import Exists, OuterRef

from annotations.corpus import audit
from annotations.corpus.access import Access
from annotations.corpus.assistance import get_assistance
from annotations.corpus.locking import project_transaction
from annotations.corpus.models import GOLD, Layer, Note
from annotations.corpus.models.notes import decode_annotations
from annotations.corpus.schema_store import get_label_mapping
from annotations.corpus.store import encode_annotations
from annotations.llm import prompts
from annotations.llm.examples import find_related_ids, get_finished_notes, load_examples
from annotations.llm.models import Trial, TrialNote
from annotations.llm.runs import AUDIT_ACTION
from annotations.llm.schemas import Difference, TaskScore, TrialComparison, TrialEntry, TrialNoteEntry
from annotations.llm.sending import ProjectRequestLog, lock_requests
from annotations.training.predictor import build_output_schema
from nlp_engine.document import Document, Task
from nlp_engine.errors import NotEnoughData
from nlp_engine.evaluation import count, match_annotations, scores_of
from nlp_engine.evaluation.intervals import ScoreIntervals, compute_intervals, count_note_moments
from nlp_engine.evaluation.matching import EXACT, SHARED
from nlp_engine.llm.annotator import LlmAnnotator
from nlp_engine.llm.reply_format import LLM_TASKS, ReplyFormat
from nlp_engine.llm.server import Server
from nlp_engine.progress import Progress
from nlp_engine.schema import Schema

TRIAL_NOTE_COUNT = 10
MAX_DIFFERENCES = 50  # listed for each note


def select_trial_notes(access: Access) -> list[int]:
    """Return the IDs of the gold notes for a trial. They are never held out, since a trial tunes the prompt.

    Notes whose gold began from a model's layer come last. Otherwise the order is that of the texts' digests, so most
    notes stay selected as the gold grows.
    """
    project = access.project
    notes = get_finished_notes(project, ReplyFormat(build_output_schema(project, project)))
    notes = notes.alias(is_assisted=_build_assisted_filter(access))
    note_ids = list(notes.order_by("is_assisted", "-digest", "pk").values_list("pk", flat=True)[:TRIAL_NOTE_COUNT])
    if not note_ids:
        raise NotEnoughData("A trial needs gold notes that are marked done and are not in a locked test split.")
    return note_ids


def run_trial(access: Access, server: Server, prompt_number: int, note_ids: Sequence[int], progress: Progress) -> None:
    """Annotate `note_ids` with the prompt `prompt_number`. Neither they nor related notes are examples."""
    project = access.project
    documents = dict(access.iterate_documents(GOLD, Note.objects.filter(pk__in=note_ids)))
    annotator = LlmAnnotator(prompts.load_settings(project, prompt_number), schema=project.schema)
    examples = load_examples(project, ReplyFormat(project.schema), find_related_ids(project, note_ids))
    annotator.examples, annotator.server, annotator.progress = list(examples.values()), server, progress
    annotator.request_log = ProjectRequestLog(access, server, documents)
    detail = f"{server.model} with {prompts.describe_prompt(prompt_number)} at {server.host}, for a trial"
    audit.record_event(access, AUDIT_ACTION, detail=detail)
    with lock_requests(project, progress):
        predicted = annotator.predict([document.strip_annotations() for document in documents.values()])
    with project_transaction(project.pk):
        Trial.objects.filter(project=project, prompt_number=prompt_number).delete()
        trial = Trial.objects.create(
            project=project,
            prompt_number=prompt_number,
            host=server.host,
            model=server.model,
            schema_revision=project.schema_revision,
            omissions=annotator.report.omissions,
            example_count=len(annotator.report.example_names),
        )
        failures = annotator.report.failures
        TrialNote.objects.bulk_create(
            TrialNote(
                trial=trial, note_id=note_id, content=encode_annotations(note), failure=failures.get(note.name, "")
            )
            for note_id, note in zip(documents, predicted, strict=True)
        )


def compare_trials(access: Access, prompt_numbers: Sequence[int]) -> TrialComparison:
    """Score the latest trials of `prompt_numbers` against the current gold, on the notes that all of them answered."""
    project, schema = access.project, access.project.schema
    stored = Trial.objects.filter(project=project, prompt_number__in=prompt_numbers).prefetch_related("notes")
    trials = sorted(stored, key=lambda trial: prompt_numbers.index(trial.prompt_number))
    notes = access.get_notes().filter(pk__in={row.note_id for trial in trials for row in trial.notes.all()})
    gold = dict(access.iterate_documents(GOLD, notes))
    audit.record_views(access, (note.name for note in gold.values()), "prompt trial")
    answers = [_load_answers(access, trial, gold) for trial in trials]
    shared_ids = [note_id for note_id in gold if all(note_id in answer for answer in answers)]
    # Each task is scored on the same notes for every prompt.
    tasks = {
        note_id: [task for task in LLM_TASKS if all(task in answer[note_id].done for answer in answers)]
        for note_id in shared_ids
    }
    entries = [
        TrialEntry(
            prompt=trial.prompt_number,
            host=trial.host,
            model=trial.model,
            created=trial.created,
            omissions=trial.omissions,
            examples=trial.example_count,
            scores=_compute_scores(gold, answer, tasks, schema),
            notes=[
                TrialNoteEntry(
                    row.note_id,
                    gold[row.note_id].name,
                    row.failure,
                    [] if row.failure else _list_differences(gold[row.note_id], answer[row.note_id], schema),
                )
                for row in trial.notes.all()
                if row.note_id in gold
            ],
        )
        for trial, answer in zip(trials, answers, strict=True)
    ]
    assisted_count = notes.filter(_build_assisted_filter(access), pk__in=shared_ids).count()
    return TrialComparison(entries, len(shared_ids), assisted_count)


def _build_assisted_filter(access: Access) -> Exists:
    """Return the condition that a note was pre-annotated from a model's layer, which inflates its score."""
    model_layer_names = access.get_layers().filter(kind=Layer.Kind.MODEL).values("name")
    return Exists(get_assistance(access.project).filter(note=OuterRef("pk"), layer__in=model_layer_names))


def _load_answers(access: Access, trial: Trial, gold: Mapping[int, Document]) -> dict[int, Document]:
    """Return the annotations of `trial` under the current label names, for the notes that it answered."""
    mapping = get_label_mapping(access.project, trial.schema_revision)
    return {
        row.note_id: mapping.map_document(
            Document.from_annotations(note.name, note.text, decode_annotations(row.content))
        )
        for row in trial.notes.all()
        if not row.failure and (note := gold.get(row.note_id))
    }


def _compute_scores(
    gold: Mapping[int, Document], answers: Mapping[int, Document], tasks: Mapping[int, list[Task]], schema: Schema
) -> dict[str, TaskScore]:
    note_counts = [count(gold[note_id], answers[note_id], schema, tasks[note_id]) for note_id in tasks]
    scores = scores_of(sum(note_counts, Counter()), schema)
    intervals = compute_intervals(item for counts in note_counts for item in count_note_moments(counts).items())
    return {
        task: TaskScore(row["precision"], row["recall"], row["f1"], intervals.get(task, ScoreIntervals()).f1)
        for task in LLM_TASKS
        if (row := scores.get(task))
    }


def _list_differences(gold: Document, predicted: Document, schema: Schema) -> list[Difference]:
    """Return where `predicted` differs from `gold`. What follows from a missed or extra span is not listed again."""
    differences = []
    for (task, measure, gold_class, predicted_class), ranges in match_annotations(gold, predicted, schema, LLM_TASKS):
        if gold_class != predicted_class and (task == "labels" or measure == (EXACT if task == "concepts" else SHARED)):
            subject = measure if task == "labels" else " … ".join(gold.text[start:end] for start, end in ranges)
            differences.append(Difference(task, subject[:200], *(ranges or [(0, 0)])[0], gold_class, predicted_class))
    return sorted(differences, key=lambda difference: difference.start)[:MAX_DIFFERENCES]
