// Shows each label's count in gold, with another layer's scores on it.

import {
  buildProjectUrl,
  Empty,
  formatCount,
  formatInterval,
  formatNumber,
  formatPercent,
  html,
  LabelChip,
  TASKS,
  Term,
  TermHeadings,
  useState,
} from "../../lib/index.js";
import { useEvaluation } from "../../lib/evaluation/load.js";
import { describeSource, getPrimaryScores, OutdatedNotice } from "../../lib/evaluation/source.js";

function ScoreRow({ name, count, score, scored }) {
  return html`<tr>
    <th scope="row">${name}</th>
    <td class="num">${count}</td>
    ${
      scored &&
      html`
      <td class="num">${formatPercent(score?.precision)}</td>
      <td class="num">${formatPercent(score?.recall)}</td>
      <td class="num">${score?.f1 != null && html`<progress aria-hidden="true" value=${score.f1} max="1" />`}<span class="f1">${formatPercent(score?.f1)}</span></td>`
    }
  </tr>`;
}

function ScoreSummary({ evaluation: { data, error }, layer }) {
  if (error) return error.message;
  if (!data) return "Scoring…";
  if (data.progress < 1) return `Scoring: ${formatPercent(data.progress, 0)}`;
  const hasCount = (field) => Object.values(getPrimaryScores(data).notes).some((counts) => counts[field] > 0);
  return html`${hasCount("scored") ? `Exact match of “${layer}” against the gold.` : `“${layer}” has no score yet: that needs finished notes that it has not learned from.`}
    ${data.unassisted && html` Notes where its suggestions were taken are left out, because they flatter it; <a href=${buildProjectUrl("evaluation/", { layer, assisted: 1 })}>include them</a>.`}
    ${hasCount("left_out") && html` Notes that a model was trained on are left out, with their patients and near-copies; <a href=${buildProjectUrl("experiments/")}>cross-validate</a> to score on those.`}`;
}

export function Scores({ overview, round }) {
  const gold = overview.layers.find(({ kind }) => kind === "gold");
  const otherLayers = overview.layers.filter((item) => item !== gold).map(({ name }) => name);
  const [selectedLayer, setSelectedLayer] = useState(overview.prediction_layer);
  const layer = otherLayers.includes(selectedLayer) ? selectedLayer : otherLayers[0];
  const evaluation = useEvaluation({ layer, round });
  const { scores = {}, notes = {}, intervals = {} } = evaluation.data ? getPrimaryScores(evaluation.data) : {};
  const tasks = Object.keys(TASKS).filter((task) => scores[task]);
  const scored = tasks.length > 0;
  const labels = Object.keys({ ...gold.spans, ...scores.concepts?.by_class }).sort(
    (a, b) => (gold.spans[b] ?? 0) - (gold.spans[a] ?? 0),
  );
  const documentLabels = scores.labels?.by_label ?? {};
  const renderTaskHeading = (task) =>
    html`All ${TASKS[task].toLowerCase()} <small class="muted">on ${formatCount(notes[task].scored, "note")}${intervals[task] && `; F1 95% CI ${formatInterval(intervals[task].f1)}`}</small>
    <div class="muted small">by ${describeSource(evaluation.data, task)}</div>`;
  const renderLabelLink = (label) =>
    html`<a href=${buildProjectUrl("notes/", { label })} title="Notes with this label"><${LabelChip} label=${label} /></a>`;
  return html`<section class="card flush scores" aria-label="Labels">
    <header>
      <h2>Labels${scored && " and scores"}</h2>
      ${
        otherLayers.length > 1 &&
        html`<select aria-label="Layer to score" value=${layer} onChange=${({ target }) => setSelectedLayer(target.value)}>
        ${otherLayers.map((name) => html`<option value=${name}>${name}</option>`)}
      </select>`
      }
      ${scored && html`<a href=${buildProjectUrl("evaluation/", { layer })}>Full evaluation</a>`}
    </header>
    <${OutdatedNotice} evaluation=${evaluation} />
    ${layer && html`<p class="basis muted small"><${ScoreSummary} evaluation=${evaluation} layer=${layer} /></p>`}
    ${
      labels.length === 0 && !scored
        ? html`<${Empty} title="Nothing is labelled yet"><p>Each label's count, and a model's score on it, will be listed here.</p><//>`
        : html`<table>
        <thead><tr><th>Label</th><th class="num"><${Term} name="span">Spans<//> in gold</th>${scored && html`<${TermHeadings} names=${["precision", "recall", "f1"]} />`}</tr></thead>
        <tbody class="totals">${tasks.map((task) => html`<${ScoreRow} name=${renderTaskHeading(task)} score=${scores[task]} scored />`)}</tbody>
        <tbody>
          ${labels.map((label) => html`<${ScoreRow} name=${renderLabelLink(label)} count=${formatNumber(gold.spans[label] ?? 0)} score=${scores.concepts?.by_class[label]} scored=${scored} />`)}
          ${Object.entries(documentLabels).map(([name, score]) => html`<${ScoreRow} name=${name} score=${score} scored />`)}
        </tbody>
      </table>`
    }
  </section>`;
}
