// The dialog that assigns notes to annotators.

import { api, FormDialog, html, showDialog } from "../lib/index.js";

export function showAssignmentDialog({ annotators, layers, sets, onStarted }) {
  const preAnnotationLayers = layers.filter(({ kind }) => kind === "model" || kind === "imported");
  async function assignNotes(fields, formData) {
    onStarted(
      await api.post("assignments/", {
        annotators: formData.getAll("annotators"),
        note_set: fields.note_set,
        copies: Number(fields.copies),
        overlap: fields.overlap / 100,
        pre_annotate: fields.pre_annotate,
        unassisted: fields.unassisted / 100,
        top_up: formData.has("top_up"),
      }),
    );
  }
  showDialog(
    (close) => html`<${FormDialog} title="Assign notes" action="Assign" onSubmit=${assignNotes} onClose=${close}>
    <label class="field"><span>Notes (those that no one has, or that lost an annotator)</span><select name="note_set">
      <option value="">All notes</option>${sets.map(({ name }) => html`<option>${name}</option>`)}
    </select></label>
    <div class="row" role="group" aria-label="Annotators">
      ${annotators.map((name) => html`<label class="row"><input type="checkbox" name="annotators" value=${name} defaultChecked /> ${name}</label>`)}
    </div>
    <div class="row">
      <label class="field grow"><span>Overlap, % of notes</span>
        <input name="overlap" type="number" min="0" max="100" required defaultValue=${annotators.length > 1 ? 100 : 0} /></label>
      <label class="field grow"><span>Annotators on each of those</span><input name="copies" type="number" min="2" max="20" required defaultValue="2" /></label>
    </div>
    <label class="row nowrap"><input type="checkbox" name="top_up" /> Also top up notes assigned earlier to that number</label>
    <div class="row">
      <label class="field grow"><span>Pre-annotate from</span><select name="pre_annotate">
        <option value="">Nothing</option>${preAnnotationLayers.map(({ name }) => html`<option>${name}</option>`)}
      </select></label>
      <label class="field grow"><span>Left unassisted, %</span><input name="unassisted" type="number" min="0" max="100" required defaultValue="20" /></label>
    </div>
    <p class="muted small">People tend to keep what they are shown, which flatters a layer. It is scored apart on the unassisted notes.</p>
  <//>`,
  );
}
