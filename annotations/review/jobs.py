"""Background jobs of the review app: validation, comparison, phrase counts, error injection, sampling and opinions."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import msgspec

from annotations.corpus.access import Access, get_current_access
from annotations.corpus.locking import project_transaction
from annotations.corpus.models import GOLD
from annotations.review.consistency import build_consistency_table
from annotations.review.corrected_copies import get_original_layer, prepare_reviewed_layer
from annotations.review.encoder_checks import load_encoder_spans, save_encoder_spans
from annotations.review.layer_documents import iter_document_pairs, iter_layer_documents, validate_comparison
from annotations.review.listings import (
    LayerCheckpoint,
    add_findings,
    delete_hidden_listings,
    get_current_listing,
    get_open_findings,
    merge_findings,
    publish_listing,
)
from annotations.review.models import Listing
from annotations.review.quality.sampling import draw_quality_sample, save_quality_sample
from annotations.review.review_progress import measure_error_detection
from annotations.review.second_opinions.asking import collect_opinions
from annotations.review.studies import build_project_study, load_study, require_done_notes, save_study
from clinreview.jobs.context import JobContext
from clinreview.jobs.decorators import job
from clinreview.jobs.models import Queue
from clinreview.jobs.registry import Chord
from lexicon.snapshots import get_project_snapshot
from nlp_engine.document import Task
from nlp_engine.progress import Progress, scale_progress
from nlp_engine.validation.finding import Finding

if TYPE_CHECKING:
    from nlp_engine.validation.study import Study


@job("review.validate", "Check for errors", cleanup=delete_hidden_listings, deduplicate=True)
def validate_layer(
    run: JobContext, *, layer: str = GOLD, quick: bool = False, encoder: str = "", background: bool = False
) -> Chord | dict[str, Any]:
    """Search `layer` for errors, and publish the findings. With `quick`, run only the first pass of the taggers.

    `encoder` is also cross-validated, as further evidence on spans. On workers, the first list and each fold are
    subtasks. In a command, all steps share one `Study` in memory. A `background` run publishes only its final list,
    because its first list is worse than the one under review.
    """
    access = get_current_access(run.project, run.user)
    require_done_notes(access, get_original_layer(access, layer))
    reviewed_layer = prepare_reviewed_layer(access, layer, scale_progress(run.report_progress, 0, 0))
    run.report_progress(0, "Reading the notes")
    checkpoint = LayerCheckpoint.from_layer(reviewed_layer)
    study = build_project_study(access, reviewed_layer.name)
    if run.job.in_command or (quick and not encoder):
        findings = _run_all_steps(study, quick, encoder, run.report_progress)
        return _publish_findings(run, checkpoint, findings, Listing.Stage.QUICK if quick else Listing.Stage.FULL)

    if encoder:
        _list_encoder_folds(study)  # raises at once if there is nothing to fine-tune on
    save_study(study, run.directory)
    checkpoint_fields = msgspec.to_builtins(checkpoint)
    subtasks = [run_first_pass.signature(began=checkpoint_fields, publish=not (background or quick))]
    subtasks += [run_fold.signature(number=index) for index in _list_fold_indexes(quick)]
    callback = refine_findings.signature(began=checkpoint_fields, quick=quick, encoder=encoder)
    return Chord(subtasks, callback, "Making a first list, then refining it", end_progress=0.1 if encoder else 0.9)


@job("review.first_list", "Check for errors")
def run_first_pass(run: JobContext, *, began: dict[str, Any], publish: bool = True) -> None:
    """Run the first pass of validation and, with `publish`, publish its findings. `began` is a `LayerCheckpoint`."""
    from nlp_engine.validation import steps

    study = load_study(run.directory)
    first_result = steps.first_pass(study, scale_progress(run.report_progress, 0, 0.8))
    (run.directory / "first").write_bytes(first_result)
    if publish:
        findings = steps.combine(study, first_result, (), scale_progress(run.report_progress, 0.8, 1))
        _publish_findings(run, LayerCheckpoint(**began), findings, Listing.Stage.QUICK)


@job("review.fold", "Check for errors")
def run_fold(run: JobContext, *, number: int) -> None:
    """Run cross-validation fold `number`, and write its result to the job's directory."""
    from nlp_engine.validation import steps

    fold_result = steps.fold(load_study(run.directory), number, run.report_progress)
    (run.directory / f"fold-{number}").write_bytes(fold_result)


@job("review.encoder_fold", "Check for errors")
def run_encoder_fold(run: JobContext, *, number: int, encoder: str) -> None:
    """Fine-tune `encoder` without fold `number`, and write its spans in that fold to the job's directory."""
    from nlp_engine.validation.encoder_evidence import predict_fold

    spans = predict_fold(load_study(run.directory), encoder, number, run.report_progress)
    save_encoder_spans(spans, run.directory, number)


