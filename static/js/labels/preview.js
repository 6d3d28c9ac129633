// Previews the edited triggers: their scores, the notes that change, and the counts for each term.

import { buildNoteUrl, Empty, formatNumber, html, Snippet } from "../lib/index.js";
import { describePreviewSample, PreviewTabs } from "../lib/rule-preview.js";
import { LabelValue, ScoreTable } from "./components.js";

const LISTS = {
  changed: ["Changed", "Edit the triggers to see which notes change."],
  wrong: ["Differ from gold", "The rules agree with all the gold."],
  found: ["Found", "No note has any of these triggers."],
};

export function TriggerPreview({ preview, hasSeveralLabels }) {
  const { data, error, loading } = preview;
  if (!data) return html`<p class="loading" role="status">${error ? "" : "Reading the notes…"}</p>`;
  const scoreRows = Object.entries(data.after).map(([name, scores]) => [name, scores, data.before[name]]);
  return html`<div class="stack outcome" aria-busy=${loading}>
    <section class="card flush">
      <header><h2 class="nowrap">Rules alone</h2><span class="muted small">${describePreviewSample(data)} Terms fitted to these notes score lower on new ones.</span></header>
      ${scoreRows.length ? html`<${ScoreTable} rows=${scoreRows} />` : html`<p class="muted padded">No finished note has this label yet, so there is no score.</p>`}
    </section>
    <${PreviewTabs} preview=${preview} lists=${LISTS} tableTitle="By term" table=${html`<${TermTable} terms=${data.terms} />`}>
      <${NoteList} data=${data} hasSeveralLabels=${hasSeveralLabels} />
    <//>
  </div>`;
}

function NoteList({ data, hasSeveralLabels }) {
  if (!data.results.length) return html`<${Empty} title="No notes here"><p>${LISTS[data.show][1]}</p><//>`;
  const createMarkBuilder =
    (kind) =>
    ([start, end]) => ({ start, end, kind });
  return html`<ul class="list">${data.results.map(
    ({ note, name, label, gold, before, after, reason, quote }) => html`<li class="stack tight">
    <div class="row">
      <a href=${buildNoteUrl(note, { start: quote.places[0]?.[0], end: quote.places[0]?.[1] })} target="_blank">${name}</a>
      <span class="muted small truncate grow">${hasSeveralLabels && `${label} · `}${reason}</span>
      <span class="nowrap">${before !== after && html`<${LabelValue} value=${before} /> → `}<${LabelValue} value=${after} /></span>
      ${gold !== null && html`<span class="badge ${gold === after ? "good" : "bad"}">gold ${gold}</span>`}
    </div>
    <${Snippet} flat text=${quote.text} offset=${quote.offset} marks=${[...quote.places.map(createMarkBuilder()), ...quote.cue.map(createMarkBuilder("cue"))]} />
  </li>`,
  )}</ul>`;
}

function TermTable({ terms }) {
  return html`<table>
    <thead><tr><th>Term</th><th class="num">Notes that affirm it</th><th class="num">Gold agrees</th><th class="num">Gold differs</th></tr></thead>
    <tbody>${terms
      .toSorted((a, b) => b.notes - a.notes)
      .map(
        ({ term, notes, right, wrong }) => html`<tr class=${notes ? "" : "muted"}>
      <th scope="row">${term}</th><td class="num">${formatNumber(notes)}</td><td class="num">${formatNumber(right)}</td>
      <td class="num ${wrong > right ? "bad" : ""}">${formatNumber(wrong)}</td>
    </tr>`,
      )}</tbody>
  </table>`;
}
