"""Store the assertion `present` on the unset spans of notes that a person marked done.

Format version 1 drew an unset assertion as present, but left it out of training. An import's missing assertion is
unknown and stays so, which is why the edit log decides. The log and the gold versions are amended to match, so undo,
comparison and restore behave as if the default had always been stored. Row versions do not change, because unsent
edits in browsers refer to them.
"""

from collections import defaultdict
from datetime import datetime
from itertools import batched
from typing import Any

import msgspec
from django.apps.registry import Apps
from django.db import migrations
from django.db.models import F

from nlp_engine.document import Annotations
from nlp_engine.editing.disagreement import count_disagreements

type Row = Any  # an instance of a historical model
type Json = dict[str, Any]

ADJUDICATION_REASON = "Accepted what the annotators agree on"
BULK_REASONS = ("Bulk fix", "Accepted a ")  # nobody has judged the assertion of a span that these add
decode_json, encode_json = msgspec.json.decode, msgspec.json.encode


class ProjectUpgrade:
    def __init__(self, apps: Apps, project: Row) -> None:
        self.changes, self.layers, self.rows, self.versions, self.versioned_notes = (
            apps.get_model("corpus", name).objects
            for name in ("Change", "Layer", "NoteLayer", "GoldVersion", "VersionedNote")
        )
        self.project = project
        self.asserted_labels = parse_asserted_labels(project.schema_json)
        self.gold_versions = {version.pk: version for version in self.versions.filter(project=project)}
        # By note ID: the name and kind of each layer that a person completed.
        self.completed_layers: dict[int, dict[str, str]] = defaultdict(dict)
        self.layer_has_assertions = False

    def run(self) -> None:
        # Annotators sort before gold, which may have been copied from them.
        for layer in self.layers.filter(project=self.project).exclude(kind="model").order_by("kind", "pk"):
            changes = self.changes.filter(layer=layer)
            if not (note_ids := sorted(set(changes.values_list("note", flat=True)))):
                continue
            contents = self.rows.filter(layer=layer).values_list("content", flat=True).iterator(250)
            self.layer_has_assertions = any(b'"assertion":' in bytes(content) for content in contents)
            changed_count = 0
            for chunk in batched(note_ids, 250, strict=False):
                histories = defaultdict(list)
                for change in changes.filter(note__in=chunk).select_related("batch").order_by("pk"):
                    change.delta = decode_json(change.content)
                    histories[change.note_id].append(change)
                if layer.kind == "gold":
                    self.upgrade_versions(layer, histories)
                for row in self.rows.filter(layer=layer, note__in=chunk):
                    changed_count += self.upgrade_row(layer, row, histories[row.note_id])
            if changed_count:
                self.bump_revision(layer)
        self.versions.bulk_update(self.gold_versions.values(), ["facts"])

    def upgrade_row(self, layer: Row, row: Row, history: list[Row]) -> bool:
        index = find_status_change(history)
        if index is None or not self.is_completed_by_person(layer, history):
            return False
        self.completed_layers[row.note_id][layer.name] = layer.kind
        content = decode_json(row.content)
        skipped_ids = find_bulk_span_ids(history[index + 1 :])
        spans = content.get("spans", [])
        filled_spans = fill_spans(spans, self.asserted_labels, skipped_ids)
        self.amend_history(spans, history[index], history[index + 1 :], skipped_ids)
        if filled_spans == spans:
            return False
        self.rows.filter(pk=row.pk).update(content=encode_json(content | {"spans": filled_spans}))
        self.count_disagreements(row.note_id)
        return True

    def is_completed_by_person(self, layer: Row, history: list[Row]) -> bool:
        """Return whether the assertions are done after `history`, and by a person rather than by an import."""
        while (index := find_status_change(history)) is not None:
            change = history[index]
            batch, completed_tasks = change.batch, change.delta["after"].get("done", ())
            sources = self.completed_layers[change.note_id]
            if "assertions" not in completed_tasks:
                return False
            if batch.undoes_id:
                history = [earlier for earlier in history[:index] if earlier.batch_id < batch.undoes_id]
            elif batch.reason.startswith("Restored version "):
                dates = {f"Restored version {v.name}": v.created for v in self.gold_versions.values()}
                history = truncate_history(history[:index], dates.get(batch.reason, batch.created))
            elif batch.reason.startswith("Copied "):
                return any(batch.reason == f"Copied {name} to {layer.name}" for name in sources)
            elif batch.reason == ADJUDICATION_REASON:
                return "annotator" in sources.values()
            else:
                # On imported spans in a layer without any assertion, "done" covered a task that nobody worked on.
                return "concepts" in completed_tasks or self.layer_has_assertions
        return False

    def amend_history(
        self, spans: list[Json], completion: Row, later_changes: list[Row], skipped_ids: set[str]
    ) -> None:
        """Make `completion` the change that stored the defaults. `spans` is the state after `later_changes`."""
        state = {span["id"]: span for span in spans}
        for change in reversed(later_changes):
            before, after = (change.delta[side].get("spans", []) for side in ("before", "after"))
            for span in after:
                state.pop(span["id"], None)
            state |= {span["id"]: span for span in before}
            filled = [fill_spans(side, self.asserted_labels, skipped_ids) for side in (before, after)]
            if filled[0] != filled[1]:
                self.save_delta_spans(change, *filled)
        before, after = (completion.delta[side].get("spans", []) for side in ("before", "after"))
        logged_ids = {span["id"] for span in after}
        unset_spans = [
            span
            for span in state.values()
            if span["id"] not in logged_ids and is_unset(span, self.asserted_labels, skipped_ids)
        ]
        filled_spans = fill_spans(after + unset_spans, self.asserted_labels, skipped_ids)
        self.save_delta_spans(completion, before + unset_spans, filled_spans)

    def save_delta_spans(self, change: Row, before: list[Json], after: list[Json]) -> None:
        sides = {"before": before, "after": after}
        if any(spans != change.delta[side].get("spans", []) for side, spans in sides.items()):
            delta = change.delta | {side: change.delta[side] | {"spans": spans} for side, spans in sides.items()}
            self.changes.filter(pk=change.pk).update(content=encode_json(delta))

    def upgrade_versions(self, gold: Row, histories: dict[int, list[Row]]) -> None:
        for version in self.gold_versions.values():
            asserted_labels = parse_asserted_labels(version.schema_json)
            for row in self.versioned_notes.filter(version=version, note__in=list(histories)):
                history = truncate_history(histories[row.note_id], version.created)
                index = find_status_change(history)
                if index is None or not self.is_completed_by_person(gold, history):
                    continue
                content = decode_json(row.content)
                spans, skipped_ids = content.get("spans", []), find_bulk_span_ids(history[index + 1 :])
                if unset_count := sum(is_unset(span, asserted_labels, skipped_ids) for span in spans):
                    content["spans"] = fill_spans(spans, asserted_labels, skipped_ids)
                    self.versioned_notes.filter(pk=row.pk).update(content=encode_json(content))
                    if (counts := version.facts.get("assertions")) is not None:
                        counts["present"] = counts.get("present", 0) + unset_count

    def count_disagreements(self, note_id: int) -> None:
        rows = self.rows.filter(note=note_id).values_list("pk", "layer__kind", "content")
        layers = {(pk, kind): decode_json(content, type=Annotations) for pk, kind, content in rows}
        gold = next((annotations for (_, kind), annotations in layers.items() if kind == "gold"), None)
        for (pk, kind), annotations in layers.items():
            if gold is not None and kind != "gold":
                self.rows.filter(pk=pk).update(disagreement=count_disagreements(gold, annotations))

    def bump_revision(self, layer: Row) -> None:
        """A named version that equals the gold was amended with it, so it keeps naming the gold."""
        self.layers.filter(pk=layer.pk).update(revision=F("revision") + 1)
        if layer.kind == "gold":
            current_versions = self.versions.filter(project=self.project, revision=layer.revision, published=True)
            current_versions.update(revision=F("revision") + 1)


