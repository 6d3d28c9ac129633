// The parts of a query that the cohort and the note list share.

import { html } from "../lib/index.js";

/** Parse `text`, a JSON object of conditions from the URL. Invalid text has no conditions. */
export function parseConditions(text) {
  try {
    return { ...JSON.parse(text) };
  } catch {
    return {};
  }
}

/** Render a choice of date order, once the server's `error` asks for one or `value` is set. */
export function DateOrderSelect({ value, error, onChange }) {
  if (!value && !error?.message.includes("`date_order`")) return null;
  return html`<select aria-label="Date order" value=${value} onChange=${({ target }) => onChange(target.value)}>
    <option value="">Choose the date order</option>
    <option value="dmy">Day first: 31/01/2020</option>
    <option value="mdy">Month first: 01/31/2020</option>
  </select>`;
}
