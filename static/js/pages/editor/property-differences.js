// Compares the assertion, attributes and concept link of two spans that have the same label.

import { getAttributeTask, getLinkCode, getSpanType, NO_TERMINOLOGY, TASKS } from "../../lib/index.js";
import {
  allowsValue,
  getAttributeValue,
  isUnsetValueUnknown,
  listAttributeTypes,
  listFreeTextAttributes,
} from "./attributes.js";

export const buildAttributeEdit = ({ id }, name, value) => ({ op: "set_attribute", id, name, value });

/** Return whether `layer` has annotations for `task`. */
export function hasAnnotations(layer, task) {
  if (task === "links") return layer.spans.some(({ links }) => links?.length);
  if (task === "assertions" || task === "attributes")
    return layer.spans.some(({ attributes = {} }) => Object.keys(attributes).map(getAttributeTask).includes(task));
  return { concepts: layer.spans, relations: layer.relations, labels: Object.keys(layer.labels) }[task].length > 0;
}

/** Return whether `layer` has completed `task` or has annotations for it. */
export const hasAnswers = (layer, task) => layer.done.includes(task) || hasAnnotations(layer, task);

/**
 * Return what `compareSpanProperties` needs to know about the edited `layer` and `otherLayer`. A model's answers are
 * compared only for the tasks that the user works on, and a missing value is an answer only in `answeredTasks`.
 */
export function buildLayerComparison(schema, layer, otherLayer) {
  const isAnnotator = otherLayer.kind === "annotator";
  const selectTasks = (predicate) => new Set(Object.keys(TASKS).filter(predicate));
  return {
    schema,
    layer,
    isAnnotator,
    comparedTasks: selectTasks((task) => isAnnotator || layer.active_tasks.includes(task) || hasAnswers(layer, task)),
    answeredTasks: selectTasks((task) => (isAnnotator ? hasAnswers(otherLayer, task) : otherLayer.done.includes(task))),
  };
}

/**
 * Yield `{kind, name, answer, edit, isForbidden}` for each property in which the span `candidate` differs from
 * `reference`. `answer` is part of a difference's key, which the browser stores.
 */
export function* compareSpanProperties(comparison, reference, candidate) {
  const { schema } = comparison;
  for (const name of findDifferingAttributes(comparison, reference, candidate)) {
    const value = getAttributeValue(candidate, name);
    const isAssertion = getAttributeTask(name) === "assertions";
    yield {
      kind: isAssertion ? "assertion" : "attribute",
      name,
      answer: isAssertion ? value : `${name}=${value}`,
      edit: buildAttributeEdit(reference, name, value),
      isForbidden: !allowsValue(schema, candidate.label, name, value),
    };
  }
  if (hasDifferentLink(comparison, reference, candidate)) {
    const { links = [] } = candidate;
    const answer = links.length ? `${links[0].source} ${links[0].id}` : "";
    yield { kind: "link", name: "links", answer, edit: { op: "set_links", id: reference.id, links } };
  }
}

/** Return the names of the attributes for which `candidate` has an answer that differs from that of `reference`. */
function findDifferingAttributes({ schema, layer, isAnnotator, comparedTasks, answeredTasks }, reference, candidate) {
  const getValues = (name) => [reference, candidate].map((span) => getAttributeValue(span, name));
  const closedTypes = listAttributeTypes(schema, candidate).filter((type) => {
    const task = getAttributeTask(type.name);
    const [referenceValue, value] = getValues(type.name);
    const isAnswer = value !== null || (!type.default && answeredTasks.has(task));
    const unsetValue = isUnsetValueUnknown(layer, type) ? null : type.default || null;
    return comparedTasks.has(task) && isAnswer && value !== (referenceValue ?? unsetValue);
  });
  const freeText = listFreeTextAttributes(schema, {
    ...candidate,
    attributes: { ...reference.attributes, ...candidate.attributes },
  }).filter(([name]) => {
    const [referenceValue, value] = getValues(name);
    return referenceValue !== value && (isAnnotator || (referenceValue !== null && value !== null));
  });
  return [...closedTypes.map(({ name }) => name), ...freeText.map(([name]) => name)];
}

function hasDifferentLink({ schema, isAnnotator, comparedTasks, answeredTasks }, reference, candidate) {
  const code = getLinkCode(candidate);
  if (code === getLinkCode(reference)) return false;
  const terminology = getSpanType(schema, candidate.label)?.terminology;
  const isLinkedLabel = terminology !== NO_TERMINOLOGY;
  if (code === null) return answeredTasks.has("links") && (isAnnotator || isLinkedLabel);
  return comparedTasks.has("links") || (Boolean(terminology) && isLinkedLabel);
}
