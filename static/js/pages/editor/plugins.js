// Registers the editor's plug-ins. A plug-in is an object with any of these keys. Each component receives `{editor}`
// (see editor.js), and is rendered again whenever the editor changes.
//
//   Toolbar     always mounted, at the right of the toolbar: buttons, `useKeys`, or nothing but effects
//   Selection   in the side panel while a span (`editor.span`) or words (`editor.range`) are selected
//   Hover       in a tooltip over the text; also receives `offset`, the hovered code point. It may render nothing.
//   About       in the Guide tab, under the note's metadata: rare actions on the whole note
//   panels      side tabs: `{id, title, key, when(editor), badge(editor), View}`; `key` opens the tab

import findings from "./findings.js";
import labels from "./labels/index.js";
import lexicon from "./lexicon/index.js";
import patient from "./patient.js";
import team from "./team/index.js";
import usefulNotes from "./useful-notes.js";
import { html } from "../../lib/index.js";

export const plugins = [findings, team, labels, lexicon, patient, usefulNotes];

/** Render the component `name` of every plug-in that has one, with `props`. */
export function PluginSlot({ name, ...props }) {
  return plugins.map(({ [name]: View }) => View && html`<${View} ...${props} />`);
}
