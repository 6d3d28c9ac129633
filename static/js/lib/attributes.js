// Looks up and formats the attributes and concept links of spans.

import { ASSERTIONS, getAssertionName } from "./names.js";

export const NO_TERMINOLOGY = "none"; // as a span label's terminology: its spans are not linked

/** The assertion, in the form of a schema's attribute type. */
export const ASSERTION_TYPE = { name: "assertion", values: ASSERTIONS.map(({ value }) => value), default: "present" };

export const getSpanType = (schema, label) => schema.spans?.find(({ name }) => name === label);

export const getAttributeTask = (name) => (name === ASSERTION_TYPE.name ? "assertions" : "attributes");

/** Return the attribute types of `spanType` that have closed values. The assertion is not among them. */
export const listClosedAttributes = (spanType) => (spanType?.attributes ?? []).filter(({ values }) => values?.length);

/** Return the display name of the `value` of the attribute `name`. A flag that is set reads as its name. */
export function formatAttributeValue(name, value) {
  if (name === ASSERTION_TYPE.name) return getAssertionName(value);
  return value === true ? name : value || "no value";
}

/** Format the attribute `name` with its `value`, as in "status: held". */
export const formatAttribute = (name, value) =>
  value === true ? name : `${name}: ${formatAttributeValue(name, value)}`;

/** Return the code of `link` without a prefix or letter case, by which links are compared. */
export const getLinkKey = (link) => link.id.split(":").at(-1).toLowerCase();

/** Return the `getLinkKey` of the first link of `span`, which is the best one, or null. */
export const getLinkCode = (span) => (span.links?.length ? getLinkKey(span.links[0]) : null);

/** Format `link` as in "Essential hypertension (I10)". An undefined `link` reads "no code". */
export function formatLink(link) {
  if (!link) return "no code";
  return link.name ? `${link.name} (${link.id})` : link.id;
}
