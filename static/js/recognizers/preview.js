// Previews an edited rule: its scores, the matches that change, its errors and its most frequent texts.

import { buildNoteUrl, Empty, formatCount, formatNumber, html, Snippet, Term } from "../lib/index.js";
import { describePreviewSample, PreviewTabs } from "../lib/rule-preview.js";

const LISTS = {
  found: ["Found", "Nothing matches in these notes."],
  changed: ["Changed", "Edit the rule to see what it gains and loses."],
  wrong: ["Differ from gold", "The rule agrees with all the finished notes."],
};
const METRICS = {
  precision: html`<${Term} name="precision" />`,
  recall: html`<${Term} name="recall" />`,
  f1: html`<${Term} name="f1" />`,
};

export function RulePreview({ preview, entry }) {
  const { data, error, loading } = preview;
  if (!data) return html`<p class="loading" role="status">${error ? "" : "Reading the notes…"}</p>`;
  return html`<div class="stack rule-preview" aria-busy=${loading}>
    <section class="card">
      <header><h2>Preview</h2><span class="muted small">${describePreviewSample(data)}</span></header>
      ${data.after ? html`<${Scores} before=${data.before} after=${data.after} />` : html`<p class="muted">No note is finished yet, so there is no score.</p>`}
    </section>
    <${PreviewTabs} preview=${preview} lists=${LISTS} tableTitle="By text" table=${html`<${TextTable} texts=${data.texts} />`}>
      <${MatchList} data=${data} entry=${entry} />
    <//>
  </div>`;
}

function Scores({ before, after }) {
  const formatScore = (value) => (100 * value).toFixed(1);
  return html`<div class="row">
    ${Object.entries(METRICS).map(
      ([metric, title]) => html`<span>${title}${" "}
      ${before[metric] !== after[metric] && html`<span class="muted">${formatScore(before[metric])} → </span>`}<strong>${formatScore(after[metric])}</strong></span>`,
    )}
    <span class="muted small">Exact matches with ${formatCount(after.support, "gold annotation")}. Rules fitted to these notes score lower on new ones.</span>
  </div>`;
}

function MatchList({ data, entry }) {
  if (!data.results.length) return html`<${Empty} title="Nothing here"><p>${LISTS[data.show][1]}</p><//>`;
  const label = entry.kind === "spans" ? entry.name : undefined;
  return html`<ul class="list">${data.results.map(
    ({ note, name, text, offset, ranges, source, before, after, gold }) => html`<li class="stack tight">
    <div class="row">
      <a href=${buildNoteUrl(note, { start: ranges[0][0], end: ranges[0][1] })} target="_blank">${name}</a>
      <span class="muted small truncate grow">${source}</span>
      ${before !== after && html`<span class="badge accent">${after ? "gained" : "lost"}</span>`}
      ${gold !== null && html`<span class="badge ${gold === after ? "good" : "bad"}">${gold ? (after ? "in gold" : "missed") : "not in gold"}</span>`}
    </div>
    <${Snippet} flat text=${text} offset=${offset} marks=${ranges.map(([start, end]) => ({ start, end, label }))} />
  </li>`,
  )}</ul>`;
}

function TextTable({ texts }) {
  if (!texts.length) return html`<${Empty} title="Nothing here"><p>${LISTS.found[1]}</p><//>`;
  return html`<table>
    <thead><tr><th>Text</th><th class="num">Matches</th></tr></thead>
    <tbody>${texts.map(([text, count]) => html`<tr><th scope="row">${text}</th><td class="num">${formatNumber(count)}</td></tr>`)}</tbody>
  </table>`;
}
