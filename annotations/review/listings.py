"""Publishes a run's results atomically: they are written in short batches while hidden, and then made visible."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import batched
from typing import Any

from django.db.models import Max, Q, QuerySet
from msgspec import Struct, json

from annotations.corpus.access import Access
from annotations.corpus.locking import project_transaction
from annotations.corpus.models import GOLD, Change, Layer, Note, Project
from annotations.corpus.schema_store import refresh_schema
from annotations.review.corrected_copies import get_reviewed_layer_name
from annotations.review.dismissals import find_dismissals
from annotations.review.finding_state import get_schema_state, refresh_finding_states
from annotations.review.label_history import LabelHistory, get_stable_pattern, map_finding
from annotations.review.models import Listing, StoredFinding
from clinreview.database import fetch_instances
from clinreview.jobs.models import ACTIVE_STATUSES, Job
from nlp_engine.validation.finding import Finding

INSERT_BATCH_SIZE = 500
MIN_LIKELY_SCORE = 0.1  # the inbox advises stopping below this score, and other pages ignore those findings


class LayerCheckpoint(Struct):
    """The state of a layer before a run read it. The run's findings are checked against the edits made since."""

    layer: int
    revision: int
    change: int
    schema_state: dict[str, Any] = {}  # empty in a job of format version 1

    @classmethod
    def from_layer(cls, layer: Layer) -> LayerCheckpoint:
        """Return the current state of `layer`."""
        last_change = Change.objects.filter(layer=layer).aggregate(last=Max("pk"))["last"] or 0
        return cls(layer.pk, layer.revision, last_change, get_schema_state(Project.objects.get(pk=layer.project_id)))

    def get_listing_fields(self) -> dict[str, Any]:
        return {"seen_change": self.change, "seen_schema": self.schema_state, "revision": self.revision}


def get_published_listings(access: Access) -> QuerySet[Listing]:
    """Return the published lists. An annotator gets none, because findings would reveal the gold."""
    listings = Listing.objects.filter(layer__in=access.get_layers(), state=Listing.State.LIVE).select_related("layer")
    return listings if access.can_read_all else listings.none()


def get_current_listing(access: Access, layer: str = GOLD, against: str = "") -> Listing | None:
    """Return the published findings of `layer` against `against`, updated for the edits made since, or None.

    Without `against`, the findings of a layer are those of its corrected copy.
    """
    layer_name = layer if against else get_reviewed_layer_name(access, layer)
    layers = {layer.name: layer for layer in access.load_layers()} if access.can_read_all else {}
    if layer_name not in layers:
        return None
    statement = """SELECT {columns} FROM review_listing t
                   WHERE layer_id = %s AND against = %s AND state = %s AND stage <> %s ORDER BY id LIMIT 1"""
    parameters = [layers[layer_name].pk, against, Listing.State.LIVE.value, Listing.Stage.PHRASES.value]
    for listing in fetch_instances(Listing, statement, parameters):
        listing.layer = layers[layer_name]
        refresh_finding_states(access, listing)
        return listing
    return None


def get_likely_findings(access: Access) -> QuerySet[StoredFinding]:
    """Return the gold's open findings that score at least `MIN_LIKELY_SCORE`, for use on other pages."""
    return get_open_findings(get_current_listing(access)).filter(score__gte=MIN_LIKELY_SCORE)


def get_open_findings(listing: Listing | None) -> QuerySet[StoredFinding]:
    """Return the open findings of `listing`, or none if `listing` is None."""
    findings = StoredFinding.objects.filter(state=StoredFinding.State.OPEN)
    return findings.filter(listing=listing) if listing else findings.none()


@contextmanager
def publish_listing(job: Job, checkpoint: LayerCheckpoint, stage: str, against: str = "") -> Iterator[Listing]:
    """Yield a hidden listing for `job` to fill, and publish it when the block ends.

    It is deleted instead if a run that read the layer after `checkpoint` has been published meanwhile.
    """
    checkpoint_fields = checkpoint.get_listing_fields()
    listing = Listing.objects.create(
        layer_id=checkpoint.layer, against=against, stage=stage, job=job.root, **checkpoint_fields
    )
    yield listing
    same_kind = Listing.objects.filter(layer=checkpoint.layer, against=against)
    same_kind = same_kind.filter(stage=stage) if stage == Listing.Stage.PHRASES else _exclude_phrase_tables(same_kind)
    with project_transaction(listing.layer.project_id):
        abandoned = Q(state=Listing.State.HIDDEN) & ~Q(job__status__in=ACTIVE_STATUSES)
        obsolete = list(same_kind.filter(Q(state=Listing.State.REPLACED) | abandoned).exclude(pk=listing.pk))
        live = same_kind.filter(state=Listing.State.LIVE)
        if live.filter(revision__gt=checkpoint.revision).exclude(stage=Listing.Stage.CHECKS).exists():
            obsolete.append(listing)
        else:
            live.update(state=Listing.State.REPLACED)
            same_kind.filter(pk=listing.pk).update(state=Listing.State.LIVE)
    for obsolete_listing in obsolete:
        delete_listing(obsolete_listing)


