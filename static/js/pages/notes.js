// The note list. Its filters are stored in the URL, and passed on to the editor.

import {
  buildNoteUrl,
  buildProjectUrl,
  canManage,
  canReview,
  Empty,
  formatCount,
  formatNumber,
  html,
  KeyHelpButton,
  Loaded,
  mountPage,
  page,
  Pager,
  showDialog,
  Snippet,
  Term,
  useDebounced,
  useKeys,
  useLoad,
  useQuery,
  useRef,
} from "../lib/index.js";
import { DateOrderSelect, parseConditions } from "../labels/query.js";
import { MetadataFilters, MetadataHeading } from "./note-metadata.js";

const NO_FILTERS = { q: "", label: "", status: "", findings: "", set: "", meta: "", patient_of: "" };
const MAX_METADATA_COLUMNS = 3; // beside those that are filtered or sorted
const SEARCH_SYNTAX = /\sOR\s|\||\w\*(\s|$)|^".+"$/;
// Importing a table's yes/no columns completes a note's document labels, but not its spans.
const hasSpansAndLabels = page.schema.spans.length > 0 && page.schema.labels.length > 0;
const STATUS_FILTERS = {
  done: "Done",
  open: "Not done",
  started: "Started",
  new: "New",
  ...(hasSpansAndLabels && { "spans-open": "Spans not done" }),
};
const BADGES = {
  done: ["good", "Done"],
  "labels-done": hasSpansAndLabels ? ["accent", "Labels done"] : ["good", "Done"],
  started: ["accent", "Started"],
  new: ["", "New"],
};
const isBlind = page.role === "annotator";
const defaultLayer = page.layers.includes("predicted") ? "predicted" : page.layers[0];

function Filters({ query, updateQuery, search }) {
  const buildOptions = (names) => names.map((name) => [name, name]);
  const renderSelect = (name, title, emptyLabel, options) =>
    options.length > 0 &&
    html`
    <select aria-label=${title} value=${query[name]} onChange=${({ target }) => updateQuery({ [name]: target.value })}>
      ${emptyLabel && html`<option value="">${emptyLabel}</option>`}
      ${options.map(([value, text]) => html`<option value=${value}>${text}</option>`)}
    </select>`;
  const metadataOrders = page.metadata.names.flatMap((name) => [
    [`meta:${name}`, `By ${name}, ascending`],
    [`-meta:${name}`, `By ${name}, descending`],
  ]);
  return html`<div class="row" role="search">
    <input ref=${search} type="search" class="grow search" aria-label="Search" placeholder="Search: a phrase, smok* OR tobacco, or a note's name" maxlength="500"
      value=${query.q} onInput=${({ target }) => updateQuery({ q: target.value })} />
    ${renderSelect("label", "Label", "Any label", buildOptions(page.schema.spans.map(({ name }) => name)))}
    ${renderSelect("status", "Status", "Any status", Object.entries(STATUS_FILTERS))}
    ${renderSelect("set", "Note set", "Any set", buildOptions(page.sets))}
    ${!isBlind && html`<label><input type="checkbox" checked=${Boolean(query.findings)} onChange=${({ target }) => updateQuery({ findings: target.checked ? "true" : "" })} />Has likely errors</label>`}
    ${renderSelect("sort", "Order", query.patient_of && page.metadata.dates.length ? "By date" : "As imported", [["name", "By name"], ...(defaultLayer ? [["disagreement", "Most differences first"]] : []), ...metadataOrders])}
    ${
      page.layers.length > 1 &&
      renderSelect(
        "against",
        "Layer to compare with gold",
        null,
        page.layers.map((name) => [name, `Gold against ${name}`]),
      )
    }
  </div>`;
}

