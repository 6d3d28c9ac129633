// The project overview page: counts, scores, the recommended next step, and jobs.

import {
  api,
  buildProjectUrl,
  canReview,
  formatCount,
  formatNumber,
  formatRelativeTime,
  html,
  isJobActive,
  Loaded,
  mountPage,
  page,
  runWithErrorToast,
  TASKS,
  useLoad,
  useState,
} from "../../lib/index.js";
import { describeOrigin, ModelDetails } from "../../training/model-details.js";
import { formatMethod } from "../../training/names.js";
import { Jobs } from "./jobs.js";
import { countSpans, Layers } from "./layers.js";
import { NextStep } from "./next-step.js";
import { Scores } from "./scores.js";

const ACTIONS = [
  ["validate/", "Check for errors", "Look for annotations in the gold that may be wrong"],
  ["train/", "Train", "Train models on the gold that is done, and predict with them"],
  ["predict/", "Predict", "Suggest annotations for every note, with the trained models or else the rules"],
];

function Models({ models }) {
  return (
    models.length > 0 &&
    html`<section class="card flush" aria-label="Models">
    <header><h2>Models</h2><a href=${buildProjectUrl("models/")}>All models</a></header>
    <ul class="list">${models.map(
      (model) => html`<li>
      <strong>${TASKS[model.task]}</strong> <span class="badge">${formatMethod(model.method)}</span> <span class="muted small">model ${model.id}</span>
      <p class="muted small">${describeOrigin(model)}: ${model.notes > 0 && `${formatCount(model.notes, "note")}, `}${formatRelativeTime(model.created)}</p>
      <${ModelDetails} model=${model} />
    </li>`,
    )}</ul>
  </section>`
  );
}

function ProjectCounts({ overview: { notes, findings, likely_findings: likelyCount, validated, layers } }) {
  const gold = layers.find(({ kind }) => kind === "gold");
  const renderStat = (count, name, href) =>
    html`<a class="stat" href=${href}><strong>${formatNumber(count)}</strong>${name}</a>`;
  const isUnchecked = !validated && findings === 0;
  const likelyTitle = findings > likelyCount ? `likely errors, of ${formatNumber(findings)} possible` : "likely errors";
  return html`<div class="stats">
    ${renderStat(notes, "notes", buildProjectUrl("notes/"))}
    ${renderStat(gold.done, gold.labels_only && page.schema.spans.length ? `done in gold, ${formatNumber(gold.labels_only)} for labels only` : "done in gold", buildProjectUrl("notes/", { status: "done" }))}
    ${renderStat(countSpans(gold), "spans in gold", buildProjectUrl("schema/"))}
    ${renderStat(isUnchecked ? null : likelyCount, isUnchecked ? "not checked for errors yet" : likelyTitle, buildProjectUrl("inbox/"))}
  </div>`;
}

function OverviewPage() {
  const [round, setRound] = useState(0); // incremented whenever a job starts or ends
  const [jobPage, setJobPage] = useState(1);
  const overview = useLoad("overview/", { round });
  const models = useLoad("models/", { round });
  const jobs = useLoad("jobs/", { round, page: jobPage, page_size: 5 });

  function showNewJob() {
    setJobPage(1);
    setRound((count) => count + 1);
  }
  function startJob(path) {
    const body = path === "predict/" ? { layer: overview.data.prediction_layer } : {};
    return runWithErrorToast(() => api.post(path, body)).then(showNewJob);
  }
  const isBusy = (path) => jobs.data?.results.some((job) => isJobActive(job) && `${job.kind}/` === path);
  const outdatedTasks = (models.data ?? [])
    .filter((model) => model.is_older_than_lexicon && !model.encoder)
    .map(({ task }) => TASKS[task].toLowerCase());

  return html`<div class="page">
    <header class="page-head">
      <h1>${page.project}</h1>
      ${canReview && ACTIONS.map(([path, name, title]) => html`<button title=${title} disabled=${isBusy(path) || !overview.data?.notes} onClick=${() => startJob(path)}>${name}</button>`)}
    </header>
    <${Loaded} from=${overview}>${(counts) => html`
      ${canReview && html`<${NextStep} overview=${counts} models=${models.data ?? []} start=${startJob} busy=${isBusy} />`}
      ${
        outdatedTasks.length > 0 &&
        html`<div class="notice warn row">
        <p class="grow">The lexicon has changed since ${outdatedTasks.length === models.data.length ? "the last training" : `the training of ${outdatedTasks.join(", ")}`}. Train again to use the new entries.</p>
        ${canReview && html`<button class="small" disabled=${isBusy("train/")} onClick=${() => startJob("train/")}>Train again</button>`}
      </div>`
      }
      <${ProjectCounts} overview=${counts} />
      <div class="split">
        <${Scores} overview=${counts} round=${round} />
        <div class="stack column">
          <${Loaded} from=${jobs}>${(data) => html`<${Jobs} jobs=${data} onPage=${setJobPage} onStatus=${jobs.reload} onEnd=${() => setRound((count) => count + 1)} />`}<//>
          <${Layers} layers=${counts.layers} onStarted=${showNewJob} />
          <${Models} models=${models.data ?? []} />
        </div>
      </div>`}
    <//>
  </div>`;
}

mountPage(OverviewPage);
