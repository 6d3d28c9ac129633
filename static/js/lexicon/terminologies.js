// Lists the imported terminologies, and imports files.

import {
  api,
  buildQueryString,
  Empty,
  formatNumber,
  formatRelativeTime,
  html,
  requestConfirmation,
  runWithErrorToast,
  useJob,
  useState,
} from "../lib/index.js";
import { undoChange } from "./changes.js";

const CONTENTS = {
  "": "Tell from the file",
  misspelling: "Misspellings and corrections",
  abbreviation: "Abbreviations and expansions",
  gazetteer: "Items for a word list",
  word: "Words",
};

export function Terminologies({ lexicon, onChange }) {
  async function deleteTerminology({ id, title }) {
    const message = `Notes will no longer be matched against ${title}. Models trained with it keep their own copy. This cannot be undone.`;
    if (!(await requestConfirmation({ title: `Remove ${title}?`, message, action: "Remove", danger: true }))) return;
    await runWithErrorToast(() => api.delete(`lexicon/terminologies/${id}/`));
    onChange();
  }
  const rows = [
    ...lexicon.terminologies,
    ...lexicon.undone_terminologies.map((terminology) => ({ ...terminology, isUndone: true })),
    ...lexicon.site.terminologies.map((terminology) => ({ ...terminology, isSite: true })),
  ];
  return html`<div class="split">
    <section class="card flush scroll">
      <header><h2>Terminologies</h2></header>
      ${
        rows.length === 0
          ? html`<${Empty} title="Only the built-in vocabularies">
        <p>They hold English words, drugs, ICD-10-CM disorders and Human Phenotype Ontology findings.</p><//>`
          : html`
      <table><thead><tr><th>Name</th><th class="num">Terms</th><th class="num">Codes</th><th class="num">Entries</th><th>Imported</th><td /></tr></thead>
        <tbody>${rows.map(
          (terminology) => html`<tr key=${terminology.id}>
          <td>${terminology.title} ${terminology.licensed && html`<span class="badge warn" title="Stays in this project, and is left out of exports and downloaded models">licensed</span>`}
            ${terminology.isUndone && html`<span class="badge" title="Not in use. The history can redo its import.">undone</span>`}
            ${terminology.isSite && html`<span class="badge" title="From the site lexicon, which only the command line changes">site</span>`}</td>
          ${[terminology.terms, terminology.concepts, terminology.entries].map((count) => html`<td class="num">${formatNumber(count || null)}</td>`)}
          <td class="muted small">${terminology.user || "A command"}, ${formatRelativeTime(terminology.imported)}</td>
          <td class="num">${!lexicon.read_only && !terminology.isSite && html`<button class="small quiet" onClick=${() => deleteTerminology(terminology)}>Remove</button>`}</td>
        </tr>`,
        )}</tbody></table>`
      }
    </section>
    ${!lexicon.read_only && html`<${ImportForm} lexicon=${lexicon} onChange=${onChange} />`}
  </div>`;
}

function ImportForm({ lexicon, onChange }) {
  const importJob = useJob(onChange, { name: "lexicon.import_files" });
  const [kind, setKind] = useState("");
  const result = importJob.job?.status === "done" && importJob.job.result;
  function handleSubmit(event) {
    event.preventDefault();
    const fields = new FormData(event.target);
    importJob.start(
      `lexicon/import/${buildQueryString({ kind, gazetteer: fields.get("gazetteer"), encoding: fields.get("encoding") })}`,
      fields,
    );
  }
  function handleUndone() {
    importJob.follow(null);
    onChange();
  }
  return html`<section class="card"><header><h2>Import</h2></header>
    <form class="stack" onSubmit=${handleSubmit}>
      <p class="muted">UMLS (MRCONSO with MRSTY), SNOMED CT RF2, SPECIALIST LRABR, OBO, Moby, word lists, or CSV, TSV and XLSX tables. They may be zipped.</p>
      <label class="field"><span>Files</span><input type="file" name="file" multiple required /></label>
      <label class="field"><span>What a list with no header holds</span>
        <select value=${kind} onChange=${({ target }) => setKind(target.value)}>
          ${Object.entries(CONTENTS).map(([value, name]) => html`<option value=${value}>${name}</option>`)}
        </select></label>
      ${
        kind === "gazetteer" &&
        html`<label class="field"><span>Word list</span><input name="gazetteer" list="gazetteers" required />
        <datalist id="gazetteers">${lexicon.gazetteers.map((name) => html`<option value=${name} />`)}</datalist></label>`
      }
      <label class="field"><span>Encoding</span><select name="encoding">
        <option value="">Detect</option><option value="utf-8">UTF-8</option><option value="cp1252">Windows (Western)</option><option value="utf-16">UTF-16</option>
      </select></label>
      <div class="row"><button class="primary" disabled=${importJob.busy}>Import</button></div>
      ${importJob.view}
      ${
        result &&
        html`<div class="notice stack tight ${result.losses.length ? "warn" : "good"}" role="status">
        <div class="row between">
          <span>${result.outcome}</span>
          ${result.change && html`<button type="button" class="small" onClick=${() => undoChange(result.change, handleUndone)}>Undo</button>`}
        </div>
        ${result.details && html`<pre tabindex="0">${result.details}</pre>`}
      </div>`
      }
    </form>
  </section>`;
}
