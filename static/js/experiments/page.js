// The experiments page: starts experiments, shows their progress and results, and promotes a run to a model.

import {
  canReview,
  Empty,
  formatPercent,
  formatRelativeTime,
  html,
  Loaded,
  mountPage,
  Pager,
  Term,
  useLoad,
  useQuery,
  useState,
} from "../lib/index.js";
import { BootstrapComparison } from "./bootstrap.js";
import { ExperimentDetail, formatExperimentTitle } from "./detail.js";
import { ExperimentDialog } from "./setup.js";

function ExperimentList({ data, selected, setQuery }) {
  const formatStatus = ({ finished, runs, main, job }) =>
    finished ? `F1 ${formatPercent(runs.find(({ id }) => id === main).f1)}` : job?.status;
  return html`<section class="card flush">
    <header><h2>Experiments</h2></header>
    <ul class="list">${data.results.map(
      (experiment) => html`<li key=${experiment.id} class="stack tight ${experiment === selected ? "current" : ""}">
      <div><button class="link" onClick=${() => setQuery({ show: experiment.id, page: data.page })}>${formatExperimentTitle(experiment)}</button></div>
      <div class="row between small"><span class="muted">${formatRelativeTime(experiment.created)}</span><span>${formatStatus(experiment)}</span></div>
    </li>`,
    )}</ul>
    <${Pager} data=${data} onPage=${(page) => setQuery({ page, show: "" })} />
  </section>`;
}

function ExperimentsPage() {
  const [query, setQuery] = useQuery({ page: 1, show: "" });
  const experiments = useLoad("experiments/", { page: query.page, page_size: 15 });
  const [settingUp, setSettingUp] = useState(false);
  const showExperiment = (experiment) => {
    setQuery({ show: experiment?.id ?? "" });
    experiments.reload();
  };

  function renderBody(data) {
    const selected = data.results.find(({ id }) => String(id) === query.show) ?? data.results[0];
    return html`${
      selected
        ? html`<div class="split left">
      <${ExperimentList} data=${data} selected=${selected} setQuery=${setQuery} />
      <${ExperimentDetail} key=${selected.id} experiment=${selected} onChange=${experiments.reload} onShow=${showExperiment} />
    </div>`
        : html`<div class="card"><${Empty} title="No experiments yet">
      An experiment scores a method on all your gold, without setting notes aside for a test.
    <//></div>`
    }
    <${BootstrapComparison} experiments=${data.results} />`;
  }
  return html`<div class="page wide">
    <header class="page-head">
      <div><h1>Experiments</h1><p>Compare methods and settings by <${Term} name="crossValidation">cross-validation<//>. A patient's notes, and near-copies of a text, stay in one fold.</p></div>
      ${canReview && html`<button class="primary" onClick=${() => setSettingUp(true)}>New experiment</button>`}
    </header>
    <${Loaded} from=${experiments}>${renderBody}<//>
    ${settingUp && html`<${ExperimentDialog} onStarted=${showExperiment} onClose=${() => setSettingUp(false)} />`}
  </div>`;
}

mountPage(ExperimentsPage);
