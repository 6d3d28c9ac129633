// Resolves the displayed attributes of a span, the assertion included, and assigns keys to their values. Completing a
// task stores its defaults on each span that has no value.

import {
  ASSERTION_TYPE,
  ASSERTIONS,
  formatAttributeValue,
  getAttributeTask,
  getSpanType,
  listClosedAttributes,
} from "../../lib/index.js";

/** The letters that may set a value with Shift. The others are shortcuts of the editor. */
export const VALUE_KEYS = [..."BCEFGHIJKLMNOPQSTVWXYZ"];

export const getOwnValue = (object, name) => (object && Object.hasOwn(object, name) ? object[name] : null);

/** Return the value of the attribute `name` of `span`, or null. A flag that is false has no value. */
export const getAttributeValue = (span, name) => getOwnValue(span.attributes, name) || null;

/** Return the closed attribute types of `span` in `schema`, with the assertion first if it takes one. */
export function listAttributeTypes(schema, span) {
  const spanType = getSpanType(schema, span.label);
  const takesAssertion = spanType?.takes_assertion || span.attributes?.assertion;
  return [...(takesAssertion ? [ASSERTION_TYPE] : []), ...listClosedAttributes(spanType)];
}

/** Return whether `schema` allows `value` for the attribute `name` of the span `label`. Free text allows any. */
export function allowsValue(schema, label, name, value) {
  const type = listClosedAttributes(getSpanType(schema, label)).find((attribute) => attribute.name === name);
  return !type || value === null || type.values.includes(value);
}

/** Return `[name, value]` for each attribute of `span` that is not the assertion and has no closed values in `schema`. */
export function listFreeTextAttributes(schema, span) {
  const closedNames = listAttributeTypes(schema, span).map(({ name }) => name);
  return Object.entries(span.attributes ?? {}).filter(([name]) => !closedNames.includes(name));
}

/** Return `[name, value]` for each closed attribute of `span` that is not the assertion and differs from its default. */
export function listNonDefaultAttributes(schema, span) {
  return listClosedAttributes(getSpanType(schema, span.label)).flatMap((type) => {
    const value = getAttributeValue(span, type.name);
    return value === null || value === type.default ? [] : [[type.name, value]];
  });
}

/** Return whether an unset attribute of `type` is unknown in `layer`. Until its task is done, it means the default. */
export const isUnsetValueUnknown = (layer, type) =>
  Boolean(type.default) && layer.done.includes(getAttributeTask(type.name));

/** Return a function that gives a span the attributes that it will have once `unsentEdits` are saved. */
export function createUnsentAttributeApplier(unsentEdits) {
  const editsById = Map.groupBy(
    unsentEdits.filter(({ op }) => op === "set_attribute"),
    ({ id }) => id,
  );
  return (span) => {
    if (!editsById.has(span.id)) return span;
    const unsentValues = Object.fromEntries(editsById.get(span.id).map(({ name, value }) => [name, value]));
    return { ...span, attributes: { ...span.attributes, ...unsentValues } };
  };
}

/**
 * Return `{type, value, title, key}` for each value of the attribute `types`. An assertion has its fixed key. Any other
 * value takes its initial if that is free, and otherwise a later letter; defaults choose last. `key` may be undefined.
 */
export function listValueChoices(types) {
  const choices = types.flatMap((type) =>
    type.values.filter(Boolean).map((value) => ({
      type,
      value,
      title: formatAttributeValue(type.name, value),
      key: type === ASSERTION_TYPE ? ASSERTIONS.find((assertion) => assertion.value === value).key : undefined,
    })),
  );
  const freeKeys = new Set(VALUE_KEYS).difference(new Set(choices.map(({ key }) => key)));
  const isDefault = ({ type, value }) => Number(value === type.default);
  const choicesByPriority = choices.toSorted((a, b) => isDefault(a) - isDefault(b));
  for (const letterCount of [1, Infinity]) {
    for (const choice of choicesByPriority.filter(({ key }) => !key)) {
      choice.key = [...choice.title.toUpperCase()].slice(0, letterCount).find((letter) => freeKeys.has(letter));
      freeKeys.delete(choice.key);
    }
  }
  return choices;
}
