// The table of lexicon entries, with search, editing and bulk changes.

import {
  api,
  buildProjectUrl,
  Empty,
  formatCount,
  formatDateTime,
  formatNumber,
  formatRelativeTime,
  FormDialog,
  html,
  Loaded,
  Pager,
  runWithErrorToast,
  useDebounced,
  useKeys,
  useLayoutEffect,
  useLoad,
  useRef,
  useState,
} from "../lib/index.js";
import { announceChange } from "./changes.js";
import { EntryDialog } from "./entry-dialog.js";
import { CASE_RULES, describeEntry, describeReading, ENTRY_KINDS, PARTS_OF_SPEECH } from "./names.js";

export function Entries({ lexicon, query, setQuery, onChange }) {
  const { kind, order, page } = query;
  const q = useDebounced(query.q);
  const entries = useLoad("lexicon/entries/", { q, kind, order, page });
  const rows = entries.data?.results ?? [];
  const [checkedIds, setCheckedIds] = useState([]);
  const [rowIndex, setRowIndex] = useState(0);
  const [dialog, setDialog] = useState(null);
  const [searching, setSearching] = useState(false);
  const search = useRef();
  const current = rows[Math.min(rowIndex, rows.length - 1)];
  const filterKey = JSON.stringify([q, kind]);
  const [selectedFilterKey, setSelectedFilterKey] = useState(null);
  const matching =
    selectedFilterKey === filterKey && rows.length ? { q, kind: kind || null, count: entries.data.count } : null;
  const selectedEntries = rows.filter(({ id }) => matching || checkedIds.includes(id));
  const selectedCount = matching?.count ?? selectedEntries.length;
  const canChange = !lexicon.read_only;

  function handleChange() {
    setSelectedFilterKey(null);
    entries.reload();
    onChange();
  }
  async function removeEntries() {
    const ids = (selectedEntries.length ? selectedEntries : [current]).map(({ id }) => id);
    const result = await runWithErrorToast(() =>
      api.post("lexicon/entries/", matching ? { remove_matching: matching } : { remove: ids }),
    );
    if (result) announceChange(`Removed ${formatCount(result.size, "entry", "entries")}.`, result.change, handleChange);
  }
  function selectEntries(ids) {
    setSelectedFilterKey(null);
    setCheckedIds(ids);
  }
  function toggleEntry(id) {
    const ids = matching ? selectedEntries.map((entry) => entry.id) : checkedIds;
    selectEntries(ids.includes(id) ? ids.filter((other) => other !== id) : [...ids, id]);
  }
  const selectMatching = () => setSelectedFilterKey(filterKey);
  const openNewEntryDialog = () => setDialog({ entry: { form: q, kind: kind || "misspelling" } });
  useKeys("Entries", [
    { keys: "/", label: "Search", run: () => search.current.select() },
    { keys: ["Escape", "Enter"], allowInInput: true, when: searching, run: () => search.current.blur() },
    {
      keys: ["j", "k"],
      label: "Next, previous entry",
      run: (_, isBack) =>
        setRowIndex(Math.min(Math.max(rows.indexOf(current) + (isBack ? -1 : 1), 0), rows.length - 1)),
    },
    { keys: "n", label: "New entry", permitted: canChange, run: openNewEntryDialog },
    {
      keys: "e",
      label: "Edit",
      permitted: canChange,
      when: current,
      run: () => setDialog(selectedCount > 1 ? { bulk: true } : { entry: selectedEntries[0] ?? current }),
    },
    { keys: "x", label: "Select", permitted: canChange, when: current, run: () => toggleEntry(current.id) },
    { keys: "X", label: "Select all that match", permitted: canChange, when: current, run: selectMatching },
    { keys: "Delete", label: "Remove", permitted: canChange, when: current, run: removeEntries },
  ]);
  useLayoutEffect(() => {
    if (rowIndex) document.querySelector("tr.current")?.scrollIntoView({ block: "nearest" });
  }, [rowIndex]);

  return html`
    <div class="row">
      <input ref=${search} type="search" class="grow" aria-label="Search entries" placeholder="Search the entries, or look up any word  /"
        onFocus=${() => setSearching(true)} onBlur=${() => setSearching(false)} value=${query.q} onInput=${({ target }) => setQuery({ q: target.value })} />
      <select aria-label="Kind" value=${kind} onChange=${({ target }) => setQuery({ kind: target.value })}>
        <option value="">All kinds</option>
        ${Object.entries(ENTRY_KINDS).map(([key, { name }]) => html`<option value=${key}>${name} (${formatNumber(lexicon.counts[key] ?? 0)})</option>`)}
      </select>
      <select aria-label="Order" value=${order} onChange=${({ target }) => setQuery({ order: target.value })}>
        <option value="form">A to Z</option><option value="newest">Newest first</option>
      </select>
      ${
        selectedEntries.length > 0 &&
        html`
        ${selectedCount < entries.data.count && html`<button onClick=${selectMatching}>Select all ${formatNumber(entries.data.count)} that match</button>`}
        <button onClick=${() => setDialog({ bulk: true })}>Edit ${formatNumber(selectedCount)}</button>
        <button class="danger" onClick=${removeEntries}>Remove ${formatNumber(selectedCount)}</button>`
      }
      ${canChange && html`<button class="primary" onClick=${openNewEntryDialog}>New entry <kbd>n</kbd></button>`}
    </div>
    ${q.trim() && html`<${WordLookup} key=${lexicon} word=${q.trim()} onEdit=${canChange && ((entry) => setDialog({ entry, replacesSense: true }))} />`}
    <section class="card flush scroll"><${Loaded} from=${entries}>${(data) =>
      rows.length === 0
        ? html`
      <${Empty} title=${q || kind ? "No entry matches" : "No entries of your own yet"}>
        <p>English, drugs, disorders, findings and common abbreviations are built in.
          Add to them from <a href=${buildProjectUrl("words/")}>the word queue</a>, or import a list.</p>
      <//>`
        : html`
      <table class="entries"><thead><tr>
        ${
          canChange &&
          html`<td><input type="checkbox" aria-label="Select all on this page" checked=${selectedEntries.length === rows.length}
          onChange=${({ target }) => selectEntries(target.checked ? rows.map(({ id }) => id) : [])} /></td>`
        }
        <th>Written as</th><th>Kind</th><th>Read as</th><th>Details</th><th>Last change</th>
      </tr></thead><tbody>${rows.map(
        (entry) => html`<tr key=${entry.id} class=${entry === current ? "current" : ""}>
        ${canChange && html`<td><input type="checkbox" aria-label="Select ${entry.form}" checked=${selectedEntries.includes(entry)} onChange=${() => toggleEntry(entry.id)} /></td>`}
        <td>${canChange ? html`<button class="link" onClick=${() => setDialog({ entry })}>${entry.form}</button>` : entry.form}</td>
        <td class="muted">${ENTRY_KINDS[entry.kind].name}</td>
        <td>${entry.value}</td>
        <td class="muted small">${describeEntry(entry)}</td>
        <td class="small nowrap"><button class="link" title="History of ${entry.form}; last changed ${formatDateTime(entry.changed)}"
          onClick=${() => setQuery({ tab: "history", form: entry.form })}>${entry.user || "A command"}, ${formatRelativeTime(entry.changed)}</button></td>
      </tr>`,
      )}</tbody></table>
      <${Pager} data=${data} onPage=${(pageNumber) => setQuery({ page: pageNumber })} />`}<//></section>
    ${dialog?.entry && html`<${EntryDialog} entry=${dialog.entry} replacesSense=${dialog.replacesSense} gazetteers=${lexicon.gazetteers} onChange=${handleChange} onClose=${() => setDialog(null)} />`}
    ${dialog?.bulk && html`<${BulkDialog} entries=${selectedEntries} matching=${matching} onChange=${handleChange} onClose=${() => setDialog(null)} />`}`;
}

/** Show the lexicon's analysis of `word`, including built-in and imported entries. */
function WordLookup({ word, onEdit }) {
  const lookup = useLoad("words/look-up/", { word }).data;
  if (!lookup) return null;
  return html`<div class="notice row" role="status">
    <strong>${word}</strong>
    ${
      lookup.senses.length > 0
        ? html`<span>Short for</span>${lookup.senses.map((sense) =>
            onEdit
              ? html`<button class="small" title="Change this meaning" onClick=${() => onEdit(sense)}>${sense.value}</button>`
              : html`<span class="badge">${sense.value}</span>`,
          )}`
        : html`<span>${describeReading(lookup.status, lookup.reading)}</span>`
    }
    ${lookup.gazetteers.map((name) => html`<span class="badge">${name}</span>`)}
    ${lookup.status === "unknown" && lookup.suggestions.length > 0 && html`<span class="muted">Perhaps ${lookup.suggestions.join(", ")}</span>`}
  </div>`;
}

function BulkDialog({ entries, matching, onChange, onClose }) {
  const countText = formatCount(matching?.count ?? entries.length, "entry", "entries");
  async function saveChanges(fields) {
    const changes = Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== ""));
    const selection = matching ? { matching } : { ids: entries.map(({ id }) => id) };
    if (changes.plural) changes.plural = changes.plural === "yes";
    const { change } = await api.patch("lexicon/entries/", { ...selection, ...changes });
    announceChange(`Changed ${countText}.`, change, onChange);
  }
  const renderSelect = (label, name, options) => html`<label class="field"><span>${label}</span><select name=${name}>
    <option value="">Leave as it is</option>${options.map(([value, text]) => html`<option value=${value}>${text}</option>`)}
  </select></label>`;
  const includesKind = (kind) => (matching && !matching.kind) || entries.some((entry) => entry.kind === kind);
  return html`<${FormDialog} title="Edit ${countText}" onSubmit=${saveChanges} onClose=${onClose}>
    ${renderSelect(
      "Kind",
      "kind",
      Object.entries(ENTRY_KINDS).map(([kind, { name }]) => [kind, name]),
    )}
    <label class="field"><span>Read as (the correction, expansion, word list, type or dictionary form)</span><input name="value" placeholder="Leave as it is" /></label>
    ${
      includesKind("word") &&
      renderSelect(
        "Part of speech",
        "pos",
        PARTS_OF_SPEECH.map((pos) => [pos, pos]),
      )
    }
    ${includesKind("abbreviation") && renderSelect("Letter case", "case", Object.entries(CASE_RULES))}
    ${
      includesKind("abbreviation") &&
      renderSelect("A final s makes it plural", "plural", [
        ["yes", "Yes"],
        ["no", "No"],
      ])
    }
  <//>`;
}
