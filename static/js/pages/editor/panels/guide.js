import { buildProjectUrl, canManage, html } from "../../../lib/index.js";
import { PluginSlot } from "../plugins.js";

function GuidePanel({ editor }) {
  const { project, note } = editor;
  const meta = Object.entries(note.meta);
  return html`
    <h2>Guidelines</h2>
    ${project.guidelines ? html`<div class="snippet">${project.guidelines}</div>` : html`<p class="muted">This project has no guidelines yet.</p>`}
    ${canManage && html`<a href=${buildProjectUrl("settings/")}>Edit the guidelines</a>`}
    ${
      meta.length > 0 &&
      html`<h2>About this note</h2>
      <dl class="facts">${meta.map(([name, value]) => html`<dt>${name}</dt><dd>${typeof value === "string" ? value : JSON.stringify(value)}</dd>`)}</dl>`
    }
    <div class="row"><${PluginSlot} name="About" editor=${editor} /></div>`;
}

export default { id: "guide", title: "Guide", key: "g", View: GuidePanel };
