// Shows a model's origin, settings and training messages.

import { formatPercent, html, replaceUnderscores } from "../lib/index.js";
import { formatFeatureSet, formatMethod, formatRunName } from "./names.js";

export function describeOrigin({ origin, promoted_run: promotedRun, user, encoder }) {
  const run = promotedRun && `run “${formatRunName(promotedRun.run)}” of experiment ${promotedRun.experiment}`;
  const author = user ? ` by ${user}` : "";
  if (origin === "experiment") return `Chosen${author} from ${run}`;
  if (origin === "training") return `Trained${author}${run && !encoder ? ` with the settings of ${run}` : ""}`;
  return `Trained, or chosen from an experiment${author}`;
}

/** Describe a model's encoder, and its weight in the average with the standard model. */
export function describeEncoder({ name, weight, validation_notes: validationNoteCount }) {
  const combination =
    { 0: "left out in favour of the standard model", 1: "alone" }[weight] ??
    `${formatPercent(weight, 0)} of the average with the standard model`;
  return `${name.split("/").findLast(Boolean)}: ${combination}${validationNoteCount ? ", chosen by validation" : ""}`;
}

function formatValue(value) {
  if (value === null) return "automatic";
  if (Array.isArray(value)) return value.join(", ");
  if (typeof value !== "object") return String(value);
  return Object.entries(value)
    .map(([name, item]) => `${replaceUnderscores(name)} ${item}`)
    .join(", ");
}

/** Return the title and the text of the setting `name`. */
function formatSetting([name, value]) {
  if (name === "features") return ["clues", value.map(formatFeatureSet).join(", ")];
  return [replaceUnderscores(name), name === "method" ? formatMethod(value) : formatValue(value)];
}

export function ModelDetails({ model }) {
  const rows = [...Object.entries(model.settings).map(formatSetting), ["lexicon version", model.lexicon]];
  if (model.encoder) rows.push(["trained on", model.encoder.device === "cpu" ? "a CPU" : "a GPU"]);
  return html`<details class="small muted"><summary>About this model</summary>
    ${model.messages.map((message) => html`<p>${message}</p>`)}
    ${rows.map(([title, text]) => html`<div><strong>${title}:</strong> ${text}</div>`)}
  </details>`;
}
