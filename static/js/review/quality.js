// Estimates a layer's error count from a random sample of checked passages.

import {
  canReview,
  formatCount,
  formatNumber,
  formatPercent,
  formatRelativeTime,
  html,
  isJobActive,
  LabelChip,
  listSchemaTasks,
  Loaded,
  page,
  requestConfirmation,
  TASKS,
  useEffect,
  useJob,
  useLoad,
  useState,
} from "../lib/index.js";
import { buildRangeUrl } from "./change.js";
import { PassageChecker } from "./sample.js";

const SAMPLE_SIZES = [50, 100, 200, 400];

/** Render the error estimate of `layer` beside `children`, which are hidden while passages are being checked. */
export function QualityPanel({ layer, round, children }) {
  const tasks = listSchemaTasks(page.schema);
  const [task, setTask] = useState(tasks[0] ?? "concepts");
  const [passageIndex, setPassageIndex] = useState(null);
  const quality = useLoad("quality/", { layer, task, round });
  const drawJob = useJob(quality.reload);
  useEffect(() => {
    if (isJobActive(quality.data?.job)) drawJob.follow(quality.data.job);
  }, [quality.data?.job?.id]);

  if (passageIndex !== null && quality.data) {
    const closeChecker = () => {
      setPassageIndex(null);
      quality.reload();
    };
    return html`<${PassageChecker} layer=${layer} task=${task} passages=${quality.data.passages} firstIndex=${passageIndex} onClose=${closeChecker} />`;
  }
  return html`<div class="progress-layout">
    <section class="card" aria-label="Errors left">
      <header>
        <h2>Errors left in ${layer === "gold" ? "the gold" : layer}</h2>
        ${
          tasks.length > 1 &&
          html`<select aria-label="Task" value=${task} onChange=${(event) => setTask(event.target.value)}>
          ${tasks.map((name) => html`<option value=${name}>${TASKS[name]}</option>`)}
        </select>`
        }
      </header>
      <${Loaded} from=${quality}>${({ report, outdated, passages }) => html`
        ${report ? html`<${ErrorEstimate} report=${report} outdated=${outdated} />` : html`<p class="muted">Check a random sample of short passages to estimate how many errors are left, for each label. This also counts the errors that the list does not have.${layer === "gold" && " An exported gold version states the result."}</p>`}
        <${SampleControls} ...${{ layer, task, passages, drawJob }} isLoading=${quality.loading} onCheck=${setPassageIndex} />
        <${PassagesWithErrors} layer=${layer} passages=${passages} onCheck=${setPassageIndex} />`}
      <//>
    </section>
    ${children}
  </div>`;
}

function ErrorEstimate({ report, outdated }) {
  const { total } = report;
  const intervalName = `${formatPercent(report.confidence_level, 0)} confidence interval`;
  const formatInterval = ({ lower, upper }) => `${formatNumber(lower)}–${formatNumber(upper)}`;
  return html`
    <div class="stats">
      <div class="stat"><strong>${formatNumber(total.estimate)}</strong>errors, estimated</div>
      <div class="stat"><strong>${formatInterval(total)}</strong>${intervalName}</div>
      ${total.annotations > 0 && html`<div class="stat"><strong>${((100 * total.estimate) / total.annotations).toFixed(1)}</strong>per 100 annotations</div>`}
    </div>
    <table>
      <thead><tr><th>Label</th>${["Annotations", "Errors in the sample", "Estimated errors", intervalName].map((name) => html`<th class="num">${name}</th>`)}</tr></thead>
      <tbody>${report.labels.map(
        (row) => html`<tr>
        <td><${LabelChip} label=${row.label} /></td>
        ${[formatNumber(row.annotations), formatNumber(row.observed), formatNumber(row.estimate), formatInterval(row)].map((cell) => html`<td class="num">${cell}</td>`)}
      </tr>`,
      )}</tbody>
    </table>
    <p class="muted small">From ${formatNumber(report.sample_size)} of ${formatCount(report.passage_count, "passage")}, drawn ${formatRelativeTime(report.drawn)}.</p>
    ${outdated && html`<p class="notice warn">The annotations have changed since this sample was drawn. The estimate describes them as they were then.</p>`}`;
}

function SampleControls({ layer, task, passages, drawJob, isLoading, onCheck }) {
  const [size, setSize] = useState(100);
  const uncheckedIndex = passages.findIndex(({ errors }) => errors === null);
  const checkedCount = passages.filter(({ errors }) => errors !== null).length;
  const isUnfinished = uncheckedIndex >= 0;
  async function drawSample() {
    const message = `The ${formatCount(checkedCount, "check")} made on the unfinished sample will be deleted.`;
    const discardsChecks = isUnfinished && checkedCount > 0;
    if (discardsChecks && !(await requestConfirmation({ title: "Draw a new sample?", message, action: "Draw" })))
      return;
    drawJob.start("quality/", { layer, task, size });
  }
  return html`
    ${
      isUnfinished &&
      html`<div class="notice row">
      <span class="grow">${formatNumber(checkedCount)} of ${formatCount(passages.length, "passage")} checked. The estimate appears after the last.</span>
      ${canReview && html`<button class="primary" disabled=${isLoading || drawJob.busy} onClick=${() => onCheck(uncheckedIndex)}>Check passages</button>`}
    </div>`
    }
    ${drawJob.unfinished && drawJob.view}
    ${
      canReview &&
      html`<div class="row">
      <select aria-label="Sample size" value=${size} onChange=${(event) => setSize(Number(event.target.value))}>
        ${SAMPLE_SIZES.map((count) => html`<option value=${count}>${count} passages</option>`)}
      </select>
      <button class=${passages.length ? "" : "primary"} disabled=${drawJob.busy} onClick=${drawSample}>${passages.length ? "Draw a new sample" : "Draw a sample"}</button>
      <span class="muted small">A larger sample gives a more precise estimate.</span>
    </div>`
    }`;
}

function PassagesWithErrors({ layer, passages, onCheck }) {
  const withErrors = passages.filter(({ errors }) => errors > 0);
  return (
    withErrors.length > 0 &&
    html`<details>
    <summary>${formatCount(withErrors.length, "passage")} with errors to correct</summary>
    <ul class="list">${withErrors.map(
      (passage) => html`<li class="row">
      <a class="grow truncate" href=${buildRangeUrl(passage, layer)} target="_blank">${passage.note}</a>
      <button class="link" onClick=${() => onCheck(passages.indexOf(passage))}>${formatCount(passage.errors, "error")}</button>
    </li>`,
    )}</ul>
  </details>`
  );
}
