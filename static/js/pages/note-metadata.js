// The note list's metadata filters and sortable column headings.

import { parseConditions } from "../labels/query.js";
import { FormDialog, html, page, useState } from "../lib/index.js";

export function MetadataFilters({ query, updateQuery }) {
  const [isAdding, setIsAdding] = useState(false);
  const conditions = Object.entries(parseConditions(query.meta));
  const setConditions = (entries) =>
    updateQuery({ meta: entries.length ? JSON.stringify(Object.fromEntries(entries)) : "" });
  const renderFilter = (title, onRemove) =>
    html`<button class="small" aria-label="Remove the filter ${title}" onClick=${onRemove}>${title} ✕</button>`;
  return html`
    <button class="small" onClick=${() => setIsAdding(true)}>Filter by metadata</button>
    ${query.patient_of && renderFilter("One patient", () => updateQuery({ patient_of: "" }))}
    ${conditions.map(([field, condition], index) =>
      renderFilter(`${field}: ${condition || "empty"}`, () => setConditions(conditions.toSpliced(index, 1))),
    )}
    ${
      isAdding &&
      html`<${FormDialog} title="Filter by metadata" action="Filter" onClose=${() => setIsAdding(false)}
      onSubmit=${({ field, condition }) => setConditions([...conditions, [field, condition.trim()]])}>
      <label class="field"><span>Field</span><select name="field">${page.metadata.names.map((name) => html`<option value=${name}>${name}</option>`)}</select></label>
      <label class="field"><span>Condition</span><input name="condition" maxlength="500" autocomplete="off" />
        <small>${"A value (ICU), a prefix (card*), a comparison (>= 65), a range (2020-01 .. 2020-06), or several joined by OR. Leave it empty for the notes that lack the field."}</small>
      </label>
    <//>`
    }`;
}

/** Render the heading of the column `field`. A click sorts by it, and a second one reverses the order. */
export function MetadataHeading({ field, sort, onSort }) {
  const direction = { [`meta:${field}`]: "ascending", [`-meta:${field}`]: "descending" }[sort];
  return html`<th aria-sort=${direction} class="nowrap">
    <button class="link" onClick=${() => onSort(`${direction === "ascending" ? "-" : ""}meta:${field}`)}>${field}</button>
    ${direction && html`<span aria-hidden="true">${direction === "ascending" ? " ↑" : " ↓"}</span>`}
  </th>`;
}
