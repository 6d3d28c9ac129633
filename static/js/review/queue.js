// Holds one page of the ranked findings, with one row for each pattern. A decision is applied locally at once and sent
// in the background, in order. The page is then reloaded, because decisions and retraining re-rank it.

import { api, showToast, useLayoutEffect, useRef, useState } from "../lib/index.js";

export const PAGE_SIZE = 40;
const FINDINGS_PER_PATTERN = 2; // the second is prefetched, to replace the first once that is decided
const RELOAD_DELAY_MS = 150;

class FindingQueue {
  /** The findings of this page, in rank order, or null until it has loaded. */
  items = null;
  /** The first of `items` in each pattern. `index` points into these. */
  rows = [];
  index = 0;
  pageNumber = 1;
  /** The number of rows on all pages. */
  count = 0;
  more = false;
  error = null;
  /** The decisions on this page that can be undone, oldest first: {verdict, title, item, sent}. */
  decided = [];
  #filters = {};
  #sending = Promise.resolve();
  #requestNumber = 0;
  #unsentCount = 0;
  #timer;

  constructor(onChange, onSettled) {
    this.onChange = onChange;
    this.onSettled = onSettled;
  }

  get current() {
    return this.rows[this.index];
  }

  get saving() {
    return this.#unsentCount > 0;
  }

  /** Return whether rows are grouped by pattern. A list that is filtered to one note shows every finding. */
  get isGrouped() {
    return !this.#filters.note;
  }

  setFilters(filters) {
    this.#filters = filters;
    this.openPage(1);
  }

  /**
   * Load page `pageNumber` and select its row `index`. The old rows are cleared first, so that no key can decide them.
   */
  openPage(pageNumber, index = 0) {
    Object.assign(this, { pageNumber, items: null, rows: [], index: 0 });
    this.onChange();
    this.reload({ index });
  }

  moveSelection(steps) {
    const index = this.index + steps;
    if (index >= this.rows.length && this.more) this.openPage(this.pageNumber + 1);
    else if (index < 0 && this.pageNumber > 1) this.openPage(this.pageNumber - 1, PAGE_SIZE - 1);
    else this.#setItems(this.items, index);
    this.onChange();
  }

  /**
   * Fetch the page again. Given `index`, select that row of the new order. Otherwise the rows down to the current one
   * keep their order, and with `pinCurrent` that one stays even if the new page lacks it.
   */
  async reload({ index = null, pinCurrent = true } = {}) {
    const requestNumber = ++this.#requestNumber;
    try {
      await this.#sending;
      const { results, more, count } = await api.get("findings/", {
        ...this.#filters,
        offset: (this.pageNumber - 1) * PAGE_SIZE,
        limit: PAGE_SIZE,
        per_pattern: this.isGrouped ? FINDINGS_PER_PATTERN : null,
      });
      if (requestNumber !== this.#requestNumber) return;
      Object.assign(this, { more, count, error: null });
      if (index === null) this.#mergeResults(results, pinCurrent);
      else this.#setItems(results, index);
      if (this.rows.length === 0 && !more && this.pageNumber > 1) this.openPage(this.pageNumber - 1);
      else if (this.rows.length === 0 && count > 0) this.#scheduleReload(); // the server closed the whole page as stale
    } catch (error) {
      if (requestNumber === this.#requestNumber) this.error = error;
    }
    this.onChange();
  }

  /** Decide the current finding with `verdict`. `alternative` is a fix to accept instead of the proposed one. */
  decideFinding(verdict, alternative = null) {
    const item = this.current;
    const fix = alternative ?? item;
    const entry = { verdict, title: fix.action, item, sent: null };
    this.#removeItems([item.id]);
    this.decided.push(entry);
    this.#enqueueRequest(async () => {
      try {
        entry.sent = await api.post("decisions/", {
          verdict,
          findings: [item.id],
          takes: { [item.id]: fix.takes.length },
          alternative: alternative?.index,
        });
        this.#removeItems(entry.sent.outdated);
      } catch (error) {
        this.decided = this.decided.filter((other) => other !== entry);
        if (![404, 409].includes(error.status)) this.#restoreItem(item);
        showToast(`Not saved: ${fix.action}. ${error.message}`, { kind: "bad" });
      }
    });
  }

  runAfterSaving(callback) {
    this.#sending.then(callback);
  }

  /** Record `decision`, which was made elsewhere on the page, such as on a whole pattern. */
  recordDecision(decision) {
    this.decided.push({ verdict: decision.verdict, title: decision.title, sent: decision });
    this.#removeItems(decision.outdated);
    this.refresh();
  }

