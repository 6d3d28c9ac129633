import {
  canReview,
  formatCount,
  formatNumber,
  formatRelativeTime,
  html,
  JobProgress,
  Pager,
  undoBatch,
} from "../../lib/index.js";

const RESULT_FORMATTERS = {
  copy_to_gold: ({ copied, kept: keptCount }) =>
    `Copied ${formatCount(copied, "note")}${keptCount ? `; ${formatNumber(keptCount)} kept their gold` : ""}`,
  rename_label: ({ changed }) => `Changed ${formatCount(changed, "annotation")}`,
  train: (result) => Object.values(result).find((outcome) => outcome?.kept)?.messages[0] ?? "Trained",
  predict: ({ notes, layer = "predicted", messages = [] }) =>
    messages.join(" ") || `Predicted ${formatCount(notes, "note")}${layer === "predicted" ? "" : ` into ${layer}`}`,
};

function JobResult({ job: { kind, result, created }, onUndone }) {
  const undoJob = () => undoBatch(result.batch).then(onUndone);
  return html`<p class="muted small">
    ${formatRelativeTime(created)}${result && RESULT_FORMATTERS[kind] && ` · ${RESULT_FORMATTERS[kind](result)}`}
    ${canReview && (result?.copied > 0 || (kind === "rename_label" && result?.changed > 0)) && html` · <button class="link" onClick=${undoJob}>Undo</button>`}
  </p>`;
}

export function Jobs({ jobs, onPage, onStatus, onEnd }) {
  return html`<section class="card flush" aria-label="Jobs">
    <header><h2>Jobs</h2></header>
    <ul class="list">
      ${jobs.results.map(
        (job) => html`<li key=${job.id}>
        <${JobProgress} job=${job} onEnd=${onEnd} onChange=${(updatedJob) => updatedJob.status !== job.status && onStatus()} />
        <${JobResult} job=${job} onUndone=${onEnd} />
      </li>`,
      )}
      ${jobs.count === 0 && html`<li class="muted">Imports, training and checks show their progress here.</li>`}
    </ul>
    ${(jobs.has_next || jobs.page > 1) && html`<footer><${Pager} data=${jobs} onPage=${onPage} /></footer>`}
  </section>`;
}
