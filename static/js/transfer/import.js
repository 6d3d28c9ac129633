// The import page: upload, preview, import, report, undo.

import {
  api,
  buildProjectUrl,
  formatCount,
  FormDialog,
  html,
  JobProgress,
  Loaded,
  mountPage,
  runWithErrorToast,
  showDialog,
  useLoad,
  useState,
} from "../lib/index.js";
import { History } from "./history.js";
import { Preview } from "./preview.js";
import { Report, ReportDialog } from "./report.js";
import { Upload } from "./upload.js";

const STATUS_LABELS = { uploaded: "Not imported", storing: "Unfinished", done: "", undone: "Undone: removed" };
const getReportVerb = (entry) => (entry.status === "undone" ? "Removed" : "Imported");

function ImportPage() {
  const [listPage, setListPage] = useState(1);
  const imports = useLoad("imports/", { page: listPage, page_size: 20 });
  const [upload, setUpload] = useState(null);
  const [job, setJob] = useState(null);
  const [finishedId, setFinishedId] = useState(null);
  const [openedEntry, setOpenedEntry] = useState(null);

  function showUpload(entry) {
    setUpload(entry);
    setJob(null);
    setFinishedId(null);
    imports.reload();
  }
  function handleJobDone({ result }) {
    showUpload(null);
    setFinishedId(result.id);
  }
  const startJob = (path, body) => runWithErrorToast(async () => setJob(await api.post(path, body)));
  async function discardUpload(entry) {
    await runWithErrorToast(() => api.delete(`imports/${entry.id}/`));
    showUpload(null);
  }
  async function undoImport(entry) {
    const path = `imports/${entry.id}/undo/`;
    const preview = await runWithErrorToast(() => api.get(path));
    if (!preview) return;
    async function confirmUndo() {
      setFinishedId(null);
      setJob(await api.post(path, { confirm: true }));
    }
    await showDialog(
      (close) => html`
      <${FormDialog} title="Undo the import of ${entry.name}?" action="Undo import" danger onSubmit=${confirmUndo} onClose=${close}>
        <p>This removes its annotations and deletes ${formatCount(preview.notes, "note")}. Whatever has been edited since then stays.</p>
        ${preview.consequences.length > 0 && html`<ul>${preview.consequences.map((sentence) => html`<li>${sentence}</li>`)}</ul>`}
      <//>`,
    );
  }
  const renderActions = (entry) => html`
    ${
      entry.status === "uploaded" &&
      html`
      <button class="small" onClick=${() => showUpload(entry)}>Continue</button>
      <button class="small" onClick=${() => discardUpload(entry)}>Discard</button>`
    }
    ${entry.report.counts && html`<button class="small" onClick=${() => setOpenedEntry(entry)}>Report</button>`}
    ${["done", "storing"].includes(entry.status) && html`<button class="small" onClick=${() => undoImport(entry)}>Undo</button>`}`;

  return html`<div class="page">
    <header class="page-head"><div>
      <h1>Import</h1>
      <p>Notes, annotations for notes that are already here, or another system's output. You see it before anything is stored.</p>
    </div></header>
    ${job && html`<section class="card"><${JobProgress} job=${job} onChange=${setJob} onDone=${handleJobDone} /></section>`}
    ${finishedId && html`<${FinishedImport} key=${finishedId} id=${finishedId} />`}
    ${
      upload
        ? html`<${Preview} key=${upload.id} entry=${upload} busy=${["queued", "running"].includes(job?.status)}
      onStart=${(choices) => startJob(`imports/${upload.id}/start/`, choices)} onDiscard=${() => discardUpload(upload)} />`
        : html`
      <${Upload} onUploaded=${showUpload} />
      <${History} title="Earlier imports" empty="Each import is listed here with its report, and can be undone." from=${imports}
        onPage=${setListPage} followedJobId=${job?.id} describeStatus=${(entry) => STATUS_LABELS[entry.status]} renderActions=${renderActions} />`
    }
    ${openedEntry && html`<${ReportDialog} path="imports/${openedEntry.id}/" verb=${getReportVerb(openedEntry)} onClose=${() => setOpenedEntry(null)} />`}
  </div>`;
}

function FinishedImport({ id }) {
  return html`<${Loaded} from=${useLoad(`imports/${id}/`)}>${(entry) => html`<section class="card">
    <header>
      <h2>${entry.name}</h2>
      ${
        entry.status === "done" &&
        html`
        <a class="button" href=${buildProjectUrl("notes/")}>See the notes</a>
        <a class="button primary" href=${buildProjectUrl()}>What to do next</a>`
      }
    </header>
    <${Report} entry=${entry} verb=${getReportVerb(entry)} />
  </section>`}<//>`;
}

mountPage(ImportPage);
