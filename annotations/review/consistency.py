"""Builds the consistency table, which counts the labelled and unlabelled occurrences of each phrase in the gold."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import batched

from annotations.corpus.access import Access
from annotations.corpus.models import GOLD
from annotations.review.layer_documents import iter_layer_documents
from annotations.review.listings import INSERT_BATCH_SIZE, LayerCheckpoint, get_published_listings, publish_listing
from annotations.review.models import Listing, Phrase
from annotations.review.phrases import (
    build_phrase_matcher,
    iter_phrase_matches,
    iter_unwrapped_tokens,
    normalize_phrase,
)
from clinreview.database import insert_rows
from clinreview.jobs.models import Job
from nlp_engine.document import Document
from nlp_engine.progress import Progress

MAX_PHRASE_LENGTH = 200
_COLUMNS = "listing_id", "phrase", "labels", "label", "unlabelled", "total", "odd"


def build_consistency_table(access: Access, job: Job, progress: Progress) -> int:
    """Count the gold's phrases, publish the table as the result of `job`, and return its number of rows."""
    checkpoint = LayerCheckpoint.from_layer(access.get_layer(GOLD))
    label_counts: dict[str, Counter[str]] = defaultdict(Counter)
    for note in _iter_done_notes(access, progress, 0, 0.3):
        for span in note.spans:
            phrase = normalize_phrase(span.quote(note.text))
            if 0 < len(phrase) <= MAX_PHRASE_LENGTH:
                label_counts[phrase][span.label] += 1
    matcher = build_phrase_matcher(label_counts)
    unlabelled_counts: Counter[str] = Counter()
    for note, tokens in iter_unwrapped_tokens(_iter_done_notes(access, progress, 0.3, 0.9)):
        matches = iter_phrase_matches(note, tokens, matcher)
        unlabelled_counts.update(phrase for phrase, _, _, is_unlabelled in matches if is_unlabelled)
    recurring = [phrase for phrase, counts in label_counts.items() if counts.total() + unlabelled_counts[phrase] > 1]
    with publish_listing(job, checkpoint, Listing.Stage.PHRASES) as listing:
        for batch in batched(recurring, INSERT_BATCH_SIZE, strict=False):
            progress(0.95, "Saving the table")
            rows = [_build_row(listing, phrase, label_counts[phrase], unlabelled_counts[phrase]) for phrase in batch]
            insert_rows(Phrase, _COLUMNS, rows)
    return len(recurring)


def get_consistency_table(access: Access) -> Listing | None:
    """Return the project's published consistency table, or None."""
    return get_published_listings(access).filter(stage=Listing.Stage.PHRASES).first()


def _iter_done_notes(access: Access, progress: Progress, start: float, end: float) -> Iterator[Document]:
    """Yield the gold documents whose concepts are done, reporting progress from `start` to `end`."""
    return (note for _, note in iter_layer_documents(access, GOLD, progress, start, end) if "concepts" in note.done)


def _build_row(listing: Listing, phrase: str, labels: Counter[str], unlabelled_count: int) -> tuple[object, ...]:
    """Return the values of `_COLUMNS` for `phrase`."""
    label, label_count = labels.most_common(1)[0]
    total = labels.total() + unlabelled_count
    odd_count = total - max(label_count, unlabelled_count)
    return listing.pk, phrase, json.dumps(labels), label, unlabelled_count, total, odd_count
