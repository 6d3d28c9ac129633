// Holds the editor's state. Edits are never applied locally: annotations change only through server responses.

import {
  api,
  buildNoteUrl,
  indexCodePoints,
  listSchemaTasks,
  page,
  runWithErrorToast,
  showToast,
} from "../../lib/index.js";
import { computeDifferences, getSpanEvidence, isSameSpan } from "./differences.js";
import { loadLabelKeys } from "./label-keys.js";
import { getAddedSpans } from "./outbox.js";
import { readStorage, writeStorage } from "./storage.js";

const NO_LAYER = "/"; // URL value for comparing with no layer. It is not a valid layer name.

export class Editor {
  schema = page.schema;
  /** The selection: any of `span` and `relation` (IDs), `difference` (a key), and `start` and `end` of a range. */
  selection = {};
  /** The open chooser: `{kind: "label" | "attribute"}`, or `{kind: "relation"}` with the `head` and `tail` of a new one. */
  chooser = null;
  /** `{kind: "relate" | "extend", span}` while waiting for a relation's second span or for another fragment. */
  mode = null;
  /** All differences from the compared layers. `differences` holds the undecided ones. */
  allDifferences = [];
  differences = [];
  /** The tasks that were done when the user reopened the note. */
  reopenedTasks = [];
  findings = [];
  highlights = {};
  scrollTarget = null;
  /** Whether the note has been painted. Work that the first frame does not need waits for this. */
  isPainted = false;
  arcsShown = readStorage("arcs", true);
  /** The ID of the open tab. `requestedPanel` is the tab last selected, which this note may not have. */
  panel = null;
  requestedPanel = readStorage("panel");
  /** The URLs of the previous and next notes, undefined until loaded. */
  previous;
  next;
  /** Why `next` was chosen, if it does not follow the note list's order. */
  nextReason = "";
  undoable = [];
  redoable = [];
  #session;
  #pendingCommand = null;
  #adjacentNotesRequest;
  #isClosed = false;

  /** Create the editor of one note in `session`, from the page data and the URL's `searchParams`. */
  constructor(session, { note, details, has_patient: hasPatient }, searchParams) {
    this.#session = session;
    this.outbox = session.outbox;
    this.project = details;
    this.hasPatient = hasPatient;
    this.searchParams = searchParams;
    this.text = indexCodePoints(note.text);
    this.rejectedKeys = new Set(readStorage(`kept ${note.id}`, []));
    this.note = note;
    const requestedLayer = searchParams.get("edit");
    this.layerName = note.layers[requestedLayer]?.editable ? requestedLayer : note.home_layer;
    const systemLayers = this.otherLayers.filter((name) => ["model", "imported"].includes(note.layers[name].kind));
    if (searchParams.has("layer"))
      this.comparedLayers = searchParams.getAll("layer").filter((name) => this.otherLayers.includes(name));
    else if (this.awaitsAdjudication) this.comparedLayers = this.finishedAnnotators;
    else if (this.layerName === page.user) this.comparedLayers = [];
    else this.comparedLayers = systemLayers.slice(0, 1);
    this.labelKeys = loadLabelKeys(this.schema, this.layer.spans);
    this.#recomputeDifferences();
    this.#selectRequestedRange();
  }

  get layer() {
    return this.note.layers[this.layerName];
  }
  get editable() {
    return this.layer.editable;
  }
  get otherLayers() {
    return Object.keys(this.note.layers).filter((name) => name !== this.layerName);
  }
  get finishedAnnotators() {
    const { layers } = this.note;
    return this.otherLayers.filter((name) => layers[name].kind === "annotator" && layers[name].done.length > 0);
  }
  /** Return whether the edited layer is gold, and lacks a task that an annotator has completed. */
  get awaitsAdjudication() {
    const openTasks = listSchemaTasks(this.schema).filter((task) => !this.layer.done.includes(task));
    const hasOpenTask = (name) => this.note.layers[name].done.some((task) => openTasks.includes(task));
    return this.layerName === "gold" && this.finishedAnnotators.some(hasOpenTask);
  }
  get span() {
    return this.getSpanById(this.selection.span);
  }
  get relation() {
    return this.layer.relations.find(({ id }) => id === this.selection.relation) ?? null;
  }
  get difference() {
    return this.differences.find(({ key }) => key === this.selection.difference) ?? null;
  }

  get range() {
    const { start, end } = this.span ?? this.selection;
    return start === undefined ? null : { start, end };
  }

  /** Return the `head` and `tail` spans of the selected or proposed relation. */
  get ends() {
    const { head, tail } = this.chooser?.head ? this.chooser : (this.relation ?? {});
    if (this.getSpanById(head) && this.getSpanById(tail))
      return { head: this.getSpanById(head), tail: this.getSpanById(tail) };
    return this.difference?.head ? { head: this.difference.head, tail: this.difference.tail } : null;
  }

