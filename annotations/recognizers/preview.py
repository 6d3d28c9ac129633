"""Previews a rule on a sample of the notes that is small enough to respond while someone types."""

from annotations.corpus import audit
from annotations.corpus.access import Access
from annotations.corpus.sampling import sample_trainable_notes
from annotations.recognizers.schemas import PreviewList, RulePreviewRequest, RulePreviewResult, RulePreviewRow
from annotations.recognizers.settings import validate_draft
from annotations.training.predictor import restore_renamed_defaults
from lexicon.snapshots import get_project_snapshot
from nlp_engine.rule_preview import Item, RulePreview, preview_nearest_rule, preview_recognizers
from nlp_engine.text.excerpts import build_excerpt

MAX_SAMPLE_CHARACTERS = 400_000
MAX_LISTED_TEXTS = 100
PAGE_SIZE = 25
CONTEXT_LENGTH = 70  # characters quoted on each side of a match


def preview_rule(access: Access, request: RulePreviewRequest) -> RulePreviewResult:
    """Compare the draft in `request` with the stored rule, on notes outside the locked test splits.

    By default, the result lists the first of the changes, the errors and the matches that is not empty.
    """
    project = access.project
    schema, lexicon = restore_renamed_defaults(project, project.schema), get_project_snapshot(project)
    validate_draft(schema, request)
    sample = sample_trainable_notes(access, MAX_SAMPLE_CHARACTERS)
    note_ids, documents = list(sample.documents), list(sample.documents.values())
    if request.recognizers is None:
        preview = preview_nearest_rule(documents, schema, lexicon, request.name, request.nearest or "off")
    else:
        preview = preview_recognizers(documents, schema, lexicon, request.name, request.recognizers)
    lists: dict[PreviewList, list[Item]] = {
        "changed": preview.list_changed(),
        "wrong": preview.list_errors(),
        "found": sorted(preview.after),
    }
    show = request.show or next((name for name, items in lists.items() if items), "found")
    page_items = lists[show][(request.page - 1) * PAGE_SIZE : request.page * PAGE_SIZE]
    results = [_serialize_item(preview, item, note_ids[item.note_index]) for item in page_items]
    audit.record_views(access, (row.name for row in results), "recognizers")
    return RulePreviewResult(
        notes=len(documents),
        total=sample.population_size,
        before=preview.compute_scores(preview.before),
        after=preview.compute_scores(preview.after),
        counts={name: len(items) for name, items in lists.items()},
        texts=preview.count_texts().most_common(MAX_LISTED_TEXTS),
        show=show,
        results=results,
    )


def _serialize_item(preview: RulePreview, item: Item, note_id: int) -> RulePreviewRow:
    document = preview.documents[item.note_index]
    offset, text = build_excerpt(document.text, item.ranges, CONTEXT_LENGTH, max_length=5 * CONTEXT_LENGTH)
    return RulePreviewRow(
        note=note_id,
        name=document.name,
        text=text,
        offset=offset,
        ranges=item.ranges,
        source=preview.after.get(item) or preview.before.get(item, ""),
        before=item in preview.before,
        after=item in preview.after,
        gold=item in preview.gold if item.note_index in preview.done_indices else None,
    )
