// Computes the differences between the edited layer (the reference) and other layers (the candidates), each with the
// edits that accept it.

import { ASSERTION_TYPE, getLinkCode, getSpanRanges, getSpanType } from "../../lib/index.js";
import {
  allowsValue,
  getAttributeValue,
  getOwnValue,
  listAttributeTypes,
  listNonDefaultAttributes,
} from "./attributes.js";
import { buildAttributeEdit, buildLayerComparison, compareSpanProperties, hasAnswers } from "./property-differences.js";
import { computeOverlap, createOverlapFinder } from "./spans.js";

export const DIFFERENCE_KINDS = {
  missed: { sign: "−", name: "Not suggested", task: "concepts" },
  extra: { sign: "+", name: "Suggested", task: "concepts" },
  boundary: { sign: "↔", name: "Length", task: "concepts" },
  label: { sign: "≠", name: "Label", task: "concepts" },
  assertion: { sign: "=", name: "Assertion", task: "assertions" },
  attribute: { sign: "=", name: "Attribute", task: "attributes" },
  link: { sign: "#", name: "Code", task: "links" },
  relation: { sign: "→", name: "Relation", task: "relations" },
  value: { sign: "≠", name: "Document label", task: "labels" },
};

/** The kinds of difference in one property of a span that both layers have. */
export const PROPERTY_KINDS = ["assertion", "attribute", "link"];

const AFTER_TEXT = 2 ** 32; // document labels sort after every offset

const getRangeKey = (span) => getSpanRanges(span).join(";");
const getShapeKey = (span) => (span ? `${getRangeKey(span)} ${span.label}` : "");
const getSpanKey = (kind, reference, answer) => `${kind}|${getShapeKey(reference)}|${answer}`;

/** Build the edit that adds a copy of `span`, without the attribute values that `schema` does not allow. */
function buildAddEdit(schema, span) {
  const { start, end, label, fragments, links } = span;
  const attributes = Object.entries(span.attributes ?? {}).filter(([name, value]) =>
    allowsValue(schema, label, name, value),
  );
  return { op: "add_span", start, end, label, fragments, attributes: Object.fromEntries(attributes), links };
}

export const getValueKey = (name, reference, candidate) => `value|${name}|${reference}|${candidate}`;

/** Return a predicted span's `score`, together with the `evidence` for the span itself and for its assertion. */
export const getSpanEvidence = ({ score, evidence }) => ({
  ...evidence?.assertion,
  score: score ?? evidence?.assertion?.score,
  spanReason: evidence?.span?.reason,
});

export const isSameSpan = (a, b) => a.start === b.start && getShapeKey(a) === getShapeKey(b);

/** Return whether `schema` allows the relation type `label` between the span labels `head` and `tail`. */
export function allowsRelation(schema, label, head, tail) {
  const type = schema.relations.find(({ name }) => name === label);
  const hasPair = (from, to) => type.pairs.some(([first, second]) => first === from && second === to);
  return Boolean(type && (!type.pairs || hasPair(head, tail) || (type.symmetric && hasPair(tail, head))));
}

/**
 * Return the differences between `layer` and `otherLayers`, in text order. Equal differences are merged, with the names
 * of their layers in `layers`. Differences with the same `subject` concern the same annotation. `isForbidden` means
 * that `schema` does not allow the candidate.
 */
export function computeDifferences(layer, otherLayers, schema) {
  const merged = new Map();
  for (const [name, otherLayer] of Object.entries(otherLayers)) {
    const partners = pairSpans(layer.spans, otherLayer.spans);
    const layerDifferences = [
      ...(hasAnswers(otherLayer, "concepts") ? compareSpans(layer, otherLayer, partners, schema) : []),
      ...(hasAnswers(otherLayer, "relations") ? compareRelations(layer, otherLayer, partners, schema) : []),
      ...compareDocumentLabels(layer, otherLayer, schema),
    ];
    for (const difference of layerDifferences) {
      let { key } = difference;
      if (merged.has(key) && merged.get(key).properties !== difference.properties) key += `|${difference.properties}`;
      if (!merged.has(key))
        merged.set(key, { ...difference, key, target: { ...difference.target, difference: key }, layers: [] });
      const { layers } = merged.get(key);
      if (!layers.includes(name)) layers.push(name);
    }
  }
  return [...merged.values()].sort((a, b) => a.offset - b.offset || b.end - a.end);
}

/**
 * Map the ID of each `candidate` span to its `reference` span. Match equal spans first, then equal ranges, then the
 * largest overlap with the same label.
 */
