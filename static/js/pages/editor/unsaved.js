// Lists the edits that are not saved, with the reason.

import { buildNoteUrl, formatCount, html } from "../../lib/index.js";
import { SpanText } from "./panels/components.js";

function EditSummary({ editor, entry }) {
  const [firstEdit] = entry.edits;
  if (entry.note !== editor.note.id)
    return html`<span>${entry.summary}, <a href=${buildNoteUrl(entry.note)}>in another note</a></span>`;
  const subject = firstEdit?.start === undefined ? editor.getSpanById(firstEdit?.id) : firstEdit;
  const remark = firstEdit?.remark ?? firstEdit?.remarks?.at(-1);
  return html`<span>${entry.summary}${subject && html`: <${SpanText} editor=${editor} span=${subject} />`}
    ${remark && ` (“${remark}”)`}</span>`;
}

export function UnsavedEdits({ editor }) {
  const { outbox } = editor;
  const renderDiscardButton = (entry) =>
    html`<button class="small" onClick=${() => outbox.discardEntry(entry)}>Discard</button>`;
  return html`<div class="unsaved" role="alert">
    ${
      outbox.stallReason &&
      outbox.pendingEntries.length > 0 &&
      html`<div class="notice warn stack tight">
      <p><strong>${formatCount(outbox.pendingEntries.length, "edit")} not saved yet.</strong> ${outbox.stallReason} This browser keeps your work and will send it as soon as it can.</p>
      ${outbox.pendingEntries.map((entry) => html`<div class="row between"><${EditSummary} editor=${editor} entry=${entry} />${renderDiscardButton(entry)}</div>`)}
    </div>`
    }
    ${outbox.entries
      .filter(({ refusal }) => refusal)
      .map(
        (entry) => html`<div class="notice bad row">
      <p class="grow"><strong>Not saved:</strong> <${EditSummary} editor=${editor} entry=${entry} />. ${entry.refusal}</p>
      ${editor.getEntryLayer(entry) && html`<button class="small" onClick=${() => outbox.forceResend(entry)}>Apply it now</button>`}
      ${renderDiscardButton(entry)}
    </div>`,
      )}
  </div>`;
}
