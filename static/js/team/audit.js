// The audit trail: who viewed, changed, exported or deleted which note.

import { buildApiUrl, Empty, formatDateTime, html, Loaded, mountPage, Pager, useLoad, useQuery } from "../lib/index.js";

function AuditPage() {
  const [query, setQuery] = useQuery({ user: "", action: "", note: "", since: "", until: "", page: 1 });
  const events = useLoad("audit/", query);
  const actions = useLoad("audit/actions/").data ?? [];
  const bindInput = (name) => ({
    value: query[name],
    onChange: ({ target }) => setQuery({ [name]: target.value.trim() }),
  });
  const renderField = (name, label, type = "search") =>
    html`<label class="field"><span>${label}</span><input type=${type} ...${bindInput(name)} /></label>`;
  const renderRow = (event) => html`<tr>
    <td class="nowrap muted">${formatDateTime(event.created)}</td><td>${event.user || html`<span class="muted">a command</span>`}</td><td>${event.action}</td>
    <td>${event.note && html`<button class="link" onClick=${() => setQuery({ note: event.note })}>${event.note}</button>`}</td><td class="muted">${event.detail}</td>
  </tr>`;
  return html`<div class="page">
    <header class="page-head">
      <div><h1>Audit trail</h1><p>Who viewed, changed, exported or deleted which note. The trail holds no note text.</p></div>
      <a class="button" download href=${buildApiUrl("audit/export/", query)}>Export as CSV</a>
    </header>
    <div class="row bottom">
      ${renderField("user", "User")} ${renderField("note", "Note name")}
      <label class="field"><span>Action</span><select ...${bindInput("action")}>
        <option value="">any</option>${actions.map((action) => html`<option>${action}</option>`)}
      </select></label>
      ${renderField("since", "From", "date")} ${renderField("until", "To", "date")}
    </div>
    <${Loaded} from=${events}>${(data) => html`<section class="card flush">${
      data.results.length
        ? html`<table>
      <thead><tr><th>When</th><th>Who</th><th>Action</th><th>Note</th><th>Detail</th></tr></thead><tbody>${data.results.map(renderRow)}</tbody>
    </table>`
        : html`<${Empty} title="No events match" />`
    }</section>
    <${Pager} data=${data} onPage=${(page) => setQuery({ page })} />`}<//>
  </div>`;
}

mountPage(AuditPage);