function pairSpans(reference, candidate) {
  const partners = new Map();
  const unpaired = new Set(reference);
  for (const getKey of [getShapeKey, getRangeKey, (span) => span.label]) {
    const finders = new Map(
      [...Map.groupBy(unpaired, getKey)].map(([key, spans]) => [key, createOverlapFinder(spans)]),
    );
    for (const span of candidate.filter(({ id }) => !partners.has(id))) {
      const overlapping = (finders.get(getKey(span))?.(span) ?? []).filter((referenceSpan) =>
        unpaired.has(referenceSpan),
      );
      const [bestMatch] = overlapping.sort((a, b) => computeOverlap(b, span) - computeOverlap(a, span));
      if (bestMatch) partners.set(span.id, bestMatch);
      unpaired.delete(bestMatch);
    }
  }
  return partners;
}

/**
 * Build a difference of `kind` between the spans `reference` and `candidate`. `detail` is `{name, answer}` if only one
 * property differs.
 */
function buildSpanDifference(kind, reference, candidate, edits, detail = null) {
  const spans = [reference, candidate].filter(Boolean);
  const start = Math.min(...spans.map((span) => span.start));
  const end = Math.max(...spans.map((span) => span.end));
  return {
    key: getSpanKey(kind, reference, detail?.answer ?? getShapeKey(candidate)),
    subject: detail ? `${kind}|${reference.id}|${detail.name}` : reference && `span|${reference.id}`,
    kind,
    reference,
    candidate,
    start,
    end,
    offset: start,
    edits,
    name: detail?.name,
    evidence: detail ? getOwnValue(candidate.evidence, detail.name) : candidate && getSpanEvidence(candidate),
    target: reference ? { span: reference.id } : { start, end },
  };
}

/** Serialize the assertion, attributes and link that accepting the span `candidate` would copy with it. */
function serializeProperties(schema, candidate) {
  const assertion = candidate.attributes?.assertion ?? ASSERTION_TYPE.default;
  return [assertion, ...listNonDefaultAttributes(schema, candidate), getLinkCode(candidate)].filter(Boolean).join("|");
}

/** Return the edits that give `reference` the label of `candidate`, and its attributes, which depend on the label. */
function buildRelabelEdits(schema, reference, candidate) {
  const attributeEdits = listAttributeTypes(schema, candidate).flatMap(({ name, values }) => {
    const value = getAttributeValue(candidate, name);
    return values.includes(value) ? [buildAttributeEdit(reference, name, value)] : [];
  });
  return [{ op: "relabel_span", id: reference.id, label: candidate.label }, ...attributeEdits];
}

/** Yield the span differences between `layer` and `otherLayer`. `partners` is the result of `pairSpans`. */
function* compareSpans(layer, otherLayer, partners, schema) {
  const pairedShapes = new Set([...partners.values()].map(getShapeKey));
  const comparison = buildLayerComparison(schema, layer, otherLayer);
  const buildLabelDifference = (kind, reference, candidate, edits) => ({
    ...buildSpanDifference(kind, reference, candidate, edits),
    properties: serializeProperties(schema, candidate),
    isForbidden: !getSpanType(schema, candidate.label),
  });
  for (const reference of layer.spans) {
    if (!pairedShapes.has(getShapeKey(reference)))
      yield buildSpanDifference("missed", reference, null, [{ op: "remove_span", id: reference.id }]);
  }
  for (const candidate of otherLayer.spans) {
    const reference = partners.get(candidate.id);
    const { start, end, label, fragments = [] } = candidate;
    if (!reference) {
      if (!pairedShapes.has(getShapeKey(candidate)))
        yield buildLabelDifference("extra", null, candidate, [buildAddEdit(schema, candidate)]);
    } else if (reference.label !== label) {
      yield buildLabelDifference("label", reference, candidate, buildRelabelEdits(schema, reference, candidate));
    } else {
      if (getRangeKey(reference) !== getRangeKey(candidate))
        yield buildSpanDifference("boundary", reference, candidate, [
          { op: "resize_span", id: reference.id, start, end, fragments },
        ]);
      for (const { kind, edit, isForbidden, ...detail } of compareSpanProperties(comparison, reference, candidate))
        yield { ...buildSpanDifference(kind, reference, candidate, [edit], detail), isForbidden };
    }
  }
}

function buildRelationDifference(head, tail, reference, candidate, edits) {
  return {
    key: `relation|${getShapeKey(head)}|${getShapeKey(tail)}|${reference?.label ?? ""}|${candidate?.label ?? ""}`,
    subject: `relation|${[head, tail].map(getRangeKey).sort().join("|")}`,
    kind: "relation",
    head,
    tail,
    reference,
    candidate,
    edits,
    start: Math.min(head.start, tail.start),
    end: Math.max(head.end, tail.end),
    offset: Math.max(head.end, tail.end) - 0.5, // sorts after both of its spans
    evidence: candidate && { score: candidate.score, ...candidate.evidence },
    target: { relation: reference?.id },
  };
}

