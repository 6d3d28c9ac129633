import { getSpanType } from "./attributes.js";
import { page } from "./page.js";
import { html } from "./preact.js";

const UNKNOWN_LABEL_COLOUR = "#7b8794";
const DEFAULT_LABEL_COLOUR = "#d1495b"; // the API omits default values

/** Return the colour of the span `label` in `schema`, or grey if the label is unknown. */
export function getLabelColour(label, schema = page.schema) {
  const spanType = getSpanType(schema, label);
  return spanType ? (spanType.colour ?? DEFAULT_LABEL_COLOUR) : UNKNOWN_LABEL_COLOUR;
}

export function LabelChip({ label, colour = getLabelColour(label) }) {
  return html`<span class="chip" style=${{ "--c": colour }}>${label}</span>`;
}
