// Starts the annotation of a layer, and reports on the layers that the language model has written.

import {
  api,
  buildNoteUrl,
  buildProjectUrl,
  canReview,
  formatCount,
  formatDateTime,
  formatNumber,
  html,
  page,
  requestConfirmation,
  runWithErrorToast,
  showToast,
  useState,
} from "../lib/index.js";
import { formatPromptName } from "./prompt-names.js";

function RunForm({ status, isDisabled, job }) {
  const [request, setRequest] = useState({ layer: "llm", note_set: "", given: [] });
  const updateRequest = (changes) => setRequest((previous) => ({ ...previous, ...changes }));
  const promptName = formatPromptName(status.active_prompt).toLowerCase();
  async function startRun(event) {
    event.preventDefault();
    const noteCount = (page.note_sets.find(({ name }) => name === request.note_set) ?? page).note_count;
    const message = `${formatCount(noteCount, "note")} will be sent to ${status.host}, with finished notes as examples. A note that has already been answered with the same prompt is not sent again. The answers replace any predictions in the layer “${request.layer}”.`;
    if (await requestConfirmation({ title: `Send notes to ${status.host}?`, message, action: "Send" }))
      job.start("llm/runs/", request);
  }
  return html`<form class="row bottom" onSubmit=${startRun}>
    <label class="field"><span>Layer</span><input required maxlength="150" value=${request.layer} onInput=${({ target }) => updateRequest({ layer: target.value })} /></label>
    <label class="field"><span>Notes</span><select value=${request.note_set} onChange=${({ target }) => updateRequest({ note_set: target.value })}>
      <option value="">All notes</option>${page.note_sets.map(({ name }) => html`<option value=${name}>${name}</option>`)}
    </select></label>
    <label class="field"><span>Spans</span><select onChange=${({ target }) => updateRequest({ given: target.value ? [target.value] : [] })}>
      <option value="">Let the model find them</option><option value="concepts">Keep those of the gold</option>
    </select></label>
    <button class="primary" disabled=${isDisabled}>Annotate with ${status.active_prompt ? promptName : `the ${promptName}`}</button>
  </form>`;
}

function RunReport({ run }) {
  const { layer, failures, failed } = run;
  return html`<article class="stack tight llm-run">
    <div class="row">
      <h3 class="grow">Layer “${layer}” <span class="badge ${failed ? "warn" : "good"}">${formatNumber(run.notes)} of ${formatCount(run.notes + failed, "note")} done</span></h3>
      <a class="button small" href=${buildProjectUrl("inbox/", { layer })}>Check for errors</a>
      <a class="button small" href=${buildProjectUrl("evaluation/", { layer })}>Scores</a>
    </div>
    <p class="muted small">${formatPromptName(run.prompt)}, ${run.model} at ${run.host}, ${formatDateTime(run.created)}${run.note_set && `, note set ${run.note_set}`}</p>
    ${run.remarks.length > 0 && html`<ul>${run.remarks.map((remark) => html`<li>${remark}</li>`)}</ul>`}
    ${
      failures.length > 0 &&
      html`<details>
      <summary>Notes that are not done. Annotate again to retry them.</summary>
      <ul>${failures.map(({ id, name, cause }) => html`<li><a href=${buildNoteUrl(id)}>${name}</a>: ${cause}</li>`)}${failed > failures.length && html`<li>…</li>`}</ul>
    </details>`
    }
  </article>`;
}

async function deleteCachedResults(reload) {
  const message =
    "The next run will send every note again. Do this if the server now has another model under the same name. Layers are not changed.";
  if (!(await requestConfirmation({ title: "Forget the stored answers?", message, action: "Forget" }))) return;
  await runWithErrorToast(async () => {
    await api.delete("llm/cache/");
    showToast("The stored answers are deleted.");
  });
  reload();
}

export function Runs({ status, isUnsaved, job, reload }) {
  return html`<section class="card stack">
    <header>
      <h2>3. Annotate the notes</h2>
      ${canReview && status.cached_results > 0 && html`<button class="small" disabled=${job.busy} onClick=${() => deleteCachedResults(reload)}>Forget ${formatCount(status.cached_results, "stored answer")}</button>`}
    </header>
    ${canReview && html`<${RunForm} status=${status} isDisabled=${!status.host || isUnsaved || job.busy} job=${job} />`}
    ${job.unfinished && job.view}
    ${status.runs.map((run) => html`<${RunReport} key=${run.layer} run=${run} />`)}
    ${!status.runs.length && html`<p class="muted">The language model has not written a layer yet.</p>`}
  </section>`;
}
