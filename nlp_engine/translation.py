"""Translates between the current label names and those that a model was trained with."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from nlp_engine.document import Document, FrozenStruct, Task
from nlp_engine.editing.label_mapping import LabelMapping
from nlp_engine.schema import Schema
from nlp_engine.tasks import TASK_SPECS

_UNKNOWN_LABEL = ""


class Translation(FrozenStruct, frozen=True):
    """`inputs` maps current span labels to the model's own, and `outputs` maps the model's names to current ones."""

    inputs: dict[str, str] = {}
    outputs: LabelMapping = LabelMapping()

    def compose(self, task: Task, schema: Schema, mapping: LabelMapping) -> Translation:
        """Return the translation for a model of `task` after `mapping` is applied to `schema`."""
        relevant_labels = TASK_SPECS[task].get_input_labels(schema)
        inputs = self.inputs | dict.fromkeys(mapping.spans, _UNKNOWN_LABEL)
        # Of merged labels, the last one wins: one that the task uses, and then the target of the merge.
        for label in sorted(schema.span_labels, key=lambda name: (name in relevant_labels, name not in mapping.spans)):
            if (new_label := mapping.map_name("spans", label)) is not None:
                inputs[new_label] = self.inputs.get(label, label)
        return Translation(inputs, self.outputs.compose(mapping))

    def predict(
        self, task: Task, predict: Callable[[Sequence[Document]], list[Document]], documents: Sequence[Document]
    ) -> list[Document]:
        """Call `predict`, the model of `task`, on `documents`. Both they and the results have the current names."""
        spec = TASK_SPECS[task]
        kind = spec.label_kind
        mapping = LabelMapping(**{kind: self.outputs.get_names(kind)}) if kind else LabelMapping()
        if not spec.inputs:
            return list(map(mapping.map_document, predict(documents)))
        inputs = [
            _set_span_labels(document, [self.inputs.get(span.label, span.label) for span in document.spans])
            for document in documents
        ]
        results = []
        for document, result in zip(documents, predict(inputs), strict=True):
            label_by_id = {span.id: span.label for span in document.spans}
            relabelled = _set_span_labels(result, [label_by_id[span.id] for span in result.spans])
            results.append(mapping.map_document(relabelled))
        return results


def _set_span_labels(document: Document, labels: Sequence[str]) -> Document:
    """Return `document` with `labels` on its spans, in order."""
    spans = (replace(span, label=label) for span, label in zip(document.spans, labels, strict=True))
    return replace(document, spans=tuple(spans))
