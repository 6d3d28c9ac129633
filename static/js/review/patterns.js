// Lists the patterns (groups of findings with one decision), and previews and applies one in a dialog.

import {
  api,
  canReview,
  Dialog,
  Empty,
  formatCount,
  formatNumber,
  html,
  Loaded,
  Pager,
  runWithErrorToast,
  useEffect,
  useKeys,
  useLoad,
  useState,
} from "../lib/index.js";
import { ignoreRepeats } from "./repeat-guards.js";
import { formatLikelihood, KindBadge } from "./change.js";
import { BulkChangePreview, createDialogKeyHandler, useCheckedItems } from "./preview.js";

const MAX_LISTED_FINDINGS = 1000;
const PAGE_SIZE = 100;

export function PatternDialog({ list, pattern, title, onDecided, onClose }) {
  const request = useLoad("findings/", { ...list, pattern, limit: MAX_LISTED_FINDINGS, context: 60 });
  const items = request.data?.results ?? [];
  const selection = useCheckedItems(items);
  const [busy, setBusy] = useState(false);
  const isReady = canReview && !busy && !request.loading && selection.checked.length > 0;

  async function decidePattern(verdict) {
    setBusy(true);
    const takes = Object.fromEntries(selection.checked.map((item) => [item.id, item.takes.length]));
    const decision = await runWithErrorToast(() =>
      api.post("decisions/", { verdict, findings: selection.checked.map((item) => item.id), takes }),
    );
    setBusy(false);
    if (!decision) return request.reload();
    onDecided(decision);
    return onClose();
  }
  const acceptChecked = () => decidePattern("accepted");
  const dismissChecked = () => decidePattern("dismissed");
  return html`<div onKeyDown=${createDialogKeyHandler({ a: isReady && acceptChecked, d: isReady && dismissChecked })}>
    <${Dialog} wide title=${title} onClose=${onClose}>
      <p class="muted">Each place is shown as it would become. Untick the exceptions; they stay in the list.</p>
      <${Loaded} from=${request}>${({ more }) => html`
        <${BulkChangePreview} items=${items} layer=${items[0]?.layer} selection=${selection} isEditable=${canReview} />
        ${more && html`<p class="notice">These are the first ${formatNumber(items.length)} places. Decide them, then open the group again.</p>`}`}
      <//>
      <div class="row end">
        <button onClick=${onClose}>Close <kbd>Esc</kbd></button>
        ${
          canReview &&
          html`
          <button disabled=${!isReady} onClick=${ignoreRepeats(dismissChecked)}>Dismiss ticked <kbd>d</kbd></button>
          <button class="primary" disabled=${!isReady} onClick=${ignoreRepeats(acceptChecked)}>Apply to ${formatCount(selection.checked.length, "place")} <kbd>a</kbd></button>`
        }
      </div>
    <//>
  </div>`;
}

/**
 * Track a cursor over `rows`: j and k move it, and Enter calls `onOpen`. Return a function from a row index to its
 * props.
 */
export function useCursor(title, rows, onOpen) {
  const [requestedIndex, setRequestedIndex] = useState(0);
  const index = Math.max(0, Math.min(requestedIndex, rows.length - 1));
  useKeys(title, [
    { keys: ["j", "ArrowDown"], label: "Next row", run: () => setRequestedIndex(index + 1) },
    { keys: ["k", "ArrowUp"], label: "Previous row", run: () => setRequestedIndex(index - 1) },
    { keys: "Enter", label: "Show its places", when: rows.length > 0, run: () => onOpen(rows[index]) },
  ]);
  return (row) => (row === index ? { class: "current", ref: requestedIndex > 0 ? scrollIntoView : null } : {});
}

export const scrollIntoView = (element) => element?.scrollIntoView({ block: "nearest" });

export function Patterns({ filters, round, onOpen }) {
  const [pageNumber, setPageNumber] = useState(1);
  useEffect(() => setPageNumber(1), [JSON.stringify(filters)]);
  const patterns = useLoad("patterns/", { ...filters, round, offset: (pageNumber - 1) * PAGE_SIZE, limit: PAGE_SIZE });
  const getCursorProps = useCursor("Groups", patterns.data?.results ?? [], onOpen);
  return html`<section class="card flush"><${Loaded} from=${patterns}>${({ results, count, more }) =>
    count === 0
      ? html`<${Empty} title="No groups"><p>When two or more places need the same fix, they appear here, and one decision covers them all.</p><//>`
      : html`<table>
      <thead><tr><th>What the places have in common</th><th>Kind</th><th class="num">Places</th><th class="num">Likely an error</th></tr></thead>
      <tbody>${results.map(
        (row, index) => html`<tr key=${row.pattern} ...${getCursorProps(index)}>
        <td><button class="link" onClick=${() => onOpen(row)}>${row.title}</button></td>
        <td><${KindBadge} item=${row} /></td>
        <td class="num">${formatNumber(row.size)}</td>
        <td class="num">${formatLikelihood(row.score)}</td>
      </tr>`,
      )}</tbody>
    </table>
    ${(more || pageNumber > 1) && html`<footer><${Pager} data=${{ page: pageNumber, page_size: PAGE_SIZE, count, results, has_next: more }} onPage=${setPageNumber} /></footer>`}`}<//></section>`;
}