def add_findings(listing: Listing, findings: Iterable[Finding], schema_revision: int | None = None) -> None:
    """Store `findings`, closed if they were dismissed before. Those on a deleted note are skipped.

    Their label names are those of `schema_revision`, which defaults to that of the listing's `LayerCheckpoint`.
    """
    project = Project.objects.get(pk=listing.layer.project_id)
    schema_revision = listing.seen_schema.get("revision", 0) if schema_revision is None else schema_revision
    for batch in batched(findings, INSERT_BATCH_SIZE, strict=False):
        rows = [_build_row(listing, finding, schema_revision) for finding in batch]
        with project_transaction(project.pk):
            refresh_schema(project)
            history = LabelHistory(project)
            mapping, original_mapping = history.get_mapping(schema_revision), history.get_original_mapping()
            notes = Note.objects.filter(project=project, name__in={finding.note for finding in batch})
            note_ids = dict(notes.values_list("name", "pk"))
            pairs = [(row, finding) for row, finding in zip(rows, batch, strict=True) if finding.note in note_ids]
            current = [(note_ids[finding.note], map_finding(finding, mapping) or finding) for _, finding in pairs]
            for (row, finding), dismissal in zip(pairs, find_dismissals(listing.layer, history, current), strict=True):
                row.note_id, row.pattern = note_ids[finding.note], get_stable_pattern(finding, original_mapping)
                row.state = StoredFinding.State.OPEN if dismissal is None else StoredFinding.State.CLOSED
            StoredFinding.objects.bulk_create(row for row, _ in pairs)


def merge_findings(checkpoint: LayerCheckpoint, findings: Iterable[Finding]) -> None:
    """Add the new ones of `findings` to the published list. They are independent, so they need not be hidden first."""
    layer = Layer.objects.select_related("project").get(pk=checkpoint.layer)
    with project_transaction(layer.project_id):
        live = {"layer": layer, "against": "", "state": Listing.State.LIVE}
        listing = _exclude_phrase_tables(Listing.objects.filter(**live)).first() or Listing.objects.create(
            **live, stage=Listing.Stage.CHECKS, **checkpoint.get_listing_fields()
        )
    history, schema_revision = LabelHistory(layer.project), checkpoint.schema_state["revision"]
    known_keys = set(listing.findings.values_list("key", flat=True))
    renamed_findings = map(history.read_finding, listing.findings.exclude(schema_revision=schema_revision).iterator())
    known_keys.update(finding.key for finding in renamed_findings if finding)
    add_findings(listing, (finding for finding in findings if finding.key not in known_keys), schema_revision)
    Listing.objects.filter(pk=listing.pk, seen_change__gt=checkpoint.change).update(seen_change=checkpoint.change)


def delete_listing(listing: Listing) -> None:
    """Delete `listing` and its rows, in short transactions."""
    for rows in (listing.findings, listing.phrases):
        for id_batch in batched(list(rows.values_list("pk", flat=True)), 4 * INSERT_BATCH_SIZE, strict=False):
            rows.model.objects.filter(pk__in=id_batch).delete()
    Listing.objects.filter(pk=listing.pk).delete()


def delete_hidden_listings(job: Job) -> None:
    """Delete the unpublished listings of the failed or cancelled `job`."""
    for listing in Listing.objects.filter(job=job, state=Listing.State.HIDDEN):
        delete_listing(listing)


def _build_row(listing: Listing, finding: Finding, schema_revision: int) -> StoredFinding:
    fields = {field: getattr(finding, field) for field in ("key", "task", "kind", "label", "score", "cosmetic")}
    return StoredFinding(listing_id=listing.pk, schema_revision=schema_revision, content=json.encode(finding), **fields)


def _exclude_phrase_tables(listings: QuerySet[Listing]) -> QuerySet[Listing]:
    return listings.exclude(stage=Listing.Stage.PHRASES)
