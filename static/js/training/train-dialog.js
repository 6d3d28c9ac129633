// The dialog that trains one task: with its standard method, or by fine-tuning an encoder.

import { api, FormDialog, html, listSchemaTasks, Loaded, page, useLoad, useState } from "../lib/index.js";
import { EncoderFields, readEncoderFields } from "./encoder-fields.js";
import { ENCODER_METHOD, formatMethod, formatTask } from "./names.js";

const TASKS = listSchemaTasks(page.schema);

export function TrainDialog({ models, onStarted, onClose }) {
  const [task, setTask] = useState(TASKS[0] ?? "concepts");
  const [isEncoderRequested, setIsEncoderRequested] = useState(false);
  const [encoder, setEncoder] = useState(page.encoders.names[0]);
  const hasEncoderMethod = page.encoders.tasks.includes(task);
  const usesEncoder = hasEncoderMethod && isEncoderRequested;
  const estimate = useLoad(usesEncoder ? "train/estimate/" : null, { task, encoder });
  const activeModel = models.find((model) => model.active && model.task === task);

  async function startTraining(fields) {
    const options = usesEncoder ? { method: ENCODER_METHOD, ...readEncoderFields(fields) } : {};
    onStarted(await api.post("train/", { task, ...options }));
  }
  const renderMethod = (isEncoder, title, hint) => html`<label class="row">
    <input type="radio" name="method" checked=${usesEncoder === isEncoder} disabled=${isEncoder && !encoder}
      onChange=${() => {
        setIsEncoderRequested(isEncoder);
        setEncoder(page.encoders.names[0]);
      }} />
    <span class="grow">${title} <span class="muted small">${hint}</span></span></label>`;

  return html`<${FormDialog} title="Train a model" action=${usesEncoder ? "Fine-tune" : "Train"} onSubmit=${startTraining} onClose=${onClose}>
    <label class="field"><span>Task</span><select value=${task} onChange=${({ target }) => setTask(target.value)}>
      ${(TASKS.length ? TASKS : [task]).map((name) => html`<option value=${name}>${formatTask(name)}</option>`)}
    </select></label>
    ${
      hasEncoderMethod &&
      html`<div class="stack tight" role="radiogroup" aria-label="Method">
      ${renderMethod(false, "Standard model", "Trains in seconds or minutes.")}
      ${renderMethod(true, formatMethod(ENCODER_METHOD), page.encoders.unavailable || "Can be more accurate, and is much slower.")}
    </div>`
    }
    ${
      usesEncoder &&
      html`<${EncoderFields} onEncoderChange=${setEncoder} />
      <${Loaded} from=${estimate}>${({ message }) => html`<p class="notice" role="status">${message}</p>`}<//>`
    }
    <p class="muted small">
      The new model then predicts every note.
      ${activeModel && ` It replaces ${activeModel.encoder ? "the fine-tuned encoder" : "the model"} in use, which you can put back.`}
    </p>
  <//>`;
}
