// Lists the lexicon's changes with their authors, and undoes them.

import { Empty, formatDateTime, formatNumber, formatRelativeTime, html, Loaded, Pager, useLoad } from "../lib/index.js";
import { eraseName, undoChange } from "./changes.js";
import { describeEntry, ENTRY_KINDS } from "./names.js";

export function History({ lexicon, query, setQuery, onChange }) {
  const history = useLoad("lexicon/history/", { form: query.form, page: query.page });
  function handleChange() {
    history.reload();
    onChange();
  }
  return html`
    ${
      query.form &&
      html`<div class="row">
      <span>Changes to <strong>${query.form}</strong></span><button class="small" onClick=${() => setQuery({ form: "" })}>Show all</button>
    </div>`
    }
    <section class="card flush"><${Loaded} from=${history}>${(data) => html`
      ${data.results.length === 0 && html`<${Empty} title="No changes yet"><p>Each change is listed here, with who made it and when.</p><//>`}
      <ul class="list">${data.results.map(
        (change) => html`<li key=${change.id} class="stack tight">
        <div class="row">
          <strong class="grow">${change.summary}</strong>
          <span class="muted small">${change.user || "A command"} · <time dateTime=${change.created} title=${formatDateTime(change.created)}>${formatRelativeTime(change.created)}</time></span>
          ${change.undone && html`<span class="badge">undone</span>`}
          ${
            !change.undone &&
            !lexicon.read_only &&
            change.size > 0 &&
            html`
            <button class="small" onClick=${() => undoChange(change.id, handleChange)}>${change.size > 1 ? `Undo all ${formatNumber(change.size)}` : "Undo"}</button>`
          }
        </div>
        ${change.items.map(
          ({ before, after }) => html`<p class="muted small">
          ${(after ?? before).form}: ${before && html`<del>${formatEntry(before)}</del>`} ${after && html`<ins>${formatEntry(after)}</ins>`}
          ${
            !lexicon.read_only &&
            [before, after].some(isPerson) &&
            html` <button class="link" onClick=${() => eraseName((after ?? before).form, handleChange)}>Erase this name</button>`
          }
        </p>`,
        )}
      </li>`,
      )}</ul>
      <${Pager} data=${data} onPage=${(page) => setQuery({ page })} />`}<//></section>`;
}

const isPerson = (entry) => entry?.kind === "gazetteer" && entry.value === "person";

const formatEntry = (entry) =>
  [ENTRY_KINDS[entry.kind].name.toLowerCase(), entry.value, describeEntry(entry)].filter(Boolean).join(" · ");
