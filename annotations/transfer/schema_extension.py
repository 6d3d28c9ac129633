"""Extends a project's schema from an import. By default, a model's or an outside system's layer adds nothing."""

from annotations.corpus.models import GOLD, Layer, Membership, Project
from nlp_engine.editing.label_mapping import KINDS
from nlp_engine.formats import Corpus
from nlp_engine.formats.mapping import merge_schemas
from nlp_engine.schema import Schema

UNKNOWN_LABELS_REMARK = "Labels kept in their layer but not added to the schema"


def build_extended_schema(project: Project, schema: Schema, corpus: Corpus) -> Schema:
    """Return `schema` plus the entries that `corpus` uses in gold and in annotators' layers.

    Other layers count only if the options ask for it, or if the project would otherwise have no schema.
    """
    if not corpus.context.options.extend_schema:
        human_schema = merge_schemas(schema, corpus.get_schema(_get_human_layer_names(project)))
        if human_schema.spans or human_schema.relations or human_schema.labels:
            return human_schema
    return merge_schemas(schema, corpus.schema)


def report_unknown_labels(schema: Schema, corpus: Corpus) -> None:
    """Add a remark to the report of `corpus` for each name and value that it uses and `schema` lacks."""
    for kind in KINDS:
        known_names = {entry.name for entry in getattr(schema, kind)}
        for entry in getattr(corpus.schema, kind):
            if entry.name not in known_names:
                corpus.report.add_remark(UNKNOWN_LABELS_REMARK, entry.name)
    known_values = {label.name: label.values for label in schema.labels}
    for label in corpus.schema.labels:
        for value in label.values:
            if value not in known_values.get(label.name, label.values):
                corpus.report.add_remark(UNKNOWN_LABELS_REMARK, f"{label.name} = {value}")


def _get_human_layer_names(project: Project) -> set[str]:
    annotator_layers = Layer.objects.filter(project=project, published=True, kind=Layer.Kind.ANNOTATOR)
    member_names = Membership.objects.filter(project=project).values_list("user__username", flat=True)
    return {GOLD, *annotator_layers.values_list("name", flat=True), *member_names}