  undo() {
    const entry = this.decided.pop();
    if (!entry) return;
    if (entry.item) this.#restoreItem(entry.item);
    this.#enqueueRequest(async () => {
      if (!entry.sent) return;
      try {
        const { skipped } = await api.post(`decisions/${entry.sent.id}/undo/`);
        if (skipped) showToast(`Undone, except in ${skipped} of the notes, where later work builds on it.`);
      } catch (error) {
        if (error.status === 404) return; // someone else has undone it
        if (entry.item) this.#removeItems([entry.item.id]);
        if (error.status !== 409) this.decided.push(entry);
        showToast(`Not undone: ${error.message}`, { kind: "bad" });
      }
    });
  }

  /** Remove `decision`, which was undone elsewhere on the page, and reload. */
  handleExternalUndo(decision) {
    this.decided = this.decided.filter((entry) => entry.sent?.id !== decision.id);
    this.reload({ index: 0 });
    this.onSettled();
  }

  /** Reload without pinning the current finding, which may have been fixed in the meantime. */
  refresh() {
    this.reload({ pinCurrent: false });
    this.onSettled();
  }

  /**
   * Replace the items with `results`, keeping the order of the rows up to the current one. `pinCurrent` keeps that row
   * even if `results` lacks it.
   */
  #mergeResults(results, pinCurrent) {
    const resultsByKey = new Map(results.map((item) => [item.key, item]));
    const precedingRows = this.rows.slice(0, this.index).flatMap((item) => resultsByKey.get(item.key) ?? []);
    const current = this.current && (resultsByKey.get(this.current.key) ?? (pinCurrent && this.current));
    const precedingItems = precedingRows.filter(
      (item) => !current || this.#getRowKey(item) !== this.#getRowKey(current),
    );
    const pinnedItems = current ? [...precedingItems, current] : precedingItems;
    const pinnedKeys = new Set(pinnedItems.map((item) => item.key));
    this.#setItems([...pinnedItems, ...results.filter((item) => !pinnedKeys.has(item.key))], precedingItems.length);
    if (current) this.index = this.rows.indexOf(current);
  }

  #getRowKey(item) {
    return this.isGrouped ? item.pattern : item.key;
  }

  #setItems(items, index) {
    this.items = items;
    this.rows = [...Map.groupBy(items, (item) => this.#getRowKey(item)).values()].map(([first]) => first);
    this.index = Math.max(0, Math.min(index, this.rows.length - 1));
  }

  #enqueueRequest(request) {
    this.#requestNumber += 1;
    this.#unsentCount += 1;
    this.#sending = this.#sending.then(request).then(() => {
      this.#unsentCount -= 1;
      if (!this.saving) this.#scheduleReload();
      this.onChange();
    });
    this.onChange();
  }

  #scheduleReload() {
    clearTimeout(this.#timer);
    const isRunningOut = this.more && this.rows.length - this.index < PAGE_SIZE / 2;
    this.#timer = setTimeout(
      () => {
        this.reload();
        this.onSettled();
      },
      isRunningOut ? 0 : RELOAD_DELAY_MS,
    );
  }

  #removeItems(ids) {
    if (!this.items) return;
    const { current } = this;
    const isRemaining = (item) => !ids.includes(item.id);
    this.#setItems(this.items.filter(isRemaining), this.rows.slice(0, this.index).filter(isRemaining).length);
    if (this.rows.includes(current)) this.index = this.rows.indexOf(current);
  }

  /** Make `item` the current row again. */
  #restoreItem(item) {
    const precedingRows = this.rows
      .slice(0, this.index)
      .filter((row) => this.#getRowKey(row) !== this.#getRowKey(item));
    const otherItems = (this.items ?? []).filter((other) => other.key !== item.key && !precedingRows.includes(other));
    this.#setItems([...precedingRows, item, ...otherItems], precedingRows.length);
  }
}

/** Return the finding queue for `filters`. `onSettled` is called once the server has received all decisions. */
export function useQueue(filters, onSettled) {
  const [, setRenderCount] = useState(0);
  const queueRef = useRef();
  queueRef.current ??= new FindingQueue(() => setRenderCount((count) => count + 1), onSettled);
  const queue = queueRef.current;
  useLayoutEffect(() => queue.setFilters(filters), [JSON.stringify(filters)]);
  useLayoutEffect(() => {
    const preventUnload = (event) => queue.saving && event.preventDefault();
    const refreshIfVisible = () => document.hidden || queue.refresh();
    addEventListener("beforeunload", preventUnload);
    document.addEventListener("visibilitychange", refreshIfVisible);
    return () => {
      removeEventListener("beforeunload", preventUnload);
      document.removeEventListener("visibilitychange", refreshIfVisible);
    };
  }, []);
  return queue;
}
