// Named sets of notes: samples, saved searches and locked test splits.

import {
  api,
  buildProjectUrl,
  canManage,
  canReview,
  Empty,
  formatCount,
  formatNumber,
  FormDialog,
  html,
  Loaded,
  page,
  runWithErrorToast,
  showDialog,
  Term,
  useLoad,
} from "../lib/index.js";

function showNewSetDialog(sets) {
  async function createSet({ size, seed, annotated, ...fields }) {
    await api.post("sets/", {
      ...fields,
      size: size ? Number(size) : null,
      seed: Number(seed),
      annotated: JSON.parse(annotated),
    });
    sets.reload();
  }
  showDialog(
    (close) => html`<${FormDialog} title="New note set" action="Save set" onSubmit=${createSet} onClose=${close}>
    <label class="field"><span>Name</span><input name="name" required maxlength="100" autocomplete="off" /></label>
    <div class="row">
      <label class="field grow"><span>From</span><select name="within">
        <option value="">All notes</option>${(sets.data ?? []).map(({ name }) => html`<option>${name}</option>`)}
      </select></label>
      <label class="field grow"><span>Whose gold is</span><select name="annotated">
        <option value="null">done or not</option><option value="true">done</option><option value="false">not done</option>
      </select></label>
    </div>
    <label class="field"><span>That contain</span><input name="search" placeholder="any text" autocomplete="off" /></label>
    <div class="row">
      <label class="field grow"><span>Sample size</span><input name="size" type="number" min="1" placeholder="all of them" /></label>
      <label class="field grow"><span>Counted in</span><select name="by"><option value="note">notes</option><option value="patient">patients</option></select></label>
      <label class="field grow"><span><${Term} definition="The same number draws the same random sample again.">Seed<//></span><input name="seed" type="number" min="0" required defaultValue="0" /></label>
    </div>
    <label class="field"><span><${Term} definition="Keep the proportions of its values the same in the sample as in all the notes.">Stratify<//> by a document label or metadata key</span><input name="stratify_by" list="strata" autocomplete="off" /></label>
    <datalist id="strata">${page.schema.labels.map(({ name }) => html`<option value=${name} />`)}</datalist>
  <//>`,
  );
}

function HoldoutSummary() {
  const counts = useLoad("evaluation/holdout/");
  return html`<footer class="muted"><${Loaded} from=${counts}>${({ locked, related, remaining }) =>
    `Held out: ${formatCount(locked, "locked note")}, and ${formatNumber(related)} more of the same patients or with nearly the same text. Models can learn from the other ${formatNumber(remaining)}.`}<//></footer>`;
}

export function NoteSets({ sets }) {
  const lockedNames = (sets.data ?? []).filter((set) => set.locked).map((set) => set.name);
  const createRequestHandler =
    (method, { name }, body) =>
    () =>
      runWithErrorToast(() => api[method](`sets/${encodeURIComponent(name)}/`, body)).then(sets.reload);
  const renderRow = (set) => html`<tr key=${set.name}>
    <td><a href=${buildProjectUrl("notes/", { set: set.name })}>${set.name}</a> ${set.locked && html`<span class="badge warn" title="Nothing learns from these notes, from their patients' other notes or from near-copies">locked test split</span>`}</td>
    <td class="num">${formatNumber(set.notes)}</td>
    <td class="muted">${set.origin}</td>
    <td class="num nowrap">
      <a class="button small quiet" href=${buildProjectUrl("export/", { set: set.name })}>Export</a>
      ${canManage && html`<button class="small quiet" onClick=${createRequestHandler("patch", set, { locked: !set.locked })}>${set.locked ? "Unlock" : "Lock as test split"}</button>`}
      ${canManage && !set.locked && html`<button class="small quiet danger" onClick=${createRequestHandler("delete", set)}>Forget</button>`}
    </td>
  </tr>`;
  return html`<section class="card flush">
    <header><h2>Note sets</h2>${canReview && html`<button onClick=${() => showNewSetDialog(sets)}>New set</button>`}</header>
    <${Loaded} from=${sets}>${(rows) =>
      rows.length
        ? html`<table>
      <thead><tr><th>Name</th><th class="num">Notes</th><th>Drawn as</th><th><span class="visually-hidden">Actions</span></th></tr></thead>
      <tbody>${rows.map(renderRow)}</tbody>
    </table>`
        : html`<${Empty} title="No sets yet">Draw a sample or save a search, to assign it, export it, or lock it so that nothing learns from it.<//>`}<//>
    ${lockedNames.length > 0 && html`<${HoldoutSummary} key=${JSON.stringify(lockedNames)} />`}
  </section>`;
}
