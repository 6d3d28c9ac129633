// The project settings page: the guidelines, and project deletion.

import {
  api,
  canManage,
  FormDialog,
  html,
  mountPage,
  page,
  runWithErrorToast,
  showDialog,
  showToast,
} from "../lib/index.js";

function Guidelines() {
  async function saveGuidelines(event) {
    event.preventDefault();
    if (await runWithErrorToast(() => api.patch("", Object.fromEntries(new FormData(event.target)))))
      showToast("Guidelines saved.");
  }
  return html`<form class="card" onSubmit=${saveGuidelines}>
    <header><h2>Guidelines</h2><span class="muted">What to label, and how. Shown beside every note.</span></header>
    <textarea name="guidelines" aria-label="Guidelines" rows="14" readonly=${!canManage} defaultValue=${page.guidelines} />
    ${canManage ? html`<div class="row end"><button>Save guidelines</button></div>` : html`<p class="muted small">Only managers change the guidelines.</p>`}
  </form>`;
}

function showDeleteProjectDialog() {
  async function deleteProject({ name }) {
    await api.post("delete/", { name });
    location.assign("/");
  }
  showDialog(
    (
      close,
    ) => html`<${FormDialog} title="Delete this project" action="Delete for good" danger onSubmit=${deleteProject} onClose=${close}>
    <p>Its notes, annotations, possible errors, uploads, exports, models and audit trail are removed. This cannot be undone.
      ${" "}Backups, and models or exports that were downloaded, are not deleted.</p>
    <label class="field"><span>Type its name, ${page.project}, to confirm</span><input name="name" required autocomplete="off" /></label>
  <//>`,
  );
}

function SettingsPage() {
  return html`<div class="page narrow">
    <header class="page-head"><h1>Project settings</h1></header>
    <${Guidelines} />
    ${
      canManage &&
      html`<section class="card">
      <header>
        <div><h2>Delete the project</h2><p class="muted">Removes its notes and all work on them, for everyone.</p></div>
        <button class="danger" onClick=${showDeleteProjectDialog}>Delete this project…</button>
      </header>
    </section>`
    }
  </div>`;
}

mountPage(SettingsPage);
