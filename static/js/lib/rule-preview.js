// The parts that the previews of triggers and recognizers share.

import { formatCount, formatNumber } from "./format.js";
import { useDebounced, usePreview } from "./load.js";
import { Pager } from "./pager.js";
import { html, useState } from "./preact.js";

const PAGE_SIZE = 25;
const DEBOUNCE_MS = 250;

/** Load the preview of `draft` from `path`. The last successful response stays while the next loads or fails. */
export function useRulePreview(path, draft) {
  const body = useDebounced(JSON.stringify(draft), DEBOUNCE_MS);
  const [view, setView] = useState({});
  const { show = null, page = 1 } = view.body === body ? view : {};
  const state = usePreview(path, { ...JSON.parse(body), show, page });
  return { ...state, page, selectView: (options) => setView({ body, ...options }) };
}

/** Return the sentence that says how many `notes` of the `total` a preview has read. */
export function describePreviewSample({ notes, total }) {
  const sample =
    notes < total ? `a sample of ${formatNumber(notes)} of ${formatCount(total, "note")}` : formatCount(notes, "note");
  return `On ${sample}, leaving out locked test splits.`;
}

/**
 * Render a tab for each of the `lists` of `preview`, whose current page is `children`, and the tab `tableTitle` with
 * `table`. Each value of `lists` starts with its title.
 */
export function PreviewTabs({ preview: { data, page, selectView }, lists, tableTitle, table, children }) {
  const [isTableShown, setIsTableShown] = useState(false);
  const count = data.counts[data.show];
  const pageData = { results: data.results, count, page, page_size: PAGE_SIZE, has_next: page * PAGE_SIZE < count };
  function selectList(show) {
    setIsTableShown(false);
    selectView({ show });
  }
  return html`<section class="card flush">
    <header><div class="segmented">
      ${Object.entries(lists).map(
        ([
          show,
          [title],
        ]) => html`<button aria-pressed=${!isTableShown && data.show === show} onClick=${() => selectList(show)}>
        ${title} <span class="badge">${formatNumber(data.counts[show])}</span></button>`,
      )}
      <button aria-pressed=${isTableShown} onClick=${() => setIsTableShown(true)}>${tableTitle}</button>
    </div></header>
    ${isTableShown ? table : children}
    ${!isTableShown && count > PAGE_SIZE && html`<footer><${Pager} data=${pageData} onPage=${(pageNumber) => selectView({ show: data.show, page: pageNumber })} /></footer>`}
  </section>`;
}
