// Builds the marks and arcs to draw: the edited layer, the differences of other layers, and unsent edits.

import { ASSERTION_TYPE, formatAttribute, formatAttributeValue, getSpanRanges } from "../../../lib/index.js";
import {
  createUnsentAttributeApplier,
  getAttributeValue,
  isUnsetValueUnknown,
  listAttributeTypes,
  listNonDefaultAttributes,
} from "../attributes.js";

const DRAWN_KINDS = ["extra", "boundary", "label", "assertion", "attribute", "link"];

function buildMark({ schema, text }, span, overrides) {
  const concept = span.links?.[0]?.name || span.links?.[0]?.id;
  const isConceptInText = concept?.toLowerCase() === text.slice(span.start, span.end).toLowerCase();
  return {
    start: span.start,
    end: span.end,
    ranges: getSpanRanges(span),
    label: span.label,
    assertion: span.attributes?.assertion ?? undefined,
    values: listNonDefaultAttributes(schema, span).map(([name, value]) => formatAttributeValue(name, value)),
    concept: isConceptInText && overrides.kind !== "link" ? undefined : concept,
    ...overrides,
  };
}

/** Build the mark of `span` in the edited layer, on which attributes that are unknown are marked so. */
function buildLayerMark(editor, span, overrides) {
  const { schema, layer } = editor;
  const mark = buildMark(editor, span, { id: span.id, inEditedLayer: true, ...overrides });
  for (const type of listAttributeTypes(schema, span)) {
    if (getAttributeValue(span, type.name) !== null || !isUnsetValueUnknown(layer, type)) continue;
    if (type === ASSERTION_TYPE) mark.assertion = null;
    else mark.values.push(`${type.name}?`);
  }
  return mark;
}

/**
 * Return the marks of `layer`, `differences` and the unsent edits. A click on a mark selects its `target`. Its
 * `assertion` is null if that is unknown, `values` names its other attributes, and `concept` its first link,
 * unless that repeats the span's text.
 */
export function buildMarks(editor) {
  const { layer, differences, unsentEdits, unsentSpans } = editor;
  const applyUnsentAttributes = createUnsentAttributeApplier(unsentEdits);
  const missed = new Map(differences.filter(({ kind }) => kind === "missed").map((item) => [item.reference.id, item]));
  const layerMarks = layer.spans.map(applyUnsentAttributes).map((span) => {
    const difference = missed.get(span.id);
    return buildLayerMark(editor, span, {
      kind: difference?.kind,
      hasRemarks: Boolean(span.remarks),
      target: difference?.target ?? { span: span.id },
    });
  });
  const differenceMarks = differences
    .filter(({ kind }) => DRAWN_KINDS.includes(kind))
    .map(({ key, kind, name, candidate, target }) => {
      const mark = buildMark(editor, candidate, { id: key, kind, target });
      if (kind === "attribute") mark.values = [formatAttribute(name, getAttributeValue(candidate, name))];
      return mark;
    });
  const addedMarks = unsentSpans
    .map(applyUnsentAttributes)
    .map((span) =>
      buildMark(editor, span, { id: span.id, inEditedLayer: true, unsent: true, target: { span: span.id } }),
    );
  const resizedMarks = unsentEdits
    .filter(({ op }) => op === "resize_span")
    .map((edit, index) =>
      buildMark(
        editor,
        { label: layer.spans.find(({ id }) => id === edit.id)?.label ?? "", ...edit },
        { id: `unsent ${index}`, unsent: true },
      ),
    );
  return [...layerMarks, ...differenceMarks, ...addedMarks, ...resizedMarks];
}

export function buildArcs(layer, differences) {
  const spans = new Map(layer.spans.map((span) => [span.id, span]));
  const relationDifferences = differences.filter(({ kind }) => kind === "relation");
  const missed = new Map(
    relationDifferences.filter(({ candidate }) => !candidate).map((item) => [item.reference.id, item]),
  );
  const layerArcs = layer.relations.map(({ id, head, tail, label }) => {
    const difference = missed.get(id);
    return {
      id,
      inEditedLayer: true,
      head: spans.get(head),
      tail: spans.get(tail),
      label,
      kind: difference && "missed",
      target: difference?.target ?? { relation: id },
    };
  });
  const differenceArcs = relationDifferences
    .filter(({ candidate }) => candidate)
    .map(({ key, head, tail, reference, candidate, target }) => ({
      id: key,
      head,
      tail,
      label: candidate.label,
      kind: reference ? "label" : "extra",
      target,
    }));
  return [...layerArcs, ...differenceArcs];
}
