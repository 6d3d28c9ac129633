"""Previews an upload without storing anything."""

from collections import Counter
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from annotations.corpus import audit
from annotations.corpus.access import Access
from annotations.transfer.importing import read_corpus
from annotations.transfer.models import Import
from annotations.transfer.reconciliation import CONFLICTS, Reconciler, iter_chunks
from annotations.transfer.schema_extension import build_extended_schema, report_unknown_labels
from nlp_engine.document import Span
from nlp_engine.formats import Columns, Corpus, LayerOfNote, Options, Report
from nlp_engine.formats.mapping import has_label_mapping, map_labels
from nlp_engine.schema import Schema

_MAX_RECORDS = 1000
_MAX_SAMPLES, _MAX_SAMPLE_CHARACTERS, _MAX_LABELS = 3, 900, 300


class Sample(Struct):
    name: str
    text: str
    is_cut: bool
    layer: str
    spans: list[Span]
    labels: dict[str, str]
    meta: dict[str, Any]


class Preview(Struct):
    """Labels and layers have the file's own names, whatever they are mapped to."""

    format: str
    is_partial: bool
    report: dict[str, Any]
    known_notes: int
    samples: list[Sample]
    schema: Schema  # the project's, as it would become
    span_labels: dict[str, int]
    relation_labels: dict[str, int]
    document_labels: dict[str, int]
    layers: dict[str, int]
    header: list[str]
    columns: Columns | None


def build_preview(access: Access, record: Import, format_name: str, options: Options) -> Preview:
    """Read the first records of the upload `record`, and return their labels, problems and a few samples."""
    unmapped_options = replace(options, span_labels={}, relation_labels={}, document_labels={}, layers={})
    corpus = read_corpus(access, record.directory, format_name, unmapped_options, limit=_MAX_RECORDS)
    spans, relations, labels, layers = (Counter[str]() for _ in range(4))
    names, annotated_samples, blank_samples = set(), list[Sample](), list[Sample]()
    for item in corpus:
        document = item.document
        names.add(document.name)
        spans.update(span.label for span in document.spans)
        relations.update(relation.label for relation in document.relations)
        labels.update(document.labels.keys())
        layers.update([item.layer] * (not document.is_blank))
        if len(samples := annotated_samples if document.spans or document.labels else blank_samples) < _MAX_SAMPLES:
            samples.append(_build_sample(item))
    shown_samples = (annotated_samples + blank_samples)[:_MAX_SAMPLES]
    known_names = set(access.get_notes().filter(name__in=names).values_list("name", flat=True))
    audit.record_views(access, known_names.intersection(sample.name for sample in shown_samples), "import preview")
    schema = build_extended_schema(access.project, access.project.schema, corpus)
    report_unknown_labels(schema, corpus)
    _report_conflicts(access, corpus, options)
    return Preview(
        corpus.format,
        len(corpus) >= _MAX_RECORDS,
        corpus.report.to_json(),
        len(known_names),
        shown_samples,
        replace(schema, extra={}),
        *(dict(counts.most_common(_MAX_LABELS)) for counts in (spans, relations, labels, layers)),  # type: ignore[arg-type]
        header=corpus.context.header,
        columns=corpus.context.columns,
    )  # type: ignore[misc]


def _build_sample(item: LayerOfNote) -> Sample:
    document = item.document
    spans = [span for span in document.spans if span.start < _MAX_SAMPLE_CHARACTERS][:200]
    meta = {key: str(value)[:80] for key, value in list(document.meta.items())[:8]}
    is_cut = len(document.text) > _MAX_SAMPLE_CHARACTERS
    return Sample(
        document.name, document.text[:_MAX_SAMPLE_CHARACTERS], is_cut, item.layer, spans, document.labels, meta
    )


def _report_conflicts(access: Access, corpus: Corpus, options: Options) -> None:
    """Add to the report of `corpus` the conflicts that an import with the mappings in `options` would have."""
    scratch_report = Report()

    def apply_mappings(item: LayerOfNote) -> LayerOfNote:
        layer = options.layers.get(item.layer, item.layer)
        document = map_labels(item.document, options, scratch_report) if has_label_mapping(options) else item.document
        return replace(item, layer=layer, document=document if layer else document.strip_annotations())

    for chunk in iter_chunks(map(apply_mappings, corpus)):
        reconciler = Reconciler(access.project, chunk, scratch_report)
        for item in chunk:
            reconciler.reconcile(item)
    if conflicts := scratch_report.losses.get(CONFLICTS):
        for location in conflicts.places:
            corpus.report.add_loss(CONFLICTS, location)
