// Components that the document label pages share.

import { buildProjectUrl, Empty, formatPercent, html, Term } from "../lib/index.js";

/** @type {[RegExp, string][]} */
const TONES = [
  [/^(y|yes|true|1|present|pos(itive)?)$/i, "yes"],
  [/^(q|questionable|uncertain|possible|mixed)$/i, "doubt"],
  [/^(u|unmentioned|not[ _]mentioned)$/i, "quiet"],
];

const getValueTone = (value) => TONES.find(([pattern]) => pattern.test(value))?.[1] ?? "";

/** Render a document label's `value`. Null means no value, which is distinct from N and from a value named "unknown". */
export function LabelValue({ value, predicted = false, differing = false, layer = "predicted" }) {
  if (value == null)
    return html`<span class="value unknown" role="img" aria-label="no value" title="No value">·</span>`;
  const tooltip = [predicted && layer, differing && `gold and ${layer} differ`].filter(Boolean).join(", ");
  return html`<span class="value ${getValueTone(value)} ${predicted ? "predicted" : ""} ${differing ? "differing" : ""}" title=${tooltip || null}>
    ${value}${tooltip && html`<span class="visually-hidden"> (${tooltip})</span>`}
  </span>`;
}

const MEASURES = { sensitivity: "recall", specificity: "specificity", ppv: "precision", npv: "npv" }; // to term keys

/** Render `name`, with its definition if it is the judgment "textual" or "intuitive". */
export function JudgmentName({ name }) {
  return ["textual", "intuitive"].includes(name) ? html`<${Term} name=${name}>${name}<//>` : name;
}

/** Render a score table. Each of `rows` is `[name, scores, scores before a change]`. */
export function ScoreTable({ rows }) {
  return html`<table class="label-scores">
    <caption class="muted small">The small figures are <${Term} name="interval">95% confidence intervals<//>.</caption>
    <thead><tr>
      <th>Label</th><th class="num"><${Term} name="f1" /></th>
      ${Object.values(MEASURES).map((name) => html`<th class="num"><${Term} name=${name} /></th>`)}
    </tr></thead>
    <tbody>${rows.map(
      ([name, scores, before]) => html`<tr>
      <th scope="row">${name}</th>
      <td class="num nowrap">
        <${ScoreChange} from=${before?.f1} to=${scores.f1} /> <strong>${scores.support + scores.fp ? formatPercent(scores.f1) : "–"}</strong>
      </td>
      ${Object.keys(MEASURES).map((key) => html`<td class="num nowrap"><${Proportion} proportion=${scores[key]} /></td>`)}
    </tr>`,
    )}</tbody>
  </table>`;
}

function ScoreChange({ from = null, to }) {
  if (from === null || from === to) return null;
  return html`<span class="badge ${to > from ? "good" : "bad"}">${to > from ? "+" : "−"}${Math.abs(100 * (to - from)).toFixed(1)}</span>`;
}

function Proportion({ proportion }) {
  if (!proportion) return "–";
  return html`${formatPercent(proportion.value)} <small class="muted interval">${(100 * proportion.low).toFixed(1)}–${(100 * proportion.high).toFixed(1)}</small>`;
}

export function NoLabels() {
  return html`<section class="card"><${Empty} title="This project has no document labels">
    <p>A document label gives a whole note a value, such as Diabetes: Y. Add one to the schema, or import a table with a column for each.</p>
    <a class="button" href=${buildProjectUrl("schema/")}>Open the schema</a>
  <//></section>`;
}
