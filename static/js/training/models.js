// Lists the project's active and earlier models, to activate or download them.

import { buildApiUrl, canReview, formatDateTime, formatNumber, FormDialog, html, showDialog } from "../lib/index.js";
import { describeEncoder, describeOrigin, ModelDetails } from "./model-details.js";
import { formatMethod, formatTask } from "./names.js";

function showDownloadDialog({ id, encoder }) {
  const startDownload = ({ format }) => location.assign(buildApiUrl(`models/${id}/download/`, { format }));
  return showDialog(
    (
      close,
    ) => html`<${FormDialog} title="Download this model?" action="Download" onSubmit=${startDownload} onClose=${close}>
    <p>A model holds words from the notes that it was trained on, which may include names. Treat the file as patient data. Licensed terminologies are left out.</p>
    ${
      encoder &&
      html`<div class="stack tight" role="radiogroup" aria-label="Format">
      <label class="row"><input type="radio" name="format" value="pipeline" defaultChecked /> The whole pipeline, which predicts as the project does</label>
      <label class="row"><input type="radio" name="format" value="huggingface" /> Only the encoder, as a Hugging Face directory</label>
    </div>`
    }
  <//>`,
  );
}

export function ModelTable({ models, job, onActivated }) {
  const activateModel = ({ id }) => job.start(`models/${id}/activate/`).then(onActivated);
  const resetSettings = ({ task }) => job.start("train/", { task, reset_settings: true });
  const renderActions = (model) => html`
    ${!model.active && html`<button class="small" disabled=${job.busy} onClick=${() => activateModel(model)}>Put back</button> `}
    ${model.active && model.promoted_run && !model.encoder && html`<button class="small" disabled=${job.busy} onClick=${() => resetSettings(model)}>Train with defaults</button> `}
    <button class="small" onClick=${() => showDownloadDialog(model)}>Download</button>`;
  return html`<section class="card flush" aria-label="Trained models">
    <table>
      <thead><tr><th class="num">Model</th><th>Task</th><th>Method</th><th>Origin</th><th>Trained</th><th class="num">Notes</th><th>Gold</th><th><span class="visually-hidden">Actions</span></th></tr></thead>
      <tbody>${models.map(
        (model) => html`<tr key=${model.id}>
        <td class="num">${model.id}</td><td class="nowrap">${formatTask(model.task)} ${model.active && html`<span class="badge good">in use</span>`}</td>
        <td>${formatMethod(model.method)}${model.encoder && html`<div class="muted small">${describeEncoder(model.encoder)}</div>`}</td>
        <td>${describeOrigin(model)}<${ModelDetails} model=${model} /></td>
        <td class="muted">${formatDateTime(model.created)}</td><td class="num">${formatNumber(model.notes)}</td><td class="nowrap">${model.gold}</td>
        <td class="num nowrap">${canReview && renderActions(model)}</td>
      </tr>`,
      )}</tbody>
    </table>
  </section>`;
}
