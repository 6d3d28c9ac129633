// The export page: exports a layer in a format, and reports what the format could not represent.

import {
  api,
  buildApiUrl,
  html,
  Loaded,
  mountPage,
  page,
  runWithErrorToast,
  useJob,
  useLoad,
  useQuery,
  useState,
} from "../lib/index.js";
import { History } from "./history.js";
import { Report, ReportDialog } from "./report.js";

const buildDownloadUrl = (entry) => buildApiUrl(`exports/${entry.id}/file/`);

function ExportPage() {
  const [choice, setChoice] = useQuery({ format: "jsonl", layer: "gold", set: "", only_done: "" });
  const [listPage, setListPage] = useState(1);
  const exports = useLoad("exports/", { page: listPage, page_size: 20 });
  const [finishedId, setFinishedId] = useState(null);
  const [openedEntry, setOpenedEntry] = useState(null);
  const exportJob = useJob(({ result }) => {
    setFinishedId(result.id);
    exports.reload();
  });

  function startExport(event) {
    event.preventDefault();
    setFinishedId(null);
    exportJob.start("exports/", {
      format: choice.format,
      layer: choice.layer,
      note_set: choice.set,
      only_done: Boolean(choice.only_done),
    });
  }
  async function deleteExport(entry) {
    await runWithErrorToast(() => api.delete(`exports/${entry.id}/`));
    if (entry.id === finishedId) setFinishedId(null);
    exports.reload();
  }
  const renderSelect = (title, key, options) => html`<label class="field"><span>${title}</span>
    <select value=${choice[key]} onChange=${(event) => setChoice({ [key]: event.target.value })}>
      ${options.map(([value, text]) => html`<option value=${value}>${text ?? value}</option>`)}
    </select>
  </label>`;
  const renderActions = (entry) => html`
    ${
      entry.status === "done" &&
      html`
      <a class="button small" href=${buildDownloadUrl(entry)} download>Download</a>
      <button class="small" onClick=${() => setOpenedEntry(entry)}>Report</button>`
    }
    <button class="small" onClick=${() => deleteExport(entry)}>Remove</button>`;

  return html`<div class="page">
    <header class="page-head"><div>
      <h1>Export</h1>
      <p>Download a layer with its notes. Every export is recorded in the audit trail.</p>
    </div></header>
    <form class="card" onSubmit=${startExport}>
      <div class="row bottom">
        ${renderSelect(
          "Format",
          "format",
          page.formats.map(({ name, title }) => [name, title]),
        )}
        ${renderSelect(
          "Layer",
          "layer",
          page.layers.map((name) => [name]),
        )}
        ${page.note_sets.length > 0 && renderSelect("Note set", "set", [["", "All notes"], ...page.note_sets.map((name) => [name])])}
        ${renderSelect("Status", "only_done", [
          ["", "Done or not"],
          ["1", "Only done"],
        ])}
        <button class="primary" disabled=${exportJob.busy}>Export</button>
      </div>
      <p class="muted">What this format keeps: ${page.formats.find(({ name }) => name === choice.format)?.keeps}</p>
      ${exportJob.unfinished && exportJob.view}
    </form>
    ${finishedId && html`<${FinishedExport} key=${finishedId} id=${finishedId} />`}
    <${History} title="On the server" empty="An export stays here for a week, or until you remove it." from=${exports}
      onPage=${setListPage} followedJobId=${exportJob.job?.id} describeStatus=${() => ""} renderActions=${renderActions} />
    ${openedEntry && html`<${ReportDialog} path="exports/${openedEntry.id}/" verb="Exported" onClose=${() => setOpenedEntry(null)} />`}
  </div>`;
}

function FinishedExport({ id }) {
  return html`<${Loaded} from=${useLoad(`exports/${id}/`)}>${(entry) => html`<section class="card">
    <header><h2>${entry.name}</h2><a class="button primary" href=${buildDownloadUrl(entry)} download>Download</a></header>
    <${Report} entry=${entry} verb="Exported" />
  </section>`}<//>`;
}

mountPage(ExportPage);
