// Selects the list to review: the possible errors of one layer, or the disagreements between two layers.

import { api, buildProjectUrl, canReview, FormDialog, html, Loaded, Term, useLoad } from "../lib/index.js";

export const GOLD = "gold";

/** Return the entry of `summary.layers` for the layer `name` or for its corrected copy. */
export const findCheckableLayer = (summary, name) =>
  summary?.layers.find((layer) => [layer.name, layer.corrected].includes(name || GOLD));

export function ListChoice({ list, summary, onChoose }) {
  const lists = [
    ...summary.layers.map(({ name }) => ({ layer: name === GOLD ? "" : name, against: "" })),
    ...summary.comparisons,
  ];
  const selectedName = list.against ? list.layer : findCheckableLayer(summary, list.layer)?.name;
  const selectedIndex = lists.findIndex(
    ({ layer, against }) => (layer || GOLD) === selectedName && against === list.against,
  );
  const formatList = ({ layer, against }) =>
    against ? `Where ${layer} differs from ${against}` : `In ${layer || "the gold"}`;
  return (
    lists.length > 1 &&
    html`<select aria-label="List" value=${selectedIndex} onChange=${({ target }) => {
      onChoose(lists[target.value]);
      target.blur();
    }}>
    ${lists.map((entry, index) => html`<option value=${index}>${formatList(entry)}</option>`)}
  </select>`
  );
}

/** Explain where the fixes of the checked layer `name` go, and link to the step that makes them gold. */
export function CorrectedCopyNotice({ name, corrected }) {
  return html`<div class="notice row">
    <span class="grow">Fixes go to a copy, <strong>${corrected}</strong>. The <${Term} name="layer">layer<//> ${name} stays as it is, so its scores stay true.</span>
    ${canReview && html`<a class="button small" href=${buildProjectUrl("", { copy: corrected })}>Copy to gold…</a>`}
  </div>`;
}

export function CompareDialog({ onStarted, onClose }) {
  const project = useLoad("");
  const renderLayerSelect = (name, label, layers, defaultLayer) => html`<label class="field"><span>${label}</span>
    <select name=${name} required>${layers.map((layer) => html`<option selected=${layer === defaultLayer}>${layer.name}</option>`)}</select>
  </label>`;
  return html`<${FormDialog} title="Compare two layers" action="Compare" onClose=${onClose}
    onSubmit=${async (list) => onStarted(list, await api.post("comparisons/", list))}>
    <p class="muted">A layer is one set of annotations, such as the gold, an annotator’s or a model’s. This lists every place where two of them differ.</p>
    <${Loaded} from=${project}>${({ layers }) => html`
      ${renderLayerSelect(
        "layer",
        "Layer to correct",
        layers.filter((layer) => layer.editable),
      )}
      ${renderLayerSelect("against", "Against", layers, layers.at(-1))}`}
    <//>
  <//>`;
}
