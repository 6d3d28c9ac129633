// Formats the tag under a span. A label is abbreviated to fit, but only while it stays distinct from the others.

import { getAssertionName, replaceUnderscores, truncateText } from "../../../lib/index.js";
import { DIFFERENCE_KINDS } from "../differences.js";

const [MAX_VALUE_LENGTH, MAX_CONCEPT_LENGTH] = [24, 36];
const SHORT_ASSERTIONS = {
  absent: "abs",
  possible: "poss",
  conditional: "cond",
  hypothetical: "hyp",
  associated_with_someone_else: "other",
};

/** Shorten each word of `label` to about `letterCount` letters, or to initials if `letterCount` is 1. */
function abbreviateLabel(label, letterCount) {
  const words = replaceUnderscores(label).split(" ");
  if (letterCount === 1) return words.length > 1 ? words.map(([first = ""]) => first.toUpperCase()).join("") : label;
  const prefixLength = words.length === 1 ? letterCount + 1 : letterCount;
  return words.map((word) => (word.length > prefixLength + 1 ? word.slice(0, prefixLength) : word)).join(" ");
}

/** Return a function that lists the variants of a mark's tag text, longest first, for the labels of `schema`. */
export function createTagFormatter(schema) {
  const labels = schema.spans.map(({ name }) => name);
  const variantCache = new Map();
  function listAbbreviations(label) {
    const isDistinct = (letterCount) =>
      labels.every(
        (other) => other === label || abbreviateLabel(other, letterCount) !== abbreviateLabel(label, letterCount),
      );
    return [
      replaceUnderscores(label),
      ...[6, 4, 3, 1].filter(isDistinct).map((letterCount) => abbreviateLabel(label, letterCount)),
    ].sort((a, b) => b.length - a.length);
  }
  function buildVariants({ label, assertion, values, concept, kind, hasRemarks }) {
    const sign = kind ? `${DIFFERENCE_KINDS[kind].sign} ` : "";
    const conceptName = concept && truncateText(concept, MAX_CONCEPT_LENGTH);
    if (kind === "assertion") return [sign + getAssertionName(assertion)];
    if (kind === "attribute") return [sign + truncateText(values[0], 2 * MAX_VALUE_LENGTH)];
    if (kind === "link") return [sign + (conceptName ?? "no code")];
    let shortAssertion = SHORT_ASSERTIONS[assertion] ?? assertion;
    if (assertion === "present") shortAssertion = null;
    else if (assertion === null) shortAssertion = "?";
    const valueNames = values.map((value) => truncateText(replaceUnderscores(value), MAX_VALUE_LENGTH));
    const joinParts = (name, assertionName) => [sign + name, assertionName, ...valueNames].filter(Boolean).join(" · ");
    const fullText = joinParts(replaceUnderscores(label), shortAssertion && getAssertionName(assertion));
    const variants = [
      ...(conceptName ? [`${fullText} # ${conceptName}`] : []),
      fullText,
      ...listAbbreviations(label)
        .slice(0, kind ? 2 : undefined)
        .map((name) => joinParts(name, shortAssertion)),
    ];
    return variants.map((text) => (hasRemarks ? `${text} ✎` : text));
  }
  return (mark) => {
    const { label, assertion, values, concept, kind, hasRemarks } = mark;
    const key = [label, String(assertion), concept, kind, hasRemarks, ...values].join("\n");
    if (!variantCache.has(key)) variantCache.set(key, buildVariants(mark));
    return variantCache.get(key);
  };
}
