// Configures the CNN's variants and pretrained vectors.

import {
  api,
  buildApiUrl,
  canReview,
  formatCount,
  formatPercent,
  html,
  requestConfirmation,
  runWithErrorToast,
  useJob,
} from "../lib/index.js";

const VARIANTS = {
  words_only: ["Words only", "Ignore the medical concepts that the lexicon finds in a note."],
  all_concepts: ["All concepts", "Read every concept, not only diseases, symptoms, procedures, drugs and the like."],
  network_per_label: [
    "One network per label",
    "As in the published method. It takes many times longer than one shared network.",
  ],
};
const KINDS = { words: "Word vectors", concepts: "Concept vectors" };

export function CnnSettings({ setup, change, reload }) {
  const uploadJob = useJob(reload, { name: "labels.load_vectors" });
  return html`<section class="card">
    <header><h2>Neural network settings</h2></header>
    ${Object.entries(VARIANTS).map(
      ([name, [title, description]]) => html`<label>
      <input type="checkbox" checked=${setup[name]} disabled=${!canReview} onChange=${(event) => change({ [name]: event.target.checked })} />
      <span><strong>${title}.</strong> <span class="muted">${description}</span></span>
    </label>`,
    )}
    <hr />
    ${Object.keys(KINDS).map((kind) => html`<${VectorUpload} kind=${kind} file=${setup.vectors[kind]} job=${uploadJob} reload=${reload} />`)}
    ${uploadJob.unfinished && uploadJob.view}
    <p class="muted small">Vectors tell the network which words or concepts have similar meanings. Formats: word2vec text or binary, GloVe text, or CSV; gzipped or not. Concept vectors are keyed by concept id, such as a UMLS CUI.</p>
  </section>`;
}

function VectorCoverage({ concepts, covered }) {
  return html`<p class=${2 * covered < concepts ? "notice warn" : "muted small"}>
    When loaded, they covered ${formatPercent(covered / concepts)} of the ${formatCount(concepts, "concept")} in a sample of the notes. The network reads the others as zeros.
    ${2 * covered < concepts && " CUI vectors need UMLS in the lexicon, because few built-in concepts have a CUI."}
  </p>`;
}

function VectorUpload({ kind, file, job, reload }) {
  const url = buildApiUrl("labels/vectors/", { kind });
  async function uploadVectors({ target }) {
    if (!target.files.length) return;
    const form = new FormData();
    form.append("file", target.files[0]);
    await job.start(url, form);
    target.value = "";
  }
  async function deleteVectors() {
    const isConfirmed = await requestConfirmation({
      title: `Remove ${file.name}?`,
      message: "Vectors will be learned from the notes instead.",
      action: "Remove",
      danger: true,
    });
    if (!isConfirmed) return;
    await runWithErrorToast(() => api.delete(url));
    reload();
  }
  return html`<div class="stack tight">
    <div class="row">
      <strong>${KINDS[kind]}</strong>
      <span class="muted grow truncate">${file ? `${file.name}: ${formatCount(file.count, "vector")} of width ${file.width}` : "learned from this project's notes"}</span>
      ${canReview && file && html`<button class="small quiet" aria-label="Remove the ${KINDS[kind].toLowerCase()}" onClick=${deleteVectors}>Remove</button>`}
    </div>
    ${file?.coverage && html`<${VectorCoverage} ...${file.coverage} />`}
    ${canReview && html`<input type="file" aria-label="Load ${KINDS[kind].toLowerCase()}" disabled=${job.busy} onChange=${uploadVectors} />`}
  </div>`;
}
