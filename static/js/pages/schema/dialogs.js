// Dialogs that add, rename, merge, delete and edit schema entries.

import {
  api,
  buildNoteUrl,
  formatCount,
  formatNumber,
  FormDialog,
  html,
  splitValues,
  useLoad,
  useState,
} from "../../lib/index.js";

export const NOUNS = { spans: "span label", relations: "relation type", labels: "document label" };

function UsageSummary({ uses }) {
  if (!uses.data) return html`<p class="muted">${uses.error?.message ?? "Counting its uses…"}</p>`;
  const usageByLayer = Object.entries(uses.data).map(([layer, count]) => `${formatCount(count, "time")} in ${layer}`);
  return html`<p>${usageByLayer.length ? `It is used ${usageByLayer.join(", ")}.` : "Nothing uses it."}</p>`;
}

/** List the notes on which the document labels `source` and `target` disagree, and ask which value to keep. */
function MergeConflicts({ source, target }) {
  const { data, error } = useLoad("schema/rename/", { name: source, to: target });
  if (!data) return html`<p class="muted">${error?.message ?? "Comparing their values…"}</p>`;
  if (!data.count) return html`<p>They do not disagree on any note.</p>`;
  const choices = {
    target: `Keep the value of ${target}`,
    source: `Keep the value of ${source}`,
    neither: "Keep neither, and leave the label unanswered",
  };
  const renderConflict = (conflict) => html`<tr>
    <td><a href=${buildNoteUrl(conflict.note, { layer: conflict.layer, panel: "labels" })} target="_blank">${conflict.name}</a></td>
    <td>${conflict.layer}</td><td>${conflict.source_value}</td><td>${conflict.target_value}</td>
  </tr>`;
  return html`
    <p class="notice warn">
      ${source} and ${target} have ${formatCount(data.count, "conflict")}${data.count > data.examples.length && `; these are the first ${data.examples.length}`}.
      Open a note to correct it, or choose for all of them.
    </p>
    <div class="merge-conflicts" tabindex="0" role="region" aria-label="Conflicts"><table>
      <thead><tr><th>Note</th><th>Layer</th><th>${source}</th><th>${target}</th></tr></thead>
      <tbody>${data.examples.map(renderConflict)}</tbody>
    </table></div>
    <div class="stack" role="radiogroup" aria-label="Where they disagree">
      ${Object.entries(choices).map(([value, title]) => html`<label><input type="radio" name="keep" required value=${value} />${title}</label>`)}
    </div>`;
}

export function AddDialog({ kind, onAdd, onClose }) {
  const addEntry = ({ name, values }) =>
    onAdd({ name: name.trim(), ...(kind === "labels" && { values: splitValues(values) }) });
  return html`<${FormDialog} title="Add a ${NOUNS[kind]}" action="Add" onSubmit=${addEntry} onClose=${onClose}>
    <label class="field"><span>Name</span><input name="name" required maxlength="100" autocomplete="off" /></label>
    ${kind === "labels" && html`<label class="field"><span>Values</span><input name="values" required defaultValue="Y, N" /><small>Separate them with commas.</small></label>`}
  <//>`;
}

export function RenameDialog({ kind, entry: { name }, schema, onJob, onClose }) {
  const uses = useLoad("schema/uses/", { kind, name });
  const [newName, setNewName] = useState(name);
  const otherNames = (schema[kind] ?? []).map((item) => item.name).filter((other) => other !== name);
  const isMerging = otherNames.includes(newName.trim());
  const renameEntry = async ({ keep }) =>
    onJob(await api.post("schema/rename/", { kind, name, to: newName.trim(), keep }));
  return html`<${FormDialog} title="Rename or merge ${name}" action=${isMerging ? "Merge" : "Rename"} onSubmit=${renameEntry} onClose=${onClose}>
    <label class="field"><span>New name</span>
      <input required maxlength="100" autocomplete="off" list="other-names" value=${newName} onFocus=${({ target }) => target.select()} onInput=${({ target }) => setNewName(target.value)} />
      <small>Give the name of another ${NOUNS[kind]} to merge the two.</small>
    </label>
    <datalist id="other-names">${otherNames.map((other) => html`<option value=${other} />`)}</datalist>
    <${UsageSummary} uses=${uses} />
    ${isMerging && html`<p class="notice">Every ${name} becomes ${newName.trim()}, in every layer.</p>`}
    ${isMerging && kind === "labels" && html`<${MergeConflicts} key=${newName.trim()} source=${name} target=${newName.trim()} />`}
  <//>`;
}

