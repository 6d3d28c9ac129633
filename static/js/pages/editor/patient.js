// Editor plug-in that links to the notes of the open note's patient. From that list, the previous and next buttons
// follow their dates.

import { buildProjectUrl, html } from "../../lib/index.js";

function PatientLink({ editor }) {
  const url = buildProjectUrl("notes/", { patient_of: editor.note.id, date_order: editor.filters.date_order });
  return editor.hasPatient && html`<a class="button small quiet" href=${url}>Patient's notes</a>`;
}

export default { Toolbar: PatientLink };
