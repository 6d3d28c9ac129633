// The choice of a schema template.

import { html } from "../lib/index.js";

// The title and the description of each template, by its name in the API.
export const TEMPLATES = {
  problems: [
    "Problems, tests and treatments",
    "Marks them in the text, with whether a problem is negated, past or a relative's.",
  ],
  medications: [
    "Medications",
    "Marks each drug with its dose, route, frequency and duration, and its status: taking, stopped, held or allergy.",
  ],
  smoking: ["Smoking", "Labels each note: current, former, never or not mentioned."],
  "lab-results": ["Lab results with values", "Marks each test, and links it to its value."],
  obesity: ["The 16 diseases", "Labels each note for obesity and 15 comorbidities, such as diabetes and asthma."],
};

/** Render a select of `choices`, which have the form of `TEMPLATES`, with the description of `value` and `hint`. */
export function TemplateField({ choices, value, hint, onChange }) {
  return html`<div class="field">
    <label for="template">Template</label>
    <select id="template" name="schema" aria-describedby="template-hint" value=${value} onChange=${({ target }) => onChange(target.value)}>
      ${Object.entries(choices).map(([name, [title]]) => html`<option value=${name}>${title}</option>`)}
    </select>
    <small id="template-hint">${choices[value][1]} ${hint}</small>
  </div>`;
}
