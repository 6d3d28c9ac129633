// Shows the scores of one task by class.

import { formatInterval, formatNumber, formatPercent, html, Term, TermHeadings, useState } from "../lib/index.js";
import { JudgmentName } from "../labels/components.js";
import { ConfusionMatrix } from "./confusion.js";

const CONCEPT_MEASURES = { exact: "Exact match", overlap: "Overlap" };
const DEPENDENT_MEASURES = { exact: "On all spans", shared_spans: "On the spans found" }; // of the tasks that annotate spans
const DIAGNOSTIC = ["specificity", "npv"];
const MACRO_F1 = html`<${Term} name="macro">Macro F1<//>`;
const ROW_NOUNS = { assertions: "value", attributes: "value", relations: "type" };

export function SpanScores({ title, scores, intervals, scope, given }) {
  const [measure, setMeasure] = useState("exact");
  const measureScores = measure === "exact" ? scores : scores[measure];
  const measureIntervals = measure === "exact" ? intervals : undefined;
  const macro = {
    precision: measureScores.macro_precision,
    recall: measureScores.macro_recall,
    f1: measureScores.macro_f1,
  };
  return html`
    <section class="card flush">
      <header>
        <h2>${title} by ${ROW_NOUNS[scope.task] ?? "label"}</h2>
        ${scope.task === "links" && html`<span class="muted small">The first code is right on ${formatPercent(scores.accuracy)} of the spans found. A wrong code counts as a false negative and a false positive.</span>`}
        ${
          !given &&
          html`<div class="segmented" role="group" aria-label="Way of matching">
          ${Object.entries(scope.task === "concepts" ? CONCEPT_MEASURES : DEPENDENT_MEASURES).map(
            ([name, text]) => html`
            <button class="small" aria-pressed=${name === measure} onClick=${() => setMeasure(name)}>${text}</button>`,
          )}
        </div>`
        }
      </header>
      <table class="scores ${measureIntervals ? "has-intervals" : ""}">
        <thead><tr><th>Name</th><${ScoreHeadings} /></tr></thead>
        <tbody>${Object.entries(measureScores.by_class).map(([name, row]) => html`<tr><th scope="row">${name}</th><${ScoreCells} row=${row} intervals=${measureIntervals?.by_class[name]} /></tr>`)}</tbody>
        <tfoot>
          <tr><th scope="row"><${Term} definition="All annotations counted together. Also called the micro average.">All<//></th><${ScoreCells} row=${measureScores} intervals=${measureIntervals} /></tr>
          <tr><th scope="row"><${Term} name="macro" /></th><${ScoreCells} row=${macro} /></tr>
          ${measureScores.span_only && html`<tr><th scope="row"><${Term} definition="A span counts as correct if its words are, whatever its label.">Ignoring the label<//></th><${ScoreCells} row=${measureScores.span_only} /></tr>`}
        </tfoot>
      </table>
      ${measureIntervals && html`<footer class="row muted small">The small figures are 95% confidence intervals.</footer>`}
    </section>
    ${
      Object.keys(scores.by_attribute ?? {}).length > 0
        ? html`<${AttributeScores} rows=${scores.by_attribute} scope=${scope} />`
        : html`<${ConfusionMatrix} key=${measure} title="What was mistaken for what" cells=${measureScores.confusion} scope=${{ ...scope, measure }} />`
    }`;
}

/** Render the accuracy of each attribute in `rows`, and the confusion matrix of the selected one. */
function AttributeScores({ rows, scope }) {
  const [nameWithMostErrors] = Object.keys(rows).sort((a, b) => rows[b].errors - rows[a].errors);
  const [selectedName, setSelectedName] = useState(nameWithMostErrors);
  return html`
    <section class="card flush">
      <header><h2>By attribute</h2><span class="muted small">On the spans found</span></header>
      <table class="scores">
        <thead><tr><th>Attribute</th>${["Accuracy", MACRO_F1, "Spans", "Errors"].map((text) => html`<th class="num">${text}</th>`)}</tr></thead>
        <tbody>${Object.entries(rows).map(
          ([name, row]) => html`<tr class=${name === selectedName ? "current" : ""}>
          <th scope="row"><button class="link" onClick=${() => setSelectedName(name)}>${name}</button></th>
          ${[...[row.accuracy, row.macro_f1].map((value) => formatPercent(value)), ...[row.spans, row.errors].map(formatNumber)].map((text) => html`<td class="num">${text}</td>`)}
        </tr>`,
        )}</tbody>
      </table>
    </section>
    <${ConfusionMatrix} key=${selectedName} title="What was mistaken for what: ${selectedName}" cells=${rows[selectedName].confusion} scope=${{ ...scope, measure: `attribute:${selectedName}` }} />`;
}

/** @returns {[number, number]} */
const getBounds = ({ low, high }) => [low, high];

/** Return the intervals of `row`'s precision and recall. They cover only yes/no labels, so other rows have none. */
function getStatusIntervals({ ppv, sensitivity, support, fp, fn }) {
  return {
    precision: ppv?.of === support - fn + fp && getBounds(ppv),
    recall: sensitivity?.of === support && getBounds(sensitivity),
  };
}

export function LabelScores({ scores, scope }) {
  const [name, setName] = useState(Object.keys(scores.by_label)[0]);
  const renderCells = (row) => html`<${ScoreCells} row=${row} intervals=${getStatusIntervals(row)} />
    <td class="num">${formatPercent(row.accuracy)}</td><td class="num">${formatPercent(row.macro_f1)}</td>
    ${DIAGNOSTIC.map(
      (key) => html`<td class="num">
      ${formatPercent(row[key]?.value)}
      ${row[key] && html`<small class="muted interval">${formatInterval(getBounds(row[key]))}</small>`}
    </td>`,
    )}`;
  return html`
    <section class="card flush">
      <header><h2>Document labels</h2><span class="muted small">A yes/no label is scored on Y. The small figures are 95% confidence intervals.</span></header>
      <table class="scores label-scores">
        <thead><tr><th>Label</th><${ScoreHeadings} />
          <th class="num">Accuracy</th><th class="num">${MACRO_F1}</th><${TermHeadings} names=${DIAGNOSTIC} /></tr></thead>
        <tbody>${Object.entries(scores.by_label).map(
          ([label, row]) => html`<tr class=${label === name ? "current" : ""}>
          <th scope="row"><button class="link" onClick=${() => setName(label)}>${label}</button></th>${renderCells(row)}</tr>`,
        )}</tbody>
        <tfoot>${[...Object.entries(scores.by_judgment), ["labels", scores]].map(
          ([group, row]) => html`
          <tr><th scope="row">All <${JudgmentName} name=${group} /></th>${renderCells(row)}</tr>`,
        )}</tfoot>
      </table>
    </section>
    <${ConfusionMatrix} key=${name} title=${`What was mistaken for what: ${name}`} cells=${scores.confusions[name]} scope=${{ ...scope, measure: name }} />`;
}

function ScoreHeadings() {
  return html`<${TermHeadings} names=${["precision", "recall", "f1"]} /><th class="num">In gold</th>
    <th class="num"><${Term} definition="False negatives: in the gold, but not in this layer.">Missed<//></th>
    <th class="num"><${Term} definition="False positives: in this layer, but not in the gold.">False<//></th>`;
}

function ScoreCells({ row, intervals }) {
  const renderInterval = (key) =>
    html`<small class="muted interval">${intervals?.[key] && formatInterval(intervals[key])}</small>`;
  return html`${["precision", "recall"].map((key) => html`<td class="num">${formatPercent(row[key])}${renderInterval(key)}</td>`)}
    <td class="num"><span class="bar" style=${{ "--share": row.f1 }}></span><span class="f1">${formatPercent(row.f1)}</span>${renderInterval("f1")}</td>
    ${[row.support, row.fn, row.fp].map((count) => html`<td class="num">${formatNumber(count)}</td>`)}`;
}
