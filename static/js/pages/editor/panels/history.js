import {
  Empty,
  ASSERTION_TYPE,
  formatAttributeValue,
  formatDateTime,
  formatLink,
  formatRelativeTime,
  html,
  Loaded,
  Pager,
  runWithErrorToast,
  truncateText,
  useLayoutEffect,
  useLoad,
  useState,
} from "../../../lib/index.js";
import { getAttributeValue } from "../attributes.js";
import { revertBatch } from "../commands/note.js";
import { quoteSpan } from "../spans.js";

const MAX_LINES = 4;

function* describeSpanChanges(quoteWords, previous, current) {
  if (!previous) return yield `Added ${quoteWords(current)} as ${current.label}`;
  if (!current) return yield `Removed ${quoteWords(previous)} (${previous.label})`;
  const hasChanged = (field) => JSON.stringify(previous[field]) !== JSON.stringify(current[field]);
  if (["start", "end", "fragments"].some(hasChanged)) yield `Resized ${quoteWords(previous)} to ${quoteWords(current)}`;
  if (hasChanged("label")) yield `Relabelled ${quoteWords(current)}: ${previous.label} → ${current.label}`;
  for (const name of Object.keys({ ...previous.attributes, ...current.attributes })) {
    const [from, to] = [previous, current].map((span) => formatAttributeValue(name, getAttributeValue(span, name)));
    if (from !== to) yield `${quoteWords(current)}${name === ASSERTION_TYPE.name ? "" : `, ${name}`}: ${from} → ${to}`;
  }
  if (hasChanged("remarks")) yield `Changed the comments on ${quoteWords(current)}`;
  if (hasChanged("links"))
    yield `${quoteWords(current)}: ${formatLink(previous.links?.[0])} → ${formatLink(current.links?.[0])}`;
  return undefined;
}

/** Return `[previous, current]` for each ID in `before` or `after`. A missing side is undefined. */
function pairItemsById(before = [], after = []) {
  const [previous, current] = [before, after].map((items) => new Map(items.map((item) => [item.id, item])));
  return [...new Set([...previous.keys(), ...current.keys()])].map((id) => [previous.get(id), current.get(id)]);
}

/** Describe the change from `before` to `after`, one line for each item. `text` is the note's text. */
function describeDelta(text, { before, after }) {
  const quoteWords = (span) => `“${truncateText(quoteSpan(text, span))}”`;
  const labels = Object.keys({ ...before.labels, ...after.labels });
  return [
    ...pairItemsById(before.spans, after.spans).flatMap(([previous, current]) => [
      ...describeSpanChanges(quoteWords, previous, current),
    ]),
    ...pairItemsById(before.relations, after.relations).map(([previous, current]) =>
      previous && current
        ? `Changed a relation: ${previous.label} → ${current.label}`
        : `${current ? "Added" : "Removed"} a ${(current ?? previous).label} relation`,
    ),
    ...labels.map((name) => `${name}: ${before.labels?.[name] ?? "no value"} → ${after.labels?.[name] ?? "no value"}`),
    ...(after.done ? [`Marked done: ${after.done.join(", ")}`] : []),
    ...(before.done ? [`Reopened: ${before.done.join(", ")}`] : []),
  ];
}

function HistoryEntry({ editor, entry: { batch, layer, user, when, reason, undone, delta, notes } }) {
  const lines = describeDelta(editor.text, delta);
  const undoEntry = () =>
    editor.enqueueCommand(() => runWithErrorToast(async () => editor.pushUndoStep(await revertBatch(editor, batch))));
  return html`<li class=${undone ? "undone" : ""}>
    <div class="row muted small">
      <span class="grow"><strong>${user ?? "A command"}</strong> in ${layer} · <time dateTime=${when} title=${formatDateTime(when)}>${formatRelativeTime(when)}</time></span>
      ${undone ? "undone" : editor.note.layers[layer]?.editable && html`<button class="small quiet" onClick=${undoEntry}>${notes > 1 ? `Undo in all ${notes} notes` : "Undo"}</button>`}
    </div>
    ${lines.slice(0, MAX_LINES).map((line) => html`<p>${line}</p>`)}
    ${lines.length > MAX_LINES && html`<p class="muted">and ${lines.length - MAX_LINES} more</p>`}
    ${reason && html`<p class="muted small">${reason}</p>`}
  </li>`;
}

function HistoryPanel({ editor }) {
  const [page, setPage] = useState(1);
  const history = useLoad(`notes/${editor.note.id}/history/`, { page, page_size: 30 });
  useLayoutEffect(() => {
    if (!history.loading || history.data) history.reload();
  }, [editor.note]);
  return html`<${Loaded} from=${history}>${(data) => html`
    ${data.count === 0 && html`<${Empty} title="No changes yet"><p>Each edit is listed here, with who made it and when.</p><//>`}
    <ol class="plain history">${data.results.map((entry) => html`<${HistoryEntry} key="${entry.batch} ${entry.layer} ${entry.version}" editor=${editor} entry=${entry} />`)}</ol>
    <${Pager} data=${data} onPage=${setPage} />`}<//>`;
}

export default { id: "history", title: "History", key: "h", View: HistoryPanel };
