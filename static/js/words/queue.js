// Holds the state of a word queue. A decision is applied locally at once, and requests are sent one at a time, in
// order.

import { api, showToast } from "../lib/index.js";

const BATCH_SIZE = 30;
const PREFETCH_THRESHOLD = 10;

export const getGroupId = (group) => group.variants[0].id;

export class WordQueue {
  groups = null;
  index = 0;
  count = 0;
  coverage = null;
  job = null;
  error = null;
  /** The decisions since the page loaded, newest last: `{group, summary, staysOpen, undo, effect}`. */
  decisions = [];
  #removedIds = new Set();
  #sending = Promise.resolve();
  #pendingCount = 0;

  constructor(filters, onChange) {
    this.filters = filters;
    this.onChange = onChange;
    this.reload();
  }

  get current() {
    return this.groups?.[Math.min(this.index, this.groups.length - 1)];
  }
  get saving() {
    return this.#pendingCount > 0;
  }

  selectIndex(index) {
    this.index = Math.min(Math.max(index, 0), this.groups.length - 1);
    this.onChange();
    this.#prefetchIfNeeded();
  }

  reload() {
    return this.#enqueueRequest(() => this.#fetchGroups({ replace: true }));
  }

  /** Send `decision` for `variants` of the current group. With `staysOpen`, the group remains in the list. */
  decideGroup(summary, decision, { variants = this.current.variants, staysOpen = false } = {}) {
    const body = { words: variants.map(({ id }) => id), ...decision };
    this.#sendDecision(summary, "words/decide/", body, staysOpen);
  }

  /** Post `body` to `path` as a decision on the current group, and record it for undo. */
  #sendDecision(summary, path, body, staysOpen) {
    const group = this.current;
    const entry = { group, summary, staysOpen };
    this.decisions.push(entry);
    if (!staysOpen) {
      this.index = this.groups.indexOf(group);
      this.#removeGroup(group);
    }
    this.#enqueueRequest(async () => {
      try {
        const result = await api.post(path, body);
        Object.assign(entry, { undo: result.undo, effect: result.effect });
        this.coverage = result.coverage;
      } catch (error) {
        showToast(`${group.variants[0].word} was not saved. ${error.message}`, { kind: "bad" });
        this.decisions = this.decisions.filter((other) => other !== entry);
        if (!staysOpen) this.#restoreGroup(group, this.index + 1);
      }
      if (staysOpen) await this.#fetchGroups({ replace: true });
    });
    this.#prefetchIfNeeded();
  }

  /** Confirm that the current acronym means `sense` in `context`. */
  confirmSense({ note, start, end }, sense) {
    const summary = `Confirmed ${this.current.variants[0].word} as ${sense} in one context`;
    this.#sendDecision(summary, "words/confirm/", { note, start, end, sense }, true);
  }

  undo() {
    const entry = this.decisions.pop();
    if (!entry) return showToast("Nothing to undo. Earlier changes are in the lexicon's history.");
    if (!entry.staysOpen) this.#restoreGroup(entry.group, this.index);
    return this.#enqueueRequest(async () => {
      try {
        if (entry.undo) this.coverage = await api.post("words/undo/", entry.undo);
      } catch (error) {
        showToast(`“${entry.summary}” was not undone. ${error.message}`, { kind: "bad" });
        if (error.status === 409) return this.#fetchGroups({ replace: true }); // a retry cannot succeed
        this.decisions.push(entry);
        if (!entry.staysOpen) this.#removeGroup(entry.group);
        return undefined;
      }
      return entry.staysOpen && this.#fetchGroups({ replace: true });
    });
  }

  #removeGroup(group) {
    this.groups = this.groups.filter((other) => getGroupId(other) !== getGroupId(group));
    this.#removedIds.add(getGroupId(group));
    this.count -= 1;
  }

  #restoreGroup(group, index) {
    const variantIds = new Set(group.variants.map(({ id }) => id));
    this.#removedIds.delete(getGroupId(group));
    this.groups = this.groups.filter((other) => !variantIds.has(getGroupId(other))).toSpliced(index, 0, group);
    this.count += 1;
  }

  #prefetchIfNeeded() {
    const needsPrefetch = () =>
      this.groups.length - this.index < PREFETCH_THRESHOLD && (this.groups.length < this.count || !this.groups.length);
    if (needsPrefetch()) this.#enqueueRequest(() => needsPrefetch() && this.#fetchGroups({ replace: false }));
  }

  /**
   * Fetch more groups. Unless `replace`, the displayed groups keep their order, so that a key cannot hit another group.
   */
  async #fetchGroups({ replace }) {
    const size = Math.min((this.groups?.length ?? 0) + (replace && this.groups?.length ? 0 : BATCH_SIZE), 500);
    const confirmedIds = new Set(this.#pendingCount > 1 ? [] : this.#removedIds);
    const page = await api.get("words/", { ...this.filters, page_size: Math.max(size, BATCH_SIZE) });
    for (const id of confirmedIds) this.#removedIds.delete(id);
    const fetchedGroups = page.results.filter((group) => !this.#removedIds.has(getGroupId(group)));
    const retainedGroups = replace ? [] : this.groups;
    const retainedIds = new Set(retainedGroups.map(getGroupId));
    this.groups = [...retainedGroups, ...fetchedGroups.filter((group) => !retainedIds.has(getGroupId(group)))];
    Object.assign(this, {
      count: page.count - (page.results.length - fetchedGroups.length),
      coverage: page.coverage,
      job: page.job,
      error: null,
    });
  }

  #enqueueRequest(request) {
    this.#pendingCount += 1;
    this.#sending = this.#sending
      .then(request)
      .catch((error) => {
        if (this.groups) showToast(error.message, { kind: "bad" });
        else this.error = error;
      })
      .then(() => {
        this.#pendingCount -= 1;
        this.onChange();
      });
    this.onChange();
    return this.#sending;
  }
}
