// The evaluation page: the scores of one layer against gold, by task and class, with a confusion matrix.

import {
  buildProjectUrl,
  Empty,
  formatCount,
  formatInterval,
  formatNumber,
  formatPercent,
  html,
  Loaded,
  mountPage,
  page,
  TASKS,
  Term,
  useQuery,
} from "../lib/index.js";
import { useEvaluation } from "../lib/evaluation/load.js";
import { describeSource, EXCLUSION_REASON, getPrimaryScores, OutdatedNotice } from "../lib/evaluation/source.js";
import { LabelScores, SpanScores } from "./tasks.js";

const POOLED_TASKS = ["concepts", "assertions", "relations"]; // those of the overall score

function EvaluationPage() {
  const defaultLayer = page.layers.includes(page.prediction_layer) ? page.prediction_layer : page.layers[0];
  const [query, setQuery] = useQuery({ layer: defaultLayer, note_set: "", task: "", assisted: "" });
  const request = useEvaluation({ layer: defaultLayer && query.layer, note_set: query.note_set });
  return html`<div class="page">
    <header class="page-head">
      <div><h1>Evaluation</h1><p>How well a <${Term} name="layer">layer<//> agrees with the <${Term} name="gold">gold<//>, on notes that its model has not learned from.</p></div>
      ${
        defaultLayer &&
        html`<div class="row">
        <label>Layer <select value=${query.layer} onChange=${(event) => setQuery({ layer: event.target.value })}>
          ${page.layers.map((name) => html`<option>${name}</option>`)}
        </select></label>
        ${
          page.sets.length > 0 &&
          html`<label>Notes
          <select value=${query.note_set} onChange=${(event) => setQuery({ note_set: event.target.value })}>
            <option value="">All</option>
            ${page.sets.map(({ name, locked }) => html`<option value=${name}>${name}${locked && " (locked)"}</option>`)}
          </select></label>`
        }
      </div>`
      }
    </header>
    <${OutdatedNotice} evaluation=${request} />
    ${
      defaultLayer
        ? html`<${Loaded} from=${request}>${(evaluation) => html`<${EvaluationReport} evaluation=${evaluation} query=${query} setQuery=${setQuery} />`}<//>`
        : html`
      <section class="card"><${Empty} title="There is nothing to compare with gold yet">
        <p>Predict with a model or the built-in rules, or import another system's output as a layer.</p>
        <a class="button primary" href=${buildProjectUrl()}>Go to the overview</a>
      <//></section>`
    }
  </div>`;
}

function EvaluationReport({ evaluation, query, setQuery }) {
  if (evaluation.progress < 1)
    return html`<section class="card"><p>Scoring…</p><progress aria-label="Scoring" value=${evaluation.progress} /></section>`;
  const unassisted = Boolean(evaluation.unassisted && !query.assisted);
  const { scores, notes, intervals = {} } = unassisted ? getPrimaryScores(evaluation) : evaluation;
  const tasks = Object.keys(TASKS).filter((name) => name in scores);
  const task = tasks.includes(query.task) ? query.task : tasks[0];
  const trainedTasks = Object.keys(notes).filter((name) => notes[name].left_out && !notes[name].scored);
  const scope = { layer: evaluation.layer, note_set: query.note_set, unassisted, task };
  const Scores = task === "labels" ? LabelScores : SpanScores;
  return html`
    ${
      evaluation.unassisted &&
      html`<div class="notice warn row">
      <span class="grow">People began some of the gold from predictions or from this layer. ${unassisted ? "Those notes are left out, because the layer would be scored against itself." : "These scores include those notes, and overstate the layer's accuracy."}</span>
      <label><input type="checkbox" checked=${unassisted}
        onChange=${(event) => setQuery({ assisted: event.target.checked ? "" : "1" })} /> Only notes annotated without its help</label>
    </div>`
    }
    ${trainedTasks.length > 0 && html`<${NoHeldOutNotes} tasks=${trainedTasks} count=${Math.max(...trainedTasks.map((name) => notes[name].left_out))} />`}
    ${
      !task &&
      !trainedTasks.length &&
      html`<section class="card"><${Empty} title="No note can be scored">
      <p>A task is scored on the notes where it is marked done both in gold and in this layer${unassisted && ", and whose gold was made without its help"}.</p>
      <a class="button" href=${buildProjectUrl("notes/")}>Open the notes</a>
    <//></section>`
    }
    ${
      task &&
      html`
      <div class="stats">
        ${tasks.map(
          (name) => html`<button class="stat" aria-pressed=${name === task} onClick=${() => setQuery({ task: name })}>
          ${TASKS[name]} F1 <strong>${formatPercent(scores[name].f1)}</strong> <small>${formatCount(notes[name].scored, "note")}${intervals[name] && `, 95% CI ${formatInterval(intervals[name].f1)}`}</small>
        </button>`,
        )}
        ${
          scores.overall &&
          html`<div class="stat">
          Overall F1 <strong>${formatPercent(scores.overall.f1)}</strong> <small>${tasks
            .filter((name) => POOLED_TASKS.includes(name))
            .map((name) => TASKS[name].toLowerCase())
            .join(" + ")}</small>
        </div>`
        }
      </div>
      <p class="muted">${describeScoredNotes(evaluation, notes[task], task)}</p>
      <${Scores} key=${JSON.stringify(scope)} title=${TASKS[task]} scores=${scores[task]} intervals=${intervals[task]} scope=${scope} given=${evaluation.given.length > 0} />`
    }`;
}

function describeScoredNotes(evaluation, { scored, left_out: excludedCount, missing }, task) {
  const { gold, given } = evaluation;
  return [
    `Scores of ${describeSource(evaluation, task)} on ${formatCount(scored, "note")}, against gold ${gold}.`,
    excludedCount > 0 && `Left out: ${formatNumber(excludedCount)}, because ${EXCLUSION_REASON}.`,
    missing > 0 && `Not scored: ${formatNumber(missing)} that this layer has no answer for.`,
    given.length > 0 &&
      task !== "labels" &&
      `The ${given.map((name) => TASKS[name].toLowerCase()).join(" and ")} were given from gold.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function NoHeldOutNotes({ tasks, count }) {
  return html`<section class="card">
    <h2>No score yet for ${tasks.map((name) => TASKS[name].toLowerCase()).join(", ")}</h2>
    <p>Every gold note (${formatNumber(count)}) is left out, because ${EXCLUSION_REASON}. Its score on them would show what it remembers, not how it
      will do on new notes. Any of these gives a real figure:</p>
    <ul class="stack tight">
      <li><a href=${buildProjectUrl("experiments/")}>Cross-validate</a>, which scores each note with a model that never saw it.</li>
      <li><a href=${buildProjectUrl("team/")}>Lock a test split</a>, then train again.</li>
      <li><a href=${buildProjectUrl("notes/")}>Finish more notes</a>. They are scored here until the model is trained again.</li>
    </ul>
  </section>`;
}

mountPage(EvaluationPage);