/**
 * Build the difference that accepts the relation `candidate`. Its edits add the missing `candidateEnds`, and relabel
 * existing spans if `schema` requires that. `spanKeys` holds the keys of those span differences.
 */
function proposeRelation(reference, candidate, candidateEnds, partners, schema) {
  const { label } = candidate;
  const [head, tail] = candidateEnds.map((span) => partners.get(span.id) ?? span);
  const fitsReference = allowsRelation(schema, label, head.label, tail.label);
  const fitsCandidate = allowsRelation(schema, label, candidateEnds[0].label, candidateEnds[1].label);
  const changedEnds = candidateEnds
    .map((span) => [partners.get(span.id), span])
    .filter(([partner, span]) => !partner || (!fitsReference && fitsCandidate && partner.label !== span.label));
  const spanEdits = changedEnds.flatMap(([partner, span]) =>
    partner ? buildRelabelEdits(schema, partner, span) : [buildAddEdit(schema, span)],
  );
  const spanKeys = changedEnds.map(([partner, span]) =>
    getSpanKey(partner ? "label" : "extra", partner, getShapeKey(span)),
  );
  const [from, to] = candidateEnds.map(({ id, start, end, label }) => partners.get(id)?.id ?? { start, end, label });
  const edit = reference
    ? { op: "relabel_relation", id: reference.id, label }
    : { op: "add_relation", head: from, tail: to, label };
  const isKnown = (entries, entryName) => entries.some(({ name }) => name === entryName);
  const isForbidden =
    !isKnown(schema.relations, label) ||
    (schema.declared && !fitsReference && !fitsCandidate) ||
    spanEdits.some((spanEdit) => "label" in spanEdit && !isKnown(schema.spans, spanEdit.label));
  return { ...buildRelationDifference(head, tail, reference, candidate, [...spanEdits, edit]), isForbidden, spanKeys };
}

/** Yield the relation differences between `layer` and `otherLayer`. `partners` is the result of `pairSpans`. */
function* compareRelations(layer, otherLayer, partners, schema) {
  const [referenceSpans, candidateSpans] = [layer, otherLayer].map(
    ({ spans }) => new Map(spans.map((span) => [span.id, span])),
  );
  const symmetricLabels = new Set(schema.relations.filter(({ symmetric }) => symmetric).map(({ name }) => name));
  const unmatched = new Set(layer.relations);
  const byEnds = Map.groupBy(layer.relations, ({ head, tail }) => `${head} ${tail}`);
  const findReferenceRelations = (head, tail) =>
    byEnds.get(`${partners.get(head)?.id} ${partners.get(tail)?.id}`) ?? [];

  const differing = otherLayer.relations.filter(({ head, tail, label }) => {
    const sameEnds = [
      ...findReferenceRelations(head, tail),
      ...(symmetricLabels.has(label) ? findReferenceRelations(tail, head) : []),
    ];
    const matches = sameEnds.filter((reference) => reference.label === label);
    matches.forEach((reference) => unmatched.delete(reference));
    return matches.length === 0;
  });
  for (const candidate of differing) {
    const reference = findReferenceRelations(candidate.head, candidate.tail).find((relation) =>
      unmatched.has(relation),
    );
    unmatched.delete(reference);
    yield proposeRelation(
      reference,
      candidate,
      [candidateSpans.get(candidate.head), candidateSpans.get(candidate.tail)],
      partners,
      schema,
    );
  }
  // If the other layer lacks one of a relation's spans, that span's difference covers the relation.
  const paired = new Set(partners.values());
  for (const reference of unmatched) {
    const [head, tail] = [referenceSpans.get(reference.head), referenceSpans.get(reference.tail)];
    if (paired.has(head) && paired.has(tail))
      yield buildRelationDifference(head, tail, reference, null, [{ op: "remove_relation", id: reference.id }]);
  }
}

/**
 * Yield the document label differences between `layer` and `otherLayer`. A value left unknown in completed labels
 * differs only from an annotator's value.
 */
function* compareDocumentLabels(layer, otherLayer, schema) {
  const includesUnset = otherLayer.kind === "annotator" || !layer.done.includes("labels");
  for (const [index, { name, values }] of schema.labels.entries()) {
    const [reference, candidate] = [layer, otherLayer].map(({ labels }) => getOwnValue(labels, name));
    if (candidate === null || candidate === reference || (reference === null && !includesUnset)) continue;
    yield {
      key: getValueKey(name, reference, candidate),
      subject: `value|${name}`,
      kind: "value",
      name,
      reference,
      candidate,
      offset: AFTER_TEXT + index,
      end: 0,
      edits: [{ op: "set_label", name, value: candidate, was: reference }],
      evidence: getOwnValue(otherLayer.evidence, name),
      isForbidden: !values.includes(candidate),
    };
  }
}
