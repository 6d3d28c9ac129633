// The consistency page: counts each phrase's occurrences by label, including unlabelled ones.

import {
  canReview,
  Empty,
  formatNumber,
  formatPercent,
  formatRelativeTime,
  getLabelColour,
  html,
  isJobActive,
  KeyHelpButton,
  Loaded,
  mountPage,
  page,
  Pager,
  Term,
  useDebounced,
  useEffect,
  useJob,
  useKeys,
  useLoad,
  useQuery,
  useRef,
  useState,
} from "../lib/index.js";
import { LabelOrNone } from "./change.js";
import { announceDecision, undoDecision } from "./history.js";
import { useCursor } from "./patterns.js";
import { PhraseDialog } from "./phrase.js";

const sortByCount = (labels) => Object.entries(labels).sort((a, b) => b[1] - a[1]);

function PhraseRow({ row, onOpen, cursorProps }) {
  const counts = [...sortByCount(row.labels), ...(row.unlabelled ? [["", row.unlabelled]] : [])];
  return html`<tr ...${cursorProps}>
    <td><button class="link" onClick=${() => onOpen(row)}>${row.phrase}</button></td>
    <td><div class="row">${counts.map(([label, count]) => html`<span class="nowrap"><${LabelOrNone} label=${label} /> ${formatNumber(count)}</span>`)}</div></td>
    <td><div class="shares" aria-hidden="true">${counts.map(
      ([label, count]) => html`
      <span style=${{ flexGrow: count, background: label ? getLabelColour(label) : null }} />`,
    )}
    </div></td>
    <td class="num">${formatPercent(1 - row.odd / row.total, 0)}</td>
    <td class="num">${formatNumber(row.total)}</td>
  </tr>`;
}

function describeEmptyTable({ at: countedAt }, searchText) {
  if (!countedAt && !canReview) return "Phrases are counted when a reviewer or a manager first opens this page.";
  if (searchText) return "No labelled phrase has these words. “Show every place” searches the notes themselves.";
  return "Phrases that recur in the gold’s finished notes are listed here.";
}

function ConsistencyPage() {
  const [query, setQuery] = useQuery({ q: "", label: "", order: "odd", page: 1 });
  const [dialogProps, setDialogProps] = useState(null);
  const table = useLoad("phrases/", { ...query, q: useDebounced(query.q) });
  const countJob = useJob(table.reload);
  const search = useRef();
  const openPhrase = (row) =>
    setDialogProps({ phrase: row.phrase, label: sortByCount(row.labels)[0]?.[0], onlyDone: true });
  const getCursorProps = useCursor("Consistency", table.data?.phrases.results ?? [], openPhrase);
  useKeys("Consistency", [{ keys: "/", label: "Search", run: () => search.current.focus() }]);

  const recountPhrases = () => countJob.start("phrases/");
  useEffect(() => {
    if (isJobActive(table.data?.job)) countJob.follow(table.data.job);
    else if (table.data?.outdated && canReview) recountPhrases();
  }, [table.data === null]);

  const handleFixed = (decision) => {
    announceDecision(decision, () => undoDecision(decision).then(recountPhrases));
    recountPhrases();
  };
  const searchText = query.q.trim();
  return html`<div class="page">
    <header class="page-head">
      <div><h1>Consistency</h1><p>How each phrase is labelled across <${Term} name="gold">the gold<//>. Open one to see every place and fix them together.</p></div>
      <${KeyHelpButton} />
      ${table.data?.at && html`<span class="muted">Counted ${formatRelativeTime(table.data.at)}</span>`}
      ${canReview && html`<button disabled=${countJob.busy} onClick=${recountPhrases}>Count again</button>`}
    </header>
    ${countJob.unfinished && html`<div class="card">${countJob.view}</div>`}
    <form class="row" onSubmit=${(event) => {
      event.preventDefault();
      if (searchText) setDialogProps({ phrase: searchText });
    }}>
      <input ref=${search} type="search" aria-label="Phrase" placeholder="Any word or phrase" value=${query.q} onInput=${(event) => setQuery({ q: event.target.value })} />
      <button disabled=${!searchText}>Show every place</button>
      <span class="grow" />
      <select aria-label="Label" value=${query.label} onChange=${(event) => setQuery({ label: event.target.value })}>
        <option value="">All labels</option>${page.schema.spans.map(({ name }) => html`<option value=${name}>${name}</option>`)}
      </select>
      <select aria-label="Order" value=${query.order} onChange=${(event) => setQuery({ order: event.target.value })}>
        <option value="odd">Least consistent first</option><option value="total">Commonest first</option>
      </select>
    </form>
    <section class="card flush"><${Loaded} from=${table}>${({ phrases: data }) =>
      data.results.length === 0
        ? html`<${Empty} title=${countJob.busy ? "Counting" : "No phrases"}><p>${describeEmptyTable(table.data, searchText)}</p><//>`
        : html`<table>
          <thead><tr><th>Phrase</th><th>Labels</th><th>Proportions</th><th class="num"><${Term} definition="The percentage of the places that have this phrase’s commonest label, or that have none if that is commoner.">Labelled alike<//></th><th class="num">Places</th></tr></thead>
          <tbody>${data.results.map((row, index) => html`<${PhraseRow} key=${row.phrase} row=${row} onOpen=${openPhrase} cursorProps=${getCursorProps(index)} />`)}</tbody>
        </table>
        ${(data.has_next || query.page > 1) && html`<footer><${Pager} data=${data} onPage=${(pageNumber) => setQuery({ page: pageNumber })} /></footer>`}`}
    <//></section>
    ${dialogProps && html`<${PhraseDialog} ...${dialogProps} onFixed=${handleFixed} onClose=${() => setDialogProps(null)} />`}
  </div>`;
}

mountPage(ConsistencyPage);
