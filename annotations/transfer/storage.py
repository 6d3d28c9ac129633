"""Stores a corpus, one chunk per transaction. Existing annotations are never overwritten."""

from collections import Counter, defaultdict

import msgspec

from annotations.corpus.locking import project_transaction
from annotations.corpus.models import GOLD, Layer
from annotations.corpus.projects import ensure_layer
from annotations.corpus.schema_store import change_schema
from annotations.corpus.store import add_notes, write_rows
from annotations.transfer.models import Import, MergedRow
from annotations.transfer.reconciliation import Reconciler, iter_chunks
from annotations.transfer.schema_extension import build_extended_schema, report_unknown_labels
from nlp_engine.document import Annotations, Document
from nlp_engine.formats import Corpus, LayerOfNote
from nlp_engine.formats.merging import Addition, apply_addition
from nlp_engine.progress import Progress
from nlp_engine.schema import Schema

_READER_COUNTS = ("aligned quotes", "concept relations")


class CorpusWriter:
    """Stores `corpus` for the import `record`, and changes the counts in its report from read to stored."""

    def __init__(self, record: Import, corpus: Corpus) -> None:
        self._record, self._corpus, self._project = record, corpus, record.project
        self._report = corpus.report
        self._written_layers: dict[str, Layer] = {}

    def store_all(self, progress: Progress) -> list[str] | None:
        """Store every note, and return the names of the layers written, or None if nothing was new."""
        read_counts, self._report.counts = self._report.counts, Counter(notes=0)
        stored_count = 0
        for chunk in iter_chunks(self._corpus):
            with project_transaction(self._project.pk):
                self._store_chunk(chunk)
            stored_count += len(chunk)
            progress(stored_count / len(self._corpus), f"Stored {stored_count} of {len(self._corpus)}")
        if self._written_layers:
            self._report.counts.update({noun: read_counts[noun] for noun in _READER_COUNTS if read_counts[noun]})
        if self._written_layers.keys() != {GOLD}:
            for name in self._written_layers:
                self._report.add_remark("Layers written", name)
        return list(self._written_layers) if self._record.schema_before else None

    def _store_chunk(self, chunk: list[LayerOfNote]) -> None:
        reconciler = Reconciler(self._project, chunk, self._report)
        new_notes: dict[str, Document] = {}
        additions: list[tuple[LayerOfNote, Addition]] = []
        for item in chunk:
            if item.document.name not in reconciler.notes:
                new_notes[item.document.name] = item.document
            if addition := reconciler.reconcile(item):
                additions.append((item, addition))
                self._report.count_annotations(apply_addition(Annotations(), item.document, addition))
                if item.document.name not in new_notes:
                    self._report.counts["annotated known notes"] += 1
        note_ids = {name: note.id for name, note in reconciler.notes.items()}
        note_ids.update(
            zip(new_notes, add_notes(self._project, list(new_notes.values()), self._record.batch), strict=True)
        )
        self._report.counts["notes"] += len(new_notes)
        if new_notes or additions:
            self._extend_schema()
        self._write_additions(reconciler, additions, note_ids)

    def _write_additions(
        self, reconciler: Reconciler, additions: list[tuple[LayerOfNote, Addition]], note_ids: dict[str, int]
    ) -> None:
        """Write the layer rows that `additions` changed, and record the additions to rows from before this import."""
        rows_by_layer: dict[str, dict[int, Annotations]] = defaultdict(dict)
        merged_rows = []
        for item, addition in additions:
            key, note_id = (item.document.name, item.layer), note_ids[item.document.name]
            layer = self._get_or_create_layer(item.layer, by_annotator=item.by_annotator)
            rows_by_layer[item.layer][note_id] = reconciler.layers[key]
            if key in reconciler.previous_batch_ids:
                merged_row = MergedRow(
                    record=self._record, note_id=note_id, layer_id=layer.pk, **msgspec.structs.asdict(addition)
                )
                merged_row.previous_batch_id = reconciler.previous_batch_ids[key]
                merged_rows.append(merged_row)
        for name, rows in rows_by_layer.items():
            write_rows(self._written_layers[name], rows, batch=self._record.batch)
        MergedRow.objects.bulk_create(merged_rows)

    def _extend_schema(self) -> None:
        """Extend the project's schema once per import, and record it before and after for an undo."""
        record = self._record
        if record.schema_before:
            return

        def extend_schema(schema: Schema) -> Schema:
            record.schema_before = msgspec.json.encode(schema).decode()
            return build_extended_schema(self._project, schema, self._corpus)

        report_unknown_labels(change_schema(self._project, extend_schema), self._corpus)
        record.schema_after = self._project.schema_json
        record.save(update_fields=["schema_before", "schema_after"])

    def _get_or_create_layer(self, name: str, *, by_annotator: bool) -> Layer:
        if name not in self._written_layers:
            is_new = not Layer.objects.filter(project=self._project, name=name, published=True).exists()
            layer = self._written_layers[name] = ensure_layer(self._project, name)
            if is_new:
                self._record.new_layers.append(layer.pk)
                self._record.save(update_fields=["new_layers"])
            if is_new and by_annotator:
                Layer.objects.filter(pk=layer.pk).update(kind=Layer.Kind.ANNOTATOR)
        return self._written_layers[name]
