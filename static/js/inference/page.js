// The page that annotates a pasted note, and offers the pipeline's download.

import {
  api,
  buildApiUrl,
  canReview,
  Empty,
  formatCount,
  formatPercent,
  html,
  indexCodePoints,
  LabelChip,
  mountPage,
  saveFile,
  Snippet,
  useState,
} from "../lib/index.js";

const MAX_DRAWN_SPANS = 1000;

function AnnotatePage() {
  const [text, setText] = useState("");
  const [state, setState] = useState({ note: null, error: null, isBusy: false });

  async function annotateText(event) {
    event.preventDefault();
    if (state.isBusy || !text.trim()) return;
    setState({ ...state, error: null, isBusy: true });
    try {
      const { results } = await api.post("annotate/", { texts: [text] });
      setState({ note: results[0], error: null, isBusy: false });
    } catch (error) {
      setState({ note: null, error, isBusy: false });
    }
  }
  const submitOnShortcut = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && annotateText(event);

  return html`<div class="page">
    <header class="page-head">
      <div><h1>Try a note</h1><p>Annotate any text with this project's models and rules. The text is not stored.</p></div>
      ${canReview && html`<a class="button" download href=${buildApiUrl("pipeline/")} title="The models, rules, schema and lexicon, to run in Python">Download the pipeline</a>`}
    </header>
    <form class="card" onSubmit=${annotateText}>
      <label class="field"><span>Note text</span>
        <textarea rows="8" autocomplete="off" spellcheck=${false} value=${text} onInput=${(event) => setText(event.target.value)} onKeyDown=${submitOnShortcut} />
      </label>
      <div class="row">
        <button class="primary" disabled=${state.isBusy || !text.trim()}>Annotate</button>
        <span class="muted" role="status">${state.isBusy ? "Annotating…" : "or press Ctrl+Enter"}</span>
      </div>
      ${state.error && html`<p class="notice bad" role="alert">${state.error.message}</p>`}
    </form>
    ${state.note && html`<${AnnotatedNote} note=${state.note} />`}
  </div>`;
}

function AnnotatedNote({ note }) {
  const allSpans = note.spans ?? [];
  const spans = allSpans.slice(0, MAX_DRAWN_SPANS);
  const labels = Object.entries(note.labels ?? {});
  const cues = Object.values(note.evidence ?? {}).flatMap(({ places = [] }) =>
    places.map(([start, end]) => ({ start, end, kind: "cue" })),
  );
  return html`<section class="card">
      <header>
        <h2>Result</h2>
        ${note.spans && html`<span class="muted">${formatCount(allSpans.length, "span")}${allSpans.length > spans.length && `, of which ${spans.length} are shown`}</span>`}
        <button class="small" onClick=${() => saveFile("note.jsonl", "application/jsonl", `${JSON.stringify(note)}\n`)}>Save as JSON Lines</button>
      </header>
      <${Snippet} text=${note.text} marks=${[...spans, ...cues.slice(0, MAX_DRAWN_SPANS)]} />
      ${note.done.length === 0 && html`<${Empty} title="No model or rule covers this schema"><p>Set up recognizers, or mark some notes done and train.</p><//>`}
    </section>
    ${spans.length > 0 && html`<${SpanTable} note=${note} spans=${spans} />`}
    ${
      labels.length > 0 &&
      html`<section class="card flush"><table>
      <thead><tr><th>Document label</th><th>Value</th><th>Reason</th><th>Confidence</th></tr></thead>
      <tbody>${labels.map(
        ([name, value]) =>
          html`<tr><th scope="row">${name}</th><td>${value}</td><td>${note.evidence?.[name]?.reason}</td><td>${formatPercent(note.evidence?.[name]?.score, 0)}</td></tr>`,
      )}</tbody>
    </table></section>`
    }`;
}

function SpanTable({ note, spans }) {
  const points = indexCodePoints(note.text);
  const quotes = new Map(note.spans.map(({ id, start, end }) => [id, points.slice(start, end)]));
  const relations = Map.groupBy(note.relations ?? [], ({ head }) => head);
  const renderLines = (lines) => lines.map((line) => html`<div>${line}</div>`);
  return html`<section class="card flush"><table>
    <thead><tr><th>Text</th><th>Label</th><th>Attributes</th><th>Relations</th><th>Code</th><th>Confidence</th></tr></thead>
    <tbody>${spans.map(
      (span) => html`<tr>
      <th scope="row">${quotes.get(span.id)}</th>
      <td><${LabelChip} label=${span.label} /></td>
      <td>${renderLines(Object.entries(span.attributes ?? {}).map(([name, value]) => `${name}: ${value}`))}</td>
      <td>${renderLines((relations.get(span.id) ?? []).map(({ label, tail }) => `${label}: ${quotes.get(tail)}`))}</td>
      <td>${renderLines((span.links ?? []).map(({ id, name = "" }) => `${id} ${name}`))}</td>
      <td>${formatPercent(span.score, 0)}</td>
    </tr>`,
    )}</tbody>
  </table></section>`;
}

mountPage(AnnotatePage);