  /** Return the selected range, or else the head span of the selected relation. */
  get focus() {
    return this.range ?? this.ends?.head ?? null;
  }

  /** Return the note list's filters, which the URL preserves between notes. */
  get filters() {
    return Object.fromEntries([...this.searchParams].filter(([name]) => !["at", "layer", "edit"].includes(name)));
  }

  /** Return `{name, evidence}` for each compared layer that also has the selected span. */
  get agreeingLayers() {
    const { span } = this;
    return (span && !this.difference ? this.comparedLayers : []).flatMap((name) => {
      const sameSpan = this.note.layers[name].spans.find((other) => isSameSpan(other, span));
      return sameSpan ? [{ name, evidence: getSpanEvidence(sameSpan) }] : [];
    });
  }

  /** Return the text ranges that a model used as evidence for the selection. */
  get cues() {
    const evidence = [this.difference, this.relation, ...this.agreeingLayers].map((item) => item?.evidence);
    return [...evidence, ...Object.values(this.span?.evidence ?? {})].flatMap((item) => item?.places ?? []);
  }

  get busy() {
    return Boolean(this.#pendingCommand || this.outbox.inFlight);
  }

  get #unsentEntries() {
    return this.outbox.pendingEntries.filter((entry) => this.getEntryLayer(entry) === this.layer);
  }
  get unsentEdits() {
    return this.#unsentEntries.flatMap(({ edits }) => edits);
  }
  /** Return the spans that unsent edits add. They have temporary IDs, so that later edits can refer to them. */
  get unsentSpans() {
    return this.#unsentEntries.flatMap(getAddedSpans);
  }

  getSpanById(id) {
    if (id === undefined) return null;
    const savedId = this.outbox.resolveSpanId(id);
    const hasId = (span) => span.id === savedId;
    return this.layer.spans.find(hasId) ?? this.unsentSpans.find(hasId) ?? null;
  }
  isSymmetric = (label) => this.schema.relations.some(({ name, symmetric }) => symmetric && name === label);

  update(changes = {}) {
    Object.assign(this, changes);
    this.#session.onChange();
  }

  handleFirstPaint() {
    this.#requestAdjacentNotes();
    this.update({ isPainted: true });
  }

  select(selection) {
    this.update({ selection, chooser: null });
    const offset = this.focus?.start ?? this.cues[0]?.[0];
    if (offset !== undefined) this.scrollToOffset(offset);
  }

  scrollToOffset(offset) {
    this.update({ scrollTarget: { offset } });
  }
  setHighlights(owner, ranges) {
    this.update({ highlights: { ...this.highlights, [owner]: ranges } });
  }

  openPanel(panel) {
    writeStorage("panel", panel);
    this.update({ panel, requestedPanel: panel });
  }

