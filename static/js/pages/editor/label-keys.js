// Assigns labels to the keys 1 to 9. The first assignment is stored, so that it is stable between notes.

import { readStorage, writeStorage } from "./storage.js";

const KEY_COUNT = 9;

/** Return the labels of `schema` with their `spans`, most frequent first and then in schema order. */
export function sortLabelsByFrequency(schema, spans) {
  const spansByLabel = Map.groupBy(spans, ({ label }) => label);
  return schema.spans
    .map(({ name }) => ({ name, spans: spansByLabel.get(name) ?? [] }))
    .sort((a, b) => b.spans.length - a.spans.length);
}

/**
 * Return the label of each key: the stored assignment, or else the order of `schema` if it has at most nine labels, or
 * else the most frequent labels in `spans`.
 */
export function loadLabelKeys(schema, spans) {
  const names = schema.spans.map(({ name }) => name);
  const storedKeys = readStorage("label keys");
  if (storedKeys) return storedKeys.map((name) => (names.includes(name) ? name : null));
  if (names.length <= KEY_COUNT) return names;
  const frequentLabels = sortLabelsByFrequency(schema, spans)
    .slice(0, KEY_COUNT)
    .map(({ name }) => name);
  if (spans.length) writeStorage("label keys", frequentLabels);
  return frequentLabels;
}

/** Assign `label` to the key at `index`, or to no key if `index` is -1. */
export function assignLabelKey(editor, label, index) {
  const keys = Array.from({ length: KEY_COUNT }, (_, keyIndex) => {
    if (keyIndex === index) return label;
    const currentLabel = editor.labelKeys[keyIndex] ?? null;
    return currentLabel === label ? null : currentLabel;
  });
  writeStorage("label keys", keys);
  editor.update({ labelKeys: keys });
}
