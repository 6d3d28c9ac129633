// Names the annotation tasks, and finds those that a schema has.

import { listClosedAttributes, NO_TERMINOLOGY } from "./attributes.js";

export const TASKS = {
  concepts: "Spans",
  assertions: "Assertions",
  attributes: "Attributes",
  links: "Codes",
  relations: "Relations",
  labels: "Document labels",
};

/** Return the tasks that apply to a schema with these `spans`, `relations` and `labels`. */
export function listSchemaTasks({ spans, relations, labels }) {
  const hasTask = {
    concepts: spans.length,
    assertions: spans.some((spanType) => spanType.takes_assertion),
    attributes: spans.some((spanType) => listClosedAttributes(spanType).length),
    links: spans.some(({ terminology }) => terminology !== NO_TERMINOLOGY),
    relations: relations.length,
    labels: labels.length,
  };
  return Object.keys(TASKS).filter((task) => hasTask[task]);
}