export function DeleteDialog({ kind, entry: { name }, schema, onJob, onClose }) {
  const uses = useLoad("schema/uses/", { kind, name });
  const [replacement, setReplacement] = useState("");
  const total = Object.values(uses.data ?? {}).reduce((sum, count) => sum + count, 0);
  const orphanedTypes = (kind === "spans" ? (schema.relations ?? []) : [])
    .filter(({ pairs }) => pairs?.length && pairs.every((pair) => pair.includes(name)))
    .map((relation) => relation.name);
  async function deleteEntry({ confirm, keep }) {
    onJob(
      await (replacement
        ? api.post("schema/rename/", { kind, name, to: replacement, keep })
        : api.post("schema/delete/", { kind, name, confirm: Boolean(confirm) })),
    );
  }
  return html`<${FormDialog} title="Delete ${name}" action="Delete" danger onSubmit=${deleteEntry} onClose=${onClose}>
    <${UsageSummary} uses=${uses} />
    ${!replacement && orphanedTypes.length > 0 && html`<p>These relation types join no other labels, and are deleted with it: ${orphanedTypes.join(", ")}.</p>`}
    ${
      total > 0 &&
      html`
      <label class="field"><span>Replace it with</span>
        <select value=${replacement} onChange=${({ target }) => setReplacement(target.value)}>
          <option value="">Nothing</option>
          ${schema[kind].filter((item) => item.name !== name).map((item) => html`<option value=${item.name}>${item.name}</option>`)}
        </select>
      </label>
      ${replacement && kind === "labels" && html`<${MergeConflicts} key=${replacement} source=${name} target=${replacement} />`}
      ${!replacement && html`<label><input type="checkbox" name="confirm" required />Delete all ${formatNumber(total)} annotations${kind === "spans" && ", with their relations"}</label>`}`
    }
  <//>`;
}

export function PairsDialog({ entry, schema, onChange, onClose }) {
  const [pairs, setPairs] = useState(entry.pairs ?? []);
  const labels = (schema.spans ?? []).map(({ name }) => name);
  const renderEndpointSelect = (
    row,
    side,
    title,
  ) => html`<select class="grow" aria-label="${title} of pair ${row + 1}" value=${pairs[row][side]}
    onChange=${({ target }) => setPairs(pairs.with(row, pairs[row].with(side, target.value)))}>${labels.map((name) => html`<option value=${name}>${name}</option>`)}</select>`;
  return html`<${FormDialog} title="What ${entry.name} joins" onSubmit=${() => onChange((stored) => ({ ...stored, pairs }))} onClose=${onClose}>
    ${pairs.length === 0 && html`<p class="muted">With no pairs listed, it may join any two spans.</p>`}
    ${pairs.map(
      (pair, row) => html`<div class="row">
      ${renderEndpointSelect(row, 0, "Start")} → ${renderEndpointSelect(row, 1, "End")}
      <button type="button" class="small quiet" aria-label="Remove pair ${row + 1}" onClick=${() => setPairs(pairs.toSpliced(row, 1))}>✕</button>
    </div>`,
    )}
    <div><button type="button" disabled=${!labels.length} onClick=${() => setPairs([...pairs, [labels[0], labels[0]]])}>Add a pair</button></div>
  <//>`;
}