def parse_asserted_labels(schema_json: str) -> set[str]:
    return {entry["name"] for entry in decode_json(schema_json).get("spans", ()) if entry.get("takes_assertion")}


def truncate_history(history: list[Row], end_time: datetime) -> list[Row]:
    return [change for change in history if change.batch.created <= end_time]


def find_status_change(history: list[Row]) -> int | None:
    """Return the index of the last change that completed or reopened the assertions, or None."""
    for index in reversed(range(len(history))):
        if any("assertions" in history[index].delta[side].get("done", ()) for side in ("before", "after")):
            return index
    return None


def find_bulk_span_ids(changes: list[Row]) -> set[str]:
    """Return the IDs of the spans that bulk fixes and findings among `changes` added or relabelled."""
    span_ids: set[str] = set()
    for change in changes:
        if change.batch.reason.startswith(BULK_REASONS):
            old_labels = {span["id"]: span["label"] for span in change.delta["before"].get("spans", ())}
            new_spans = change.delta["after"].get("spans", ())
            span_ids |= {span["id"] for span in new_spans if old_labels.get(span["id"]) != span["label"]}
    return span_ids


def is_unset(span: Json, asserted_labels: set[str], skipped_ids: set[str]) -> bool:
    has_assertion = "assertion" in span.get("attributes", ())
    return not has_assertion and span["label"] in asserted_labels and span["id"] not in skipped_ids


def fill_spans(spans: list[Json], asserted_labels: set[str], skipped_ids: set[str]) -> list[Json]:
    return [
        span | {"attributes": span.get("attributes", {}) | {"assertion": "present"}}
        if is_unset(span, asserted_labels, skipped_ids)
        else span
        for span in spans
    ]


def store_default_assertions(apps: Apps, schema_editor: object) -> None:
    for project in apps.get_model("corpus", "Project").objects.all():
        ProjectUpgrade(apps, project).run()


class Migration(migrations.Migration):
    dependencies = [("corpus", "0004_backfill_assistance_and_tasks")]
    operations = [migrations.RunPython(store_default_assertions, migrations.RunPython.noop)]
