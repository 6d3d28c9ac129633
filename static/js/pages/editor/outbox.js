// Sends edits to the server one at a time, in order. Each stays in local storage until the server accepts it or the
// user discards it, so that it survives a lost connection or a closed tab.

import { api } from "../../lib/index.js";
import { readStorageByPrefix, writeStorage } from "./storage.js";

const RETRY_MS = 2000;
const TIMEOUT_MS = 10000;
const SIGNED_OUT_MESSAGE = "You have been signed out. Sign in again in another tab.";

/** Return a random idempotency key. `crypto.randomUUID` is not used, because it requires HTTPS. */
const generateKey = () =>
  [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");

const SPAN_ID_FIELDS = ["id", "into", "head", "tail"];
const COMMUTING_OPS = ["add_remark", "remove_remark"]; // these cannot conflict with other changes to their span

/** Return the spans that an entry's `edits` add, each with a temporary ID. */
export function getAddedSpans({ key, firstKey = key, edits }) {
  return edits.flatMap((edit, index) => (edit.op === "add_span" ? { ...edit, id: `unsent ${firstKey} ${index}` } : []));
}

/** Serialize the items of `layer` that `edits` refer to, would remove, or would confirm by completing the note. */
function serializeAffectedItems(layer, edits) {
  if (edits.some(({ op, done }) => op === "set_done" && done))
    return JSON.stringify([layer.spans, layer.relations, layer.labels]);
  const ids = new Set(
    edits.filter(({ op }) => !COMMUTING_OPS.includes(op)).flatMap((edit) => SPAN_ID_FIELDS.map((field) => edit[field])),
  );
  ids.delete(undefined);
  const items = [...layer.spans, ...layer.relations].filter(
    ({ id, head, tail }) => ids.has(id) || ids.has(head) || ids.has(tail),
  );
  const labels = edits.filter(({ op }) => op === "set_label").map(({ name }) => layer.labels[name]);
  return JSON.stringify([items, labels]);
}

/**
 * Return `edit` without its preconditions. A whole list of comments, as format version 1 stored it, becomes additions.
 */
function rebaseEdit(edit) {
  if (edit.op === "set_remarks") return edit.remarks.map((remark) => ({ op: "add_remark", id: edit.id, remark }));
  return { ...edit, was: undefined, expect: undefined };
}

/** If `edit` sets a span's links, extend it with the links added between `baseLayer` and `currentLayer`. */
function mergeLinks(edit, baseLayer, currentLayer) {
  if (edit.op !== "set_links") return edit;
  const [baseLinks, currentLinks] = [baseLayer, currentLayer].map(
    ({ spans }) => spans.find(({ id }) => id === edit.id)?.links ?? [],
  );
  const isNew = (link) =>
    ![...baseLinks, ...edit.links].some(({ source, id }) => source === link.source && id === link.id);
  return { ...edit, links: [...edit.links, ...currentLinks.filter(isNew)] };
}

/** Return an entry's `sources`. An entry of format version 1 names them only in its `reason`. */
const getSources = ({ sources, reason }) => sources ?? reason.match(/^Took \w+ from (.+)/)?.[1].split(", ") ?? [];

export class Outbox {
  /**
   * The stored entries: `{key, note, layer, version, edits, reason, summary, sources, made}`, and `refusal` if
   * rejected.
   */
  entries = readStorageByPrefix("unsent ").sort((a, b) => a.made - b.made);
  /** The editor of the open note, which implements `getEntryLayer`, `handleResponse` and `update`. */
  owner = null;
  /** The reason why sending is paused, or null. */
  stallReason = null;
  #sending = null;
  #retryTimer = null;
  #resolvers = new Map();
  #savedSpanIds = new Map(); // by temporary ID

  constructor() {
    addEventListener("online", () => this.flush());
    addEventListener("beforeunload", (event) => this.pendingEntries.length && event.preventDefault());
  }

  get pendingEntries() {
    return this.entries.filter(({ refusal }) => !refusal);
  }

  /** Return the promise of the current send, or null if the outbox is idle or stalled. */
  get inFlight() {
    return this.stallReason ? null : this.#sending;
  }

  /** Queue an entry with `fields`. Resolve to the new layer, or to null if it is rejected or discarded. */
  addEntry(fields) {
    const entry = { ...fields, key: generateKey(), made: Math.max(Date.now(), (this.entries.at(-1)?.made ?? 0) + 1) };
    this.entries.push(entry);
    this.#storeEntry(entry, { edits: this.#resolveEdits(entry.edits) });
    const response = new Promise((resolve) => this.#resolvers.set(entry, resolve));
    this.flush();
    return response;
  }

  /** Return the server's ID for the span with the temporary ID `id`, or else `id` itself. */
  resolveSpanId(id) {
    return this.#savedSpanIds.get(id) ?? id;
  }

  discardEntry(entry) {
    this.#removeEntry(entry, null);
    this.owner.update();
  }

  /** Resend the rejected `entry` against the layer's current version. */
  forceResend(entry) {
    if (!this.entries.includes(entry)) return null;
    this.#removeEntry(entry, null);
    return this.addEntry({
      ...entry,
      refusal: undefined,
      firstKey: entry.firstKey ?? entry.key,
      edits: entry.edits.flatMap(rebaseEdit),
      sources: getSources(entry).filter((name) => this.owner.getEntryLayer({ ...entry, layer: name })),
      version: this.owner.getEntryLayer(entry).version,
    });
  }

  flush() {
    clearTimeout(this.#retryTimer);
    this.#sending ??= this.#sendAll().finally(() => {
      this.#sending = null;
      if (this.pendingEntries.length)
        this.#retryTimer = setTimeout(() => this.flush(), this.stallReason ? RETRY_MS : 0);
      this.owner.update();
    });
    this.owner.update();
  }

  /** Send the pending entries in order, until none is left or a request fails with a retryable error. */
  async #sendAll() {
    while (this.pendingEntries.length) {
      const [entry] = this.pendingEntries;
      const { note, layer, version, edits, reason, key } = entry;
      const path = `notes/${note}/layers/${encodeURIComponent(layer)}/edits/`;
      try {
        this.#handleSaved(
          entry,
          await api.post(
            path,
            { version, edits, reason, key, sources: getSources(entry) },
            { signal: AbortSignal.timeout(TIMEOUT_MS) },
          ),
        );
      } catch (error) {
        if (error.status === 409 && error.data.layer) this.#resolveConflict(entry, error);
        else if ([400, 403, 404, 409, 413].includes(error.status)) this.#rejectEntry(entry, error.message);
        else {
          this.stallReason = error.status === 401 ? SIGNED_OUT_MESSAGE : error.message;
          return;
        }
      }
      this.stallReason = null;
    }
    this.stallReason = null;
  }

  #handleSaved(entry, layer) {
    this.#storeSpanIds(entry, layer);
    this.#removeEntry(entry, layer);
    // The response to a resent edit may include later edits by others. Dependent entries then stay stale, and are
    // checked for conflicts.
    if (layer.version <= entry.version + 1)
      this.#getDependentEntries(entry).forEach((next) => this.#storeEntry(next, { version: layer.version }));
    this.owner.handleResponse(entry, layer);
  }

  /**
   * Handle a version conflict of `entry` with the server's `layer`. Entries whose items are unchanged are rebased, and
   * the others are rejected until the user decides.
   */
  #resolveConflict(entry, { message, data: { layer } }) {
    const baseLayer = this.owner.getEntryLayer(entry);
    if (layer.version === entry.version) this.#rejectEntry(entry, message);
    else {
      for (const next of this.#getDependentEntries(entry)) {
        const isUnaffected =
          baseLayer?.version === next.version &&
          serializeAffectedItems(baseLayer, next.edits) === serializeAffectedItems(layer, next.edits);
        if (isUnaffected) this.#storeEntry(next, { version: layer.version });
        else {
          if (baseLayer?.version === next.version)
            this.#storeEntry(next, { edits: next.edits.map((edit) => mergeLinks(edit, baseLayer, layer)) });
          this.#rejectEntry(next, "Someone else has changed this since you saw it. The note now shows their version.");
        }
      }
    }
    this.owner.handleResponse(entry, layer);
  }

  /** Replace the temporary IDs of the spans that `entry` has added to `layer`, in all entries. */
  #storeSpanIds(entry, layer) {
    const addedSpans = getAddedSpans(entry);
    if (!addedSpans.length) return;
    const getShape = ({ start, end, label }) => `${start} ${end} ${label}`;
    const idsByShape = new Map(layer.spans.map((span) => [getShape(span), span.id]));
    for (const span of addedSpans) this.#savedSpanIds.set(span.id, idsByShape.get(getShape(span)));
    for (const other of this.entries) this.#storeEntry(other, { edits: this.#resolveEdits(other.edits) });
  }

  #resolveEdits(edits) {
    return edits.map((edit) => {
      const fields = SPAN_ID_FIELDS.filter((field) => field in edit);
      return { ...edit, ...Object.fromEntries(fields.map((field) => [field, this.resolveSpanId(edit[field])])) };
    });
  }

  /** Return the pending entries that are based on this `version` of `layer` in `note`. */
  #getDependentEntries({ note, layer, version }) {
    return this.pendingEntries.filter(
      (entry) => entry.note === note && entry.layer === layer && entry.version === version,
    );
  }

  #storeEntry(entry, changes = {}) {
    if (this.entries.includes(entry)) writeStorage(`unsent ${entry.key}`, Object.assign(entry, changes));
  }

  #rejectEntry(entry, refusal) {
    this.#storeEntry(entry, { refusal });
    this.#resolvers.get(entry)?.(null);
  }

  #removeEntry(entry, layer) {
    this.entries = this.entries.filter((other) => other !== entry);
    writeStorage(`unsent ${entry.key}`, null);
    this.#resolvers.get(entry)?.(layer);
    this.#resolvers.delete(entry);
  }
}
