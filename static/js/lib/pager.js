import { formatNumber } from "./format.js";
import { html } from "./preact.js";

/** Render Previous and Next for the paginated response `data`, or nothing if it has a single page. */
export function Pager({ data, onPage }) {
  const { page, page_size: pageSize, count, results, has_next: hasNext } = data;
  if (page === 1 && !hasNext) return null;
  const offset = (page - 1) * pageSize;
  const total = formatNumber(count) + (data.count_is_exact === false ? "+" : "");
  return html`<div class="row end pager">
    ${results.length > 0 && html`<span class="muted">${formatNumber(offset + 1)}–${formatNumber(offset + results.length)} of ${total}</span>`}
    <button class="small" disabled=${page === 1} onClick=${() => onPage(page - 1)}>Previous</button>
    <button class="small" disabled=${!hasNext} onClick=${() => onPage(page + 1)}>Next</button>
  </div>`;
}