function NoteTable({ notes, query, updateQuery }) {
  const sortField = query.sort.replace(/^[^:]*:?/, "");
  const requestedFields = [...Object.keys(parseConditions(query.meta)), sortField].filter(Boolean);
  const fields = [...new Set([...page.metadata.names.slice(0, MAX_METADATA_COLUMNS), ...requestedFields])];
  const renderMetadata = ({ id, meta }, field) =>
    field === page.metadata.patient && meta[field]
      ? html`<button class="link" title="List this patient's notes in order" onClick=${() => updateQuery({ ...NO_FILTERS, sort: "", patient_of: id })}>${meta[field]}</button>`
      : meta[field];
  const filters = { ...query, page: null, layer: query.against };
  const renderCount = (count) =>
    count
      ? html`<span class="badge warn">${formatNumber(count)}</span>`
      : html`<span class="muted">${formatNumber(count)}</span>`;
  return html`<table class="notes">
    <thead><tr>
      <th>Note</th>
      ${fields.map((field) => html`<${MetadataHeading} field=${field} sort=${query.sort} onSort=${(sort) => updateQuery({ sort })} />`)}
      <th>Text</th><th>Status</th><th class="num"><${Term} name="span">Spans<//></th>
      ${defaultLayer && html`<th class="num"><${Term} definition="The number of annotations that differ between the gold and the layer “${query.against}”.">Differences<//></th>`}
      ${!isBlind && html`<th class="num"><${Term} name="likelyError">Likely errors<//></th>`}
    </tr></thead>
    <tbody>${notes.map(
      (note) => html`<tr key=${note.id}>
      <th scope="row" class="truncate"><a href=${buildNoteUrl(note.id, filters)}>${note.name}</a></th>
      ${fields.map((field) => html`<td class="nowrap"><div class="truncate metadata">${renderMetadata(note, field)}</div></td>`)}
      <td class="truncate muted"><${Snippet} flat text=${note.excerpt} marks=${note.hit ? [{ start: note.hit[0], end: note.hit[1] }] : []} /></td>
      <td><span class="badge ${BADGES[note.status][0]}">${BADGES[note.status][1]}</span></td>
      <td class="num">${formatNumber(note.spans)}</td>
      ${defaultLayer && html`<td class="num">${renderCount(note.disagreement)}</td>`}
      ${!isBlind && html`<td class="num">${renderCount(note.findings)}</td>`}
    </tr>`,
    )}</tbody>
  </table>`;
}

function NoNotes({ query, updateQuery }) {
  if (Object.keys(NO_FILTERS).some((name) => query[name]) || query.page > 1) {
    return html`<${Empty} title="No note matches"><button onClick=${() => updateQuery(NO_FILTERS)}>Clear the filters</button><//>`;
  }
  return html`<${Empty} title="No notes yet">${canManage && html`<a class="button primary" href=${buildProjectUrl("import/")}>Import notes</a>`}<//>`;
}

/** Open the dialog that labels every occurrence of `phrase`. Call `onChange` after a change or its undo. */
async function openPhraseDialog(phrase, onChange) {
  const [{ PhraseDialog }, { announceDecision, undoDecision }] = await Promise.all([
    import("../review/phrase.js"),
    import("../review/history.js"),
  ]);
  function handleFixed(decision) {
    announceDecision(decision, () => undoDecision(decision).then(onChange));
    onChange();
  }
  showDialog((closeDialog) => html`<${PhraseDialog} phrase=${phrase} onFixed=${handleFixed} onClose=${closeDialog} />`);
}

function focusAdjacentNote(step) {
  const links = [...document.querySelectorAll(".notes a")];
  /** @type {HTMLElement} */ (links[Math.max(0, links.indexOf(document.activeElement) + step)])?.focus();
}

function NotesPage() {
  const [query, updateQuery] = useQuery({
    ...NO_FILTERS,
    sort: "",
    date_order: "",
    against: defaultLayer ?? "",
    page: 1,
  });
  const notes = useLoad("notes/", { ...query, q: useDebounced(query.q, 80) });
  const search = useRef();
  useKeys("Notes", [
    { keys: "/", label: "Search", run: () => search.current.focus() },
    { keys: ["k", "j"], label: "Previous, next note", run: (event, index) => focusAdjacentNote(index ? 1 : -1) },
    { keys: "Enter", allowInInput: true, run: () => focusAdjacentNote(1) },
  ]);
  const count =
    notes.data &&
    (notes.data.count_is_exact
      ? formatCount(notes.data.count, "note")
      : `Over ${formatNumber(notes.data.count)} notes`);
  return html`<div class="page">
    <header class="page-head">
      <div class="row"><h1>Notes</h1><p role="status">${count}${query.sort === "disagreement" && count && ` in ${query.against}`}</p></div>
      ${canReview && query.q.trim() && !SEARCH_SYNTAX.test(query.q.trim()) && html`<button class="small" onClick=${() => openPhraseDialog(query.q.trim(), notes.reload)}>Label every place</button>`}
      <${KeyHelpButton} />
    </header>
    <${Filters} query=${query} updateQuery=${updateQuery} search=${search} />
    ${
      page.metadata.names.length > 0 &&
      html`<div class="row">
      <${MetadataFilters} query=${query} updateQuery=${updateQuery} />
      <${DateOrderSelect} value=${query.date_order} error=${notes.error} onChange=${(order) => updateQuery({ date_order: order })} />
    </div>`
    }
    <section class="card flush" aria-busy=${notes.loading}><${Loaded} from=${notes}>
      ${({ results }) => (results.length ? html`<${NoteTable} notes=${results} query=${query} updateQuery=${updateQuery} />` : html`<${NoNotes} query=${query} updateQuery=${updateQuery} />`)}
    <//></section>
    ${
      notes.data &&
      html`<${Pager} data=${notes.data} onPage=${(pageNumber) => {
        updateQuery({ page: pageNumber });
        scrollTo(0, 0);
      }} />`
    }
  </div>`;
}

mountPage(NotesPage);
