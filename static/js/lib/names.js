// Display names of labels and assertions, and text truncation.

export const ASSERTIONS = [
  { value: "present", name: "present", key: "P" },
  { value: "absent", name: "absent", key: "N" },
  { value: "possible", name: "possible", key: "M" },
  { value: "conditional", name: "conditional", key: "C" },
  { value: "hypothetical", name: "hypothetical", key: "H" },
  { value: "associated_with_someone_else", name: "someone else", key: "F" },
];

/** Descriptions of the i2b2 2010 relation codes. */
export const RELATION_MEANINGS = new Map(
  Object.entries({
    TrIP: "improves",
    TrWP: "worsens, or fails to help",
    TrCP: "causes",
    TrAP: "is given for",
    TrNAP: "is withheld because of",
    TeRP: "reveals",
    TeCP: "is done to investigate",
    PIP: "indicates",
  }),
);

export const replaceUnderscores = (name) => name.replaceAll("_", " ");

/** Return the description of the relation type `label` if it is an i2b2 code, or else its name. */
export const formatRelationName = (label) => RELATION_MEANINGS.get(label) ?? replaceUnderscores(label);

/** Return the distinct values in the comma-separated `text`. */
export function splitValues(text) {
  const values = text.split(",").map((value) => value.trim());
  return [...new Set(values.filter(Boolean))];
}

export const getAssertionName = (value) =>
  ASSERTIONS.find((assertion) => assertion.value === value)?.name ?? String(value ?? "not set");

/** Collapse the whitespace in `text`, and truncate it with an ellipsis to `maxLength` code points. */
export function truncateText(text, maxLength = 40) {
  const characters = [...text.replace(/\s+/g, " ")];
  return characters.length > maxLength ? `${characters.slice(0, maxLength - 1).join("")}…` : characters.join("");
}
