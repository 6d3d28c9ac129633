// Shows one experiment with its settings, tables and plots.

import {
  api,
  buildApiUrl,
  buildProjectUrl,
  canReview,
  formatNumber,
  html,
  isJobActive,
  JobProgress,
  page,
  requestConfirmation,
  runWithErrorToast,
  showToast,
  Term,
  useJob,
} from "../lib/index.js";
import { formatRunName, formatTask } from "../training/names.js";
import { confirmExperimentFineTuning, confirmRunFineTuning } from "./fine-tuning.js";
import { Plots } from "./plots.js";

const FORMATS = { csv: "CSV", md: "Markdown", tex: "LaTeX" };
const KIND_TITLES = {
  "cross-validation": "cross-validation",
  selection: "adding clues",
  ablation: "leaving out clues",
  window: "context width",
  methods: "methods compared",
  curve: "learning curve",
  seeds: "repeated runs",
  curation: "before and after corrections",
};
const SCORE_TERMS = { P: "precision", R: "recall", F: "f1" };
const COST_DEFINITIONS = {
  Weights: "How many numbers the model has learned: a measure of its complexity.",
  "Length, kbit":
    "Description length: the information needed to store the model and to correct its errors on the gold. Lower is better.",
  "Training, s": "The processor time to train once on all the notes, in seconds.",
  "Words/s": "How many words the model annotates in one second of processor time.",
  "Size, MB": "The disk space of the saved model, in megabytes.",
  "Micro F": "The percentage of all values that are correct.",
  "Macro F": "The mean of each value's F1, so that rare values count as much as common ones.",
};

export const formatExperimentTitle = ({ id, design }) =>
  `${id}. ${Object.keys(design.settings).map(formatTask).join(", ")}: ${KIND_TITLES[design.kind]}`;

/** Render the column `title` of the API in the words of the pages, with its definition. */
function ColumnTitle({ title }) {
  if (title in COST_DEFINITIONS) return html`<${Term} definition=${COST_DEFINITIONS[title]}>${title}<//>`;
  const [, prefix, score] = title.match(/^(.* |)([PRF])$/) ?? [];
  if (score) return html`${prefix && `${formatTask(prefix.trim())} `}<${Term} name=${SCORE_TERMS[score]} />`;
  return title || html`<span class="visually-hidden">Row</span>`;
}

/** Return the `title` of a table in an experiment of `kind`. That of a table by class names a task and a run. */
function formatTableTitle(title, kind) {
  const [, task, runName] = title.match(/^(\w+) by class: (.*)/) ?? [];
  return task ? `${formatTask(task.toLowerCase())} by class: ${formatRunName(runName, kind)}` : title;
}

function ResultTable({ table, title, url, current, action, formatRowName }) {
  return html`<section class="card flush">
    <header><h2>${title}</h2>
      <div class="row">${Object.entries(FORMATS).map(([format, name]) => html`<a class="small" download href=${buildApiUrl(url, { format })}>${name}</a>`)}</div>
    </header>
    <div class="scroll" tabindex="0" role="region" aria-label=${title}><table>
      <thead><tr>${table.header.map((header, column) => html`<th class=${column ? "num" : ""}><${ColumnTitle} title=${header} /></th>`)}
        ${action && html`<th><span class="visually-hidden">Use</span></th>`}</tr></thead>
      <tbody>${table.rows.map(
        (row, index) => html`<tr class=${index === current ? "current" : ""}>
        ${row.map((cell, column) => html`<td class=${column ? "num" : "nowrap"}>${column ? cell : formatRowName(cell)}</td>`)}${action && html`<td class="num">${action(index)}</td>`}
      </tr>`,
      )}</tbody>
    </table></div>
  </section>`;
}

export function ExperimentDetail({ experiment, onChange, onShow }) {
  const { id, design, runs, notes, job } = experiment;
  const path = `experiments/${id}/`;
  const promotionJob = useJob(
    () =>
      showToast("The run is now the project's model, and its predictions are ready.", {
        action: { label: "Show models", run: () => location.assign(buildProjectUrl("models/")) },
      }),
    { name: "experiments.promote" },
  );
  async function promoteRun({ id: runId, candidate }) {
    if (await confirmRunFineTuning(candidate, experiment.gold)) promotionJob.start(`runs/${runId}/promote/`);
  }
  const renderPromoteButton = (index) =>
    runs[index].candidate.share === 1 &&
    html`<button class="small nowrap" disabled=${promotionJob.busy}
    aria-label="Use ${formatRunName(runs[index].candidate.name, design.kind)}" onClick=${() => promoteRun(runs[index])}>Use</button>`;
  async function deleteExperiment() {
    const isConfirmed = await requestConfirmation({
      title: "Delete this experiment?",
      message: "Its runs and tables go. Models made from it stay.",
      action: "Delete",
      danger: true,
    });
    if (!isConfirmed) return;
    await runWithErrorToast(() => api.delete(path));
    onShow(null);
  }
  async function repeatExperiment() {
    if (await confirmExperimentFineTuning(design, experiment.gold))
      await runWithErrorToast(async () => onShow(await api.post(`${path}repeat/`)));
  }

  return html`<div class="stack">
    <section class="card stack">
      <header><h2>${formatExperimentTitle(experiment)}</h2>
        ${
          canReview &&
          html`<div class="row">
          ${experiment.finished && html`<button class="small" onClick=${repeatExperiment}>Run again</button>`}
          <button class="small quiet danger" onClick=${deleteExperiment}>Delete</button>
        </div>`
        }
      </header>
      <p>${page.kinds[design.kind]}. ${
        notes.training > 0 &&
        html`<span class="muted">${formatNumber(notes.training)} notes in ${design.folds} folds, seed ${design.seed}${
          experiment.test && `; tested on ${formatNumber(notes.test)} notes of ${experiment.test}`
        }. Gold: ${experiment.gold}. Lexicon: ${experiment.lexicon}.</span>`
      }</p>
      <details><summary>Settings</summary><pre class="small scroll">${JSON.stringify(design.settings, null, 2)}</pre></details>
      ${
        job &&
        job.status !== "done" &&
        html`<${JobProgress} job=${job}
        onChange=${(updatedJob) => (updatedJob.step !== job.step || updatedJob.status !== job.status || !isJobActive(updatedJob)) && onChange()} />`
      }
      ${promotionJob.unfinished && promotionJob.view}
    </section>
    ${experiment.tables.map(
      (
        table,
        index,
      ) => html`<${ResultTable} table=${table} title=${formatTableTitle(table.title, design.kind)} url="${path}tables/${index}/"
      formatRowName=${(name) => (index ? name : formatRunName(name, design.kind))}
      current=${index === 0 && runs.length > 1 ? runs.findIndex((run) => run.id === experiment.main) : null} action=${index === 0 && canReview && renderPromoteButton} />`,
    )}
    ${experiment.finished && runs.length > 1 && html`<${Plots} experiment=${experiment} />`}
  </div>`;
}
