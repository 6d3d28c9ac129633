// The mention table's page: previews and exports one label's mentions, the list of all notes and the data dictionary.

import {
  buildApiUrl,
  buildNoteUrl,
  buildProjectUrl,
  Empty,
  formatNumber,
  html,
  Loaded,
  mountPage,
  page,
  Pager,
  useJob,
  useLoad,
  useQuery,
} from "../lib/index.js";

const TABLE_TITLES = { mentions: "Mentions", notes: "All notes", dictionary: "Data dictionary" };
const COUNT_TITLES = {
  mentions: "Mentions",
  notes: "Notes",
  notes_with_mentions: "Notes with a mention",
  checked_notes: "Notes checked by a person",
  unannotated_notes: "Notes not annotated",
};
const labels = page.schema.spans.map(({ name }) => name);

function MentionsPage() {
  return html`<div class="page wide">
    <header class="page-head"><div>
      <h1>Mention table</h1>
      <p>One row for each mention of a label, with the note's metadata, attributes, related spans and codes as columns.</p>
    </div></header>
    ${
      labels.length > 0
        ? html`<${StudyTables} />`
        : html`<section class="card"><${Empty} title="This project has no span labels">
          <p>Add one in the <a href=${buildProjectUrl("schema/")}>schema</a>. Document labels are in the <a href=${buildProjectUrl("cohort/")}>cohort</a>.</p>
        <//></section>`
    }
  </div>`;
}

function StudyTables() {
  const [query, setQuery] = useQuery({
    label: labels[0],
    layer: "",
    note_set: "",
    only_checked: "",
    table: "mentions",
  });
  const selection = {
    label: labels.includes(query.label) ? query.label : labels[0],
    layer: query.layer,
    note_set: query.note_set,
    only_checked: Boolean(query.only_checked),
  };
  const preview = useLoad("mentions/", { ...selection, table: query.table, page: query.page });
  const workbookJob = useJob(null, { name: "tables.export_workbook", mine: true });
  const isWorkbookReady = workbookJob.job?.status === "done";

  function changeSelection(changes) {
    if (isWorkbookReady) workbookJob.follow(null);
    setQuery(changes);
  }
  const renderSelect = (title, key, options) => html`<label class="field"><span>${title}</span>
    <select value=${key === "label" ? selection.label : query[key]} disabled=${workbookJob.busy} onChange=${(event) => changeSelection({ [key]: event.target.value })}>
      ${options.map(([value, text]) => html`<option value=${value}>${text ?? value}</option>`)}
    </select>
  </label>`;
  const toOptions = (names) => names.map((name) => [name]);

  return html`<div class="row bottom">
      ${renderSelect("Label", "label", toOptions(labels))}
      ${renderSelect("Layer", "layer", [["", "Gold where done, otherwise predictions"], ...toOptions(page.layers)])}
      ${page.note_sets.length > 0 && renderSelect("Note set", "note_set", [["", "All notes"], ...toOptions(page.note_sets)])}
      ${renderSelect("Notes", "only_checked", [
        ["", "Checked or not"],
        ["1", "Only checked"],
      ])}
      <span class="grow" />
      <a class="button" download href=${buildApiUrl("mentions/export/", { ...selection, table: query.table })} title="The table that is shown">Export CSV</a>
      ${
        isWorkbookReady
          ? html`<a class="button primary" download href=${buildApiUrl(`exports/${workbookJob.job.result.id}/file/`)} onClick=${() => setTimeout(() => workbookJob.follow(null))}>Download XLSX</a>`
          : html`<button disabled=${workbookJob.busy} title="All three tables in one workbook" onClick=${() => workbookJob.start("mentions/export/", selection)}>Export XLSX</button>`
      }
    </div>
    ${workbookJob.unfinished && html`<section class="card">${workbookJob.view}</section>`}
    <${Loaded} from=${preview}>${(data) => html`
      <div class="stats">${Object.entries(COUNT_TITLES).map(
        ([key, title]) => html`<div class="stat"><strong>${formatNumber(data.counts[key])}</strong>${title}</div>`,
      )}</div>
      <div class="tabs">${Object.entries(TABLE_TITLES).map(
        ([table, title]) =>
          html`<button aria-pressed=${query.table === table} onClick=${() => setQuery({ table })}>${title}</button>`,
      )}</div>
      <section class="card flush" aria-busy=${preview.loading}>
        <${PreviewTable} data=${data} table=${query.table} />
        ${data.count === 0 && html`<${Empty} title="This table has no rows"><p>Annotate notes, or predict from the project's overview.</p><//>`}
        ${data.count > data.page_size && html`<footer><${Pager} data=${data} onPage=${(number) => setQuery({ page: number })} /></footer>`}
      </section>`}<//>`;
}

function PreviewTable({ data, table }) {
  const classes = data.columns.map(({ type }) => (["text", "category"].includes(type) ? "" : "numeric"));
  const layerIndex = data.columns.findIndex(({ name }) => name === "layer");
  const buildRowUrl = ({ note, start, end, cells }) => {
    const layer = cells[layerIndex];
    return buildNoteUrl(note, { start, end, layer: layer === "gold" ? null : layer });
  };
  return html`<div class="mention-table ${table}" tabindex="0" role="region" aria-label=${TABLE_TITLES[table]}><table>
    <thead><tr>${data.columns.map(({ name, description }, index) => html`<th class=${classes[index]} title=${description}>${name}</th>`)}</tr></thead>
    <tbody>${data.results.map(
      (row) =>
        html`<tr>${row.cells.map(
          (cell, index) =>
            html`<td class=${classes[index]} title=${cell?.length > 40 ? cell : undefined}>${
              index === 0 && row.note ? html`<a href=${buildRowUrl(row)}>${cell}</a>` : cell
            }</td>`,
        )}</tr>`,
    )}</tbody>
  </table></div>`;
}

mountPage(MentionsPage);
