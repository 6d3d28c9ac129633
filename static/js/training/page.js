// The Models page: trains a model, and lists those that the project has.

import { canReview, Empty, html, Loaded, mountPage, Term, useJob, useLoad, useState } from "../lib/index.js";
import { ModelTable } from "./models.js";
import { TrainDialog } from "./train-dialog.js";

function ModelsPage() {
  const models = useLoad("models/", { all: true });
  const job = useJob(models.reload, { name: ["training.train", "training.predict", "experiments.promote"] });
  const [isDialogOpen, setIsDialogOpen] = useState(false);
  const renderModels = (data) =>
    data.length
      ? html`<${ModelTable} models=${data} job=${job} onActivated=${models.reload} />`
      : html`<div class="card"><${Empty} title="No trained models yet">
        Until one is trained on notes that are marked done, the built-in rules make the predictions.
      <//></div>`;
  return html`<div class="page wide">
    <header class="page-head">
      <div><h1>Models</h1><p>Each task has one model in use, which has learned from the <${Term} name="gold">gold<//>. Earlier ones can be put back.</p></div>
      ${canReview && html`<button class="primary" disabled=${!models.data} onClick=${() => setIsDialogOpen(true)}>Train a model</button>`}
    </header>
    ${job.unfinished && html`<section class="card">${job.view}</section>`}
    <${Loaded} from=${models}>${renderModels}<//>
    ${isDialogOpen && html`<${TrainDialog} models=${models.data} onStarted=${job.follow} onClose=${() => setIsDialogOpen(false)} />`}
  </div>`;
}

mountPage(ModelsPage);
