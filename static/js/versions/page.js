// The gold versions page: creates, compares, restores and exports named versions.

import {
  api,
  buildApiUrl,
  buildNoteUrl,
  canManage,
  canReview,
  Empty,
  formatCount,
  formatDateTime,
  formatNumber,
  FormDialog,
  html,
  Loaded,
  mountPage,
  page,
  Pager,
  requestConfirmation,
  showDialog,
  showToast,
  undoBatch,
  useJob,
  useLoad,
  useQuery,
} from "../lib/index.js";

const sumCounts = (counts) => Object.values(counts).reduce((sum, count) => sum + count, 0);
const buildVersionPath = (name, action) => `versions/${encodeURIComponent(name)}/${action}/`;
const renderVersionOptions = (versions) => versions.map(({ name }) => html`<option>${name}</option>`);
const TONES = { added: "good", removed: "bad", changed: "warn" };

function VersionComparison({ versions }) {
  const [query, setQuery] = useQuery({ old: versions[0].name, new: "", page: 1 });
  const changes = useLoad("version-changes/", query);
  const renderRow = (change) => html`<tr>
    <td><a href=${buildNoteUrl(change.note, { start: change.start, end: change.end })}>${change.name}</a></td>
    <td class="nowrap"><span class="badge ${TONES[change.action]}">${change.action}</span> ${change.item}</td>
    <td>${change.before}</td><td>${change.after}</td>
  </tr>`;
  return html`<section class="card flush">
    <header><h2>Changes</h2><div class="row">
      <label class="row">From <select value=${query.old} onChange=${({ target }) => setQuery({ old: target.value })}>${renderVersionOptions(versions)}</select></label>
      <label class="row">to <select value=${query.new} onChange=${({ target }) => setQuery({ new: target.value })}>
        <option value="">the gold now</option>${renderVersionOptions(versions)}
      </select></label>
    </div></header>
    <${Loaded} from=${changes}>${(data) =>
      data.results.length
        ? html`<table>
      <thead><tr><th>Note</th><th>Change</th><th>Before</th><th>After</th></tr></thead><tbody>${data.results.map(renderRow)}</tbody>
    </table><${Pager} data=${data} onPage=${(pageNumber) => setQuery({ page: pageNumber })} />`
        : html`<${Empty} title="No differences" />`}<//>
  </section>`;
}

function VersionsPage() {
  const versions = useLoad("versions/");
  const versionJob = useJob(
    ({ kind, result }) => {
      if (kind === "restore_version") {
        const undoRestore = () => undoBatch(result.batch).then(versions.reload);
        showToast(`Restored the schema and ${formatCount(result.changed, "note")}.`, {
          action: { label: "Undo", run: undoRestore },
        });
      }
      versions.reload();
    },
    { name: ["versions.name_version", "versions.restore_version", "versions.export_version"] },
  );
  const showJobDialog = (title, action, path, fields) =>
    showDialog(
      (close) => html`
    <${FormDialog} title=${title} action=${action} onSubmit=${async (body) => versionJob.follow(await api.post(path, body))} onClose=${close}>${fields}<//>`,
    );
  const showNameDialog = () =>
    showJobDialog(
      "Name this version",
      "Save version",
      "versions/",
      html`
    <label class="field"><span>Name</span><input name="name" required maxlength="100" placeholder="v1.0" autocomplete="off" /></label>`,
    );
  const showExportDialog = ({ name }, earlierVersions) =>
    showJobDialog(
      `Export ${name}`,
      "Export",
      buildVersionPath(name, "export"),
      html`
    <p>One archive with the annotated notes, their counts, the annotators' agreement and the guidelines.</p>
    <label class="field"><span>Format</span><select name="format">
      ${Object.entries(page.formats).map(([format, title]) => html`<option value=${format}>${title}</option>`)}
    </select></label>
    <label class="field"><span>List the changes since</span><select name="since">${renderVersionOptions(earlierVersions)}<option value="">No list</option></select></label>`,
    );
  async function restoreVersion({ name }) {
    const message =
      "The gold and the schema go back to how they were then, and labels renamed since get their old names in every layer. This is one step, which you can undo.";
    if (await requestConfirmation({ title: `Restore ${name}?`, message, action: "Restore" }))
      versionJob.start(buildVersionPath(name, "restore"));
  }
  const renderRow = (version, index, allVersions) => html`<tr key=${version.name}>
    <td><strong>${version.name}</strong> ${version.is_current && html`<span class="badge good">same as now</span>`}</td>
    <td class="muted">${formatDateTime(version.created)}${version.user && ` by ${version.user}`}</td>
    <td class="num">${formatNumber(version.facts.notes)}${version.facts.deleted_notes > 0 && html` <span class="muted small">(${formatNumber(version.facts.deleted_notes)} deleted since)</span>`}</td>
    ${["spans", "relations", "labels"].map((kind) => html`<td class="num">${formatNumber(sumCounts(version.facts[kind]))}</td>`)}
    <td class="num nowrap">
      ${canReview && html`<button class="small" onClick=${() => showExportDialog(version, allVersions.slice(index + 1))}>Export</button> `}
      ${canManage && !version.is_current && html`<button class="small" onClick=${() => restoreVersion(version)}>Restore</button>`}
    </td>
  </tr>`;
  const isJobDone = versionJob.job?.status === "done";

  return html`<div class="page">
    <header class="page-head">
      <div><h1>Gold versions</h1><p>A version keeps the gold, schema and guidelines of one moment. Models and scores name the one behind them.</p></div>
      ${canReview && html`<button class="primary" disabled=${versionJob.busy} onClick=${showNameDialog}>Name a version</button>`}
    </header>
    ${versionJob.unfinished && html`<div class="card">${versionJob.view}</div>`}
    ${
      isJobDone &&
      versionJob.job.kind === "export_version" &&
      html`<p class="notice good row between" role="status">
      <span>${versionJob.job.result.report}</span><a class="button primary" download href=${buildApiUrl(`releases/${versionJob.job.id}/`)}>Download ${versionJob.job.result.name}</a>
    </p>`
    }
    <${Loaded} from=${versions}>${(rows) =>
      rows.length
        ? html`<section class="card flush"><table>
      <thead><tr><th>Version</th><th>Named</th>${["Notes", "Spans", "Relations", "Document labels"].map((title) => html`<th class="num">${title}</th>`)}
        <th><span class="visually-hidden">Actions</span></th></tr></thead>
      <tbody>${rows.map(renderRow)}</tbody>
    </table></section>${!versions.loading && html`<${VersionComparison} versions=${rows} />`}`
        : html`<div class="card"><${Empty} title="No versions yet">Name one before a round of corrections, to see afterwards what changed.<//></div>`}<//>
  </div>`;
}

mountPage(VersionsPage);