  /** Compare with the layers `names`, and store that choice in the URL. */
  compareLayers(names) {
    this.comparedLayers = names.filter((name) => this.otherLayers.includes(name));
    this.searchParams.delete("layer");
    for (const name of names.length ? names : [NO_LAYER]) this.searchParams.append("layer", name);
    if (!this.#isClosed) history.replaceState(null, "", `?${this.searchParams}`);
    this.#recomputeDifferences();
  }

  /** Hide the differences `keys` as rejected. This forms one undo step with the edit `batch`, if given. */
  rejectDifferences(keys, batch = null) {
    const newKeys = keys.filter((key) => !this.rejectedKeys.has(key));
    if (!newKeys.length) return;
    this.setRejected(newKeys, true);
    this.undoable = this.undoable.filter((step) => step !== batch);
    this.pushUndoStep({ batch, keys: newKeys, isRejected: true });
  }

  reopenDifferences() {
    const keys = [...this.rejectedKeys];
    this.setRejected(keys, false);
    this.pushUndoStep({ keys, isRejected: false });
  }

  setRejected(keys, isRejected) {
    this.rejectedKeys = isRejected
      ? this.rejectedKeys.union(new Set(keys))
      : this.rejectedKeys.difference(new Set(keys));
    writeStorage(`kept ${this.note.id}`, this.rejectedKeys.size ? [...this.rejectedKeys] : null);
    this.#filterDifferences();
  }

  /**
   * Queue `edits`, and resolve to the new layer, or to null if they were not saved. `summary` and `reason` must not
   * quote the note. `sources` names the layers from which the edits were copied, and `difference` is the key of the
   * accepted difference.
   */
  sendEdits(edits, { summary = "An edit", reason = "", sources = [], difference = undefined } = {}) {
    const { note, layer, layerName } = this;
    return this.outbox.addEntry({
      note: note.id,
      layer: layerName,
      version: layer.version,
      edits,
      reason,
      summary,
      sources,
      difference,
    });
  }

  /** Run `command` after all earlier commands and their saves, so that fast typing acts on the updated layer. */
  enqueueCommand(command) {
    if (this.#isClosed) return undefined;
    this.#requestAdjacentNotes(); // before an edit can move this note in the list
    if (!this.#pendingCommand && !this.outbox.inFlight) return this.#trackCommand(command());
    return this.#trackCommand(
      (async () => {
        await this.#pendingCommand;
        await this.outbox.inFlight;
        if (!this.#isClosed) await command();
      })(),
    );
  }

  /** Make later commands wait for `commandResult`, if it is a promise. */
  #trackCommand(commandResult) {
    if (!(commandResult instanceof Promise)) return;
    const tracked = commandResult.catch(reportError).then(() => {
      if (this.#pendingCommand === tracked) this.#pendingCommand = null;
      this.update();
    });
    this.#pendingCommand = tracked;
    this.update();
  }

  /** Push the undo `step`: a batch ID, `{undo}` with the API path that reverses it, or `{batch, keys, isRejected}`. */
  pushUndoStep(step) {
    this.update({ undoable: [...this.undoable, step], redoable: [] });
  }

  async reload() {
    const note = await runWithErrorToast(() => api.get(`notes/${this.note.id}/`));
    for (const [name, layer] of Object.entries(note?.layers ?? {})) this.#replaceLayer(name, layer);
    this.update({ note: { ...this.note } }); // a new object makes the panels reload
  }

  /** Return the URL of the note `noteId`, with the current list filters and layers. */
  buildLinkToNote(noteId) {
    const parameters = new URLSearchParams([...this.searchParams].filter(([name]) => name !== "at"));
    return buildNoteUrl(noteId) + (parameters.size ? `?${parameters}` : "");
  }

  /** Go to `url`. Call this from a command, so that pending edits are saved first. */
  navigateTo(url) {
    return this.#session.openUrl(url);
  }

  /** Open the note in `direction`, "previous" or "next". Call this from a command. */
  async openAdjacentNote(direction) {
    await this.#requestAdjacentNotes();
    if (this[direction]) await this.navigateTo(this[direction]);
    else showToast("There are no more notes that way.");
  }

  /** Drop the queued and all later commands, which would change a note that is no longer shown. */
  close() {
    this.#isClosed = true;
  }

  #requestAdjacentNotes() {
    return (this.#adjacentNotesRequest ??= this.#loadAdjacentNotes());
  }

  async #loadAdjacentNotes() {
    const noteIds = await api.get(`notes/${this.note.id}/neighbours/`, this.filters).catch(() => ({}));
    for (const direction of ["previous", "next"]) {
      if (this[direction] === undefined)
        this.update({ [direction]: noteIds[direction] ? this.buildLinkToNote(noteIds[direction]) : null });
    }
  }

  /** Select the difference, span or text range at the URL parameter `at=START-END`. */
  #selectRequestedRange() {
    const [start, end] = (this.searchParams.get("at") ?? "").split("-").map(Number);
    if (!(Number.isInteger(start) && Number.isInteger(end) && start < end && end <= this.text.length)) return;
    const hasRequestedRange = (item) => item?.start === start && item.end === end;
    const difference = this.differences.find((item) => [item, item.reference, item.candidate].some(hasRequestedRange));
    const span = this.layer.spans.find(hasRequestedRange);
    this.select(difference?.target ?? (span ? { span: span.id } : { start, end }));
  }

  getEntryLayer({ note, layer }) {
    return note === this.note.id ? this.note.layers[layer] : undefined;
  }

  /** Apply `layer`, the server's response to the outbox `entry`. */
  handleResponse(entry, layer) {
    if (!this.getEntryLayer(entry)) return;
    if (layer.batch && layer.version > entry.version) this.pushUndoStep(layer.batch);
    const span = this.outbox.resolveSpanId(this.selection.span);
    if (span !== this.selection.span) this.selection = { span };
    this.#replaceLayer(entry.layer, layer);
  }

  /** Replace the layer `name` with `layer`, unless the displayed version is newer. */
  #replaceLayer(name, layer) {
    const currentLayer = this.note.layers[name];
    if (currentLayer && layer.editable && layer.version < currentLayer.version) return;
    this.note = { ...this.note, layers: { ...this.note.layers, [name]: layer } };
    this.#recomputeDifferences();
  }

  #recomputeDifferences() {
    const otherLayers = Object.fromEntries(this.comparedLayers.map((name) => [name, this.note.layers[name]]));
    this.allDifferences = computeDifferences(this.layer, otherLayers, this.schema);
    this.#filterDifferences();
  }

  /** Hide the rejected differences, and the relations whose acceptance would apply a rejected span difference. */
  #filterDifferences() {
    const isOpen = ({ key, spanKeys = [] }) => ![key, ...spanKeys].some((item) => this.rejectedKeys.has(item));
    this.update({ differences: this.allDifferences.filter(isOpen) });
  }
}
