import { api, buildProjectUrl, canReview, formatCount, FormDialog, html, Term, useQuery } from "../../lib/index.js";

export const countSpans = (layer) => Object.values(layer.spans).reduce((sum, count) => sum + count, 0);

function CopyDialog({ layer, onStarted, onClose }) {
  async function copyToGold({ overwrite, done }) {
    await api.post(`layers/${encodeURIComponent(layer.name)}/copy-to-gold/`, {
      overwrite: Boolean(overwrite),
      mark_done: Boolean(done),
    });
    onStarted();
  }
  return html`<${FormDialog} title="Copy ${layer.name} to gold" action="Copy" onSubmit=${copyToGold} onClose=${onClose}>
    <p>It has ${formatCount(layer.notes, "note")}. Those without gold take its annotations. One click under Jobs undoes the whole copy.</p>
    <label><input type="checkbox" name="overwrite" />Also replace the gold of notes that have some</label>
    <label><input type="checkbox" name="done" />Mark the copied notes done, so that models learn from them</label>
  <//>`;
}

export function Layers({ layers, onStarted }) {
  const [query, setQuery] = useQuery(); // other pages link to the dialog with `?copy=LAYER`
  const copying = canReview && layers.find(({ name, kind }) => name === query.copy && kind !== "gold");
  return html`<section class="card flush" aria-label="Layers">
    <header><h2><${Term} name="layer">Layers<//></h2></header>
    <ul class="list">${layers.map(
      (layer) => html`<li class="row">
      <div class="grow">
        ${layer.kind === "gold" ? html`<strong><${Term} name="gold">${layer.name}<//></strong>` : html`<strong>${layer.name}</strong> <span class="badge">${layer.kind}</span>`}
        <p class="muted small">${formatCount(layer.notes, "note")}, ${formatCount(countSpans(layer), "span")}</p>
        ${canReview && layer.kind !== "gold" && html`<a class="small" href=${buildProjectUrl("inbox/", { layer: layer.name })} aria-label="Check for errors in ${layer.name}">Check for errors</a>`}
      </div>
      ${canReview && layer.kind !== "gold" && html`<button class="small" aria-label="Copy to gold: ${layer.name}" onClick=${() => setQuery({ copy: layer.name })}>Copy to gold</button>`}
    </li>`,
    )}</ul>
    ${copying && html`<${CopyDialog} layer=${copying} onStarted=${onStarted} onClose=${() => setQuery({ copy: null })} />`}
  </section>`;
}
