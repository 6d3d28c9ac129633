// Display names of the lexicon's entry kinds and classes.

import { formatCount } from "../lib/index.js";

export const ENTRY_KINDS = {
  misspelling: { name: "Misspelling", value: "Correction" },
  abbreviation: { name: "Abbreviation", value: "Expansion" },
  word: { name: "Word", value: "Dictionary form" },
  gazetteer: { name: "Word list item", value: "Word list, such as drug" },
  nonword: { name: "Number or ID", value: "Type" },
  code: { name: "Code", value: "Terminology and code, as in ICD-10-CM: I10" },
};
export const NONWORD_CLASSES = ["dose", "measurement", "range", "date", "time", "identifier", "other"];
export const PARTS_OF_SPEECH = ["noun", "verb", "adjective", "adverb", "other"];
export const CASE_RULES = {
  auto: "Automatic",
  exact: "Only as written",
  any: "Any case",
};

/** Describe the `status` and `value` of a word from lexical verification. */
export function describeReading(status, value) {
  return {
    abbreviation: `Short for ${value}`,
    misspelling: `Corrected to ${value}`,
    nonword: `Number or ID: ${value}`,
    name: "A name",
    term: "A known term",
    word: "A known word",
    punctuation: "Punctuation",
    unknown: "Unknown word",
  }[status];
}

/** Return `hints` as text, without the marks for position (`<`, `>`) and section (`@`). */
export function formatHints(hints) {
  const words = hints.map((hint) => hint.replace(/^[<>@](?=.)/, "").replace(/^#$/, "a number"));
  return [...new Set(words)].join(", ");
}

/** Describe the non-default fields of an entry, such as `weight`, `hints` and `source`. */
export function describeEntry({ kind, pos, case: rule, plural: takesPlural, weight, hints, source, contexts = [] }) {
  if (kind !== "abbreviation") return [pos, source && `from ${source}`].filter(Boolean).join(" · ");
  return [
    weight === 0 ? "turned off" : weight !== 1 && `weight ${Number(weight.toPrecision(3))}`,
    rule !== "auto" && CASE_RULES[rule].toLowerCase(),
    !takesPlural && "no plural",
    hints.length > 0 && `near ${formatHints(hints)}`,
    contexts.length > 0 && formatCount(contexts.length, "confirmed context"),
    source && `from ${source}`,
  ]
    .filter(Boolean)
    .join(" · ");
}