@job("review.refine", "Check for errors")
def refine_findings(
    run: JobContext, *, began: dict[str, Any], quick: bool = False, encoder: str = ""
) -> Chord | dict[str, Any]:
    """Combine the first pass with every finished fold, and publish the findings. `began` is a `LayerCheckpoint`.

    With `encoder`, its folds and another such step follow. They start only now, so that they cannot delay this list.
    """
    from nlp_engine.validation import steps

    study = load_study(run.directory)
    study.encoder_spans = load_encoder_spans(run.directory)
    first_result = (run.directory / "first").read_bytes()
    fold_results = [(run.directory / f"fold-{index}").read_bytes() for index in _list_fold_indexes(quick)]
    progress = scale_progress(run.report_progress, *((0.1, 0.12) if encoder else (0.9, 0.98)))
    findings = steps.combine(study, first_result, fold_results, progress)
    stage = Listing.Stage.QUICK if quick else Listing.Stage.FULL
    result = _publish_findings(run, LayerCheckpoint(**began), findings, stage)
    if not encoder:
        return result
    subtasks = [
        run_encoder_fold.signature(number=index, encoder=encoder).route_to(Queue.ENCODER)
        for index in _list_encoder_folds(study)
    ]
    return Chord(
        subtasks, refine_findings.signature(began=began, quick=quick), "Training the encoder", end_progress=0.9
    )


@job("review.check_imported", "Check the imported gold")
def check_imported(run: JobContext) -> dict[str, Any]:
    """Run the checks that need no model on the gold, and merge their findings into the current list."""
    from nlp_engine.validation.checks import run_checks

    access = Access.for_system(run.project)
    checkpoint = LayerCheckpoint.from_layer(access.get_layer(GOLD))
    notes = (note for _, note in iter_layer_documents(access, GOLD, run.report_progress))
    merge_findings(checkpoint, run_checks(notes, access.project.schema, get_project_snapshot(run.project)))
    return {"findings": get_open_findings(get_current_listing(access)).count()}


@job("review.compare", "Compare two layers", cleanup=delete_hidden_listings, deduplicate=True)
def compare_layers(run: JobContext, *, layer: str, against: str) -> dict[str, Any]:
    """Publish the disagreements between two layers as findings that would make `layer` agree with `against`."""
    from nlp_engine.validation.layers import find_disagreements

    access = get_current_access(run.project, run.user)
    checkpoint = LayerCheckpoint.from_layer(validate_comparison(access, layer, against))
    findings = find_disagreements(
        iter_document_pairs(access, layer, against, run.report_progress), against, access.project.schema
    )
    return _publish_findings(run, checkpoint, findings, Listing.Stage.COMPARISON, against)


@job("review.count_phrases", "Count phrases", cleanup=delete_hidden_listings, deduplicate=True)
def count_phrases(run: JobContext) -> dict[str, Any]:
    """Rebuild the consistency table."""
    return {"phrases": build_consistency_table(get_current_access(run.project, run.user), run.job, run.report_progress)}


@job("review.drill", "Drill", deduplicate=True)
def run_error_injection(run: JobContext) -> dict[str, Any]:
    """Measure how many errors validation detects when they are injected into a copy of the gold."""
    return measure_error_detection(get_current_access(run.project, run.user), run.job.pk, run.report_progress)


@job("review.create_sample", "Draw a sample of passages", deduplicate=True)
def create_sample(run: JobContext, *, layer: str, task: Task, size: int) -> dict[str, Any]:
    """Draw and store a stratified sample of `size` passages from `layer`, to estimate its errors in `task`."""
    access = get_current_access(run.project, run.user)
    sample, passages = draw_quality_sample(access, layer, task, size, run.report_progress)
    with project_transaction(access.project.pk):
        passage_count = save_quality_sample(access, sample, passages)
        return run.finish({"sample": sample.pk, "passages": passage_count})


@job("review.ask_second_opinion", "Ask for a second opinion")
def ask_second_opinion(run: JobContext, *, findings: list[int], host: str) -> dict[str, Any]:
    """Ask the language model at `host` about the findings with the IDs `findings`. Each answer is stored at once."""
    return collect_opinions(get_current_access(run.project, run.user), findings, host, run.report_progress)


def _list_fold_indexes(quick: bool) -> range:
    from nlp_engine.validation import steps

    return range(0 if quick else steps.FOLDS)


def _list_encoder_folds(study: Study) -> list[int]:
    from nlp_engine.validation.encoder_evidence import assign_encoder_folds

    return sorted(set(assign_encoder_folds(study)))


def _run_all_steps(study: Study, quick: bool, encoder: str, progress: Progress) -> list[Finding]:
    """Run every step of validation on `study` in this process, and return the findings."""
    from nlp_engine.validation import steps

    if encoder:
        from nlp_engine.validation.encoder_evidence import predict_encoder_spans

        study.encoder_spans = predict_encoder_spans(study, encoder, scale_progress(progress, 0, 0.9))
        progress = scale_progress(progress, 0.9, 0.98)
    fold_indexes = _list_fold_indexes(quick)
    step_fraction = 0.9 / (1 + len(fold_indexes))
    first_result = steps.first_pass(study, scale_progress(progress, 0, step_fraction))
    fold_results = [
        steps.fold(study, index, scale_progress(progress, step_fraction * (index + 1), step_fraction * (index + 2)))
        for index in fold_indexes
    ]
    return steps.combine(study, first_result, fold_results, scale_progress(progress, 0.9, 0.98))


def _publish_findings(
    run: JobContext,
    checkpoint: LayerCheckpoint,
    findings: Sequence[Finding],
    stage: str,
    against: str = "",
) -> dict[str, Any]:
    """Publish `findings` as the list of the layer of `checkpoint` against `against`, and count the open ones."""
    run.report_progress(run.job.progress, "Saving the list")
    with publish_listing(run.job, checkpoint, stage, against) as listing:
        add_findings(listing, findings)
    current_listing = get_current_listing(Access.for_system(run.project), listing.layer.name, against)
    return {"findings": get_open_findings(current_listing).count(), "layer": listing.layer.name}
