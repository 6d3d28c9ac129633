import { api } from "./api.js";
import { formatCount, formatNumber } from "./format.js";
import { page } from "./page.js";
import { html, useEffect, useRef, useState } from "./preact.js";
import { runWithErrorToast, showToast } from "./toast.js";

const POLL_INTERVAL_MS = 500;
const RECENT_JOB_COUNT = 5; // searched for one that is still active
const TONES = { running: "accent", done: "good", failed: "bad" };

// The jobs that this page has shown as active. One that fails while its tab is hidden is shown again on return.
const activeJobIds = new Set();

export const isJobActive = (job) => job?.status === "queued" || job?.status === "running";

/**
 * Poll `job` until it ends, and render its progress with Cancel and Retry. `onChange` receives every new state,
 * `onDone` the job if it succeeds, and `onEnd` the job in any final state.
 */
export function JobProgress({ job: initialJob, ...handlers }) {
  return initialJob && html`<${PolledJob} key=${initialJob.id} initialJob=${initialJob} handlers=${handlers} />`;
}

function PolledJob({ initialJob, handlers }) {
  const [job, setJob] = useState(initialJob);
  const handlersRef = useRef();
  handlersRef.current = handlers;

  function updateJob(updatedJob) {
    if (!updatedJob) return;
    setJob(updatedJob);
    handlersRef.current.onChange?.(updatedJob);
    if (updatedJob.status === "done") handlersRef.current.onDone?.(updatedJob);
    if (!isJobActive(updatedJob)) handlersRef.current.onEnd?.(updatedJob);
  }
  useEffect(() => {
    if (!isJobActive(job)) {
      activeJobIds.delete(job.id);
      return undefined;
    }
    activeJobIds.add(job.id);
    let isPolling = true;
    const timer = setTimeout(async () => {
      const updatedJob = await api.get(`/jobs/${job.id}/`).catch((error) => attachPollError(job, error));
      if (isPolling) updateJob(updatedJob);
    }, POLL_INTERVAL_MS);
    return () => {
      isPolling = false;
      clearTimeout(timer);
    };
  }, [job]);

  const createActionHandler = (action) => async () =>
    updateJob(await runWithErrorToast(() => api.post(`/jobs/${job.id}/${action}/`)));
  return html`<div class="job stack tight" data-status=${job.status}>
    <div class="row">
      <strong class="grow">${job.title}</strong>
      <span class="badge ${TONES[job.status] ?? ""}" role="status">${job.status}</span>
      ${isJobActive(job) && html`<button class="small" onClick=${createActionHandler("cancel")}>Cancel</button>`}
      ${["failed", "cancelled"].includes(job.status) && html`<button class="small" onClick=${createActionHandler("retry")}>Retry</button>`}
    </div>
    ${isJobActive(job) && html`<progress aria-label=${job.title} value=${job.progress ?? 0} max="1" />`}
    ${isJobActive(job) && job.step && html`<p class="muted small">${job.step}</p>`}
    ${
      isJobActive(job) &&
      job.no_worker &&
      html`<p class="notice warn" role="alert">
      No worker has taken this job. Start one with <code>clinreview worker${job.queue === "encoder" && " --queue encoder"}</code>, and the job will run.
    </p>`
    }
    ${job.status === "failed" && html`<p class="notice bad" role="alert">${job.error}</p>`}
  </div>`;
}

/** Return a copy of `job` that shows the polling `error`. A 404 marks the job as failed. */
function attachPollError(job, error) {
  return error.status === 404 ? { ...job, status: "failed", error: error.message } : { ...job, step: error.message };
}

/**
 * Track one background job, and call `onDone` when it succeeds. `resume` is a query of `jobs/`, such as
 * `{name: "labels.compare"}`: a matching job that is still active when the component mounts is tracked again.
 * In the result, `start(path, body)` POSTs and polls the returned job, and `follow(job)` polls an existing one. `busy`
 * is true while it is active, `unfinished` is true until it has succeeded, and `view` renders its progress.
 */
export function useJob(onDone, resume = null) {
  const [job, setJob] = useState(null);
  const [starting, setStarting] = useState(false);
  useEffect(() => {
    if (resume) findUnfinishedJob(resume).then((resumedJob) => setJob((currentJob) => currentJob ?? resumedJob));
  }, []);
  async function startJob(path, body = {}) {
    setStarting(true);
    const startedJob = await runWithErrorToast(() => api.post(path, body));
    setStarting(false);
    if (startedJob) setJob(startedJob);
    if (startedJob?.status === "done") onDone?.(startedJob);
    return startedJob;
  }
  const view = html`<${JobProgress} job=${job} onChange=${setJob} onDone=${onDone} />`;
  return {
    job,
    start: startJob,
    follow: setJob,
    busy: starting || isJobActive(job),
    unfinished: Boolean(job) && job.status !== "done",
    view,
  };
}

/** Return the newest job that matches `query` and is active, or has failed since this page showed it. Otherwise null. */
async function findUnfinishedJob(query) {
  if (page.role === "annotator") return null; // annotators cannot list jobs
  const jobs = await api
    .get("jobs/", { ...query, name: [query.name].flat().join(), page_size: RECENT_JOB_COUNT })
    .catch(() => null);
  return jobs?.results.find((job) => isJobActive(job) || (job.status === "failed" && activeJobIds.has(job.id))) ?? null;
}

/** Undo the edit `batch` of a job, and report how many notes were skipped because of later edits. */
export async function undoBatch(batch) {
  const result = await runWithErrorToast(() => api.post(`batches/${batch}/undo/`));
  if (!result) return;
  const skippedCount = Object.keys(result.skipped).length;
  showToast(
    `Undone in ${formatCount(result.undone, "note")}.${skippedCount ? ` Later work builds on it in ${formatNumber(skippedCount)} more, which stay as they are.` : ""}`,
  );
}
