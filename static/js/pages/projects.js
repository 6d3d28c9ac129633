// Lists the user's projects, and creates new ones.

import {
  api,
  buildProjectUrl,
  Empty,
  formatCount,
  formatNumber,
  FormDialog,
  html,
  mountPage,
  page,
  useState,
} from "../lib/index.js";
import { readSchemaFile, SchemaFileInput } from "../recognizers/schema-file.js";
import { TemplateField, TEMPLATES } from "../recognizers/templates.js";

const SCHEMA_CHOICES = {
  ...TEMPLATES,
  "": ["My own labels", "Starts empty. Add labels on the Schema page, or import annotations that have them."],
  file: ["From a schema file", "Takes the labels, recognizers and guidelines of another project."],
};

function NewProject({ onClose }) {
  const [template, setTemplate] = useState("");
  async function createProject(fields) {
    const schema = template === "file" ? await readSchemaFile(fields.file) : template;
    const { name } = await api.post("/projects/", { name: fields.name.trim(), schema });
    location.assign(buildProjectUrl("", {}, name));
  }
  return html`<${FormDialog} title="New project" action="Create" onSubmit=${createProject} onClose=${onClose}>
    <label class="field"><span>Name</span><input name="name" required maxlength="100" autocomplete="off" /></label>
    <${TemplateField} choices=${SCHEMA_CHOICES} value=${template} onChange=${setTemplate} hint="You can add labels and other templates later." />
    ${template === "file" && html`<${SchemaFileInput} />`}
  <//>`;
}

function ProjectRow({ name, role, notes, done }) {
  return html`<li class="row">
    <div class="grow"><a href=${buildProjectUrl("", {}, name)}>${name}</a><p class="muted small">${notes ? formatCount(notes, "note") : "No notes yet"}</p></div>
    ${
      notes > 0 &&
      html`<div class="stack tight completion">
      <span class="muted small">${formatNumber(done)} done${role === "annotator" && " by you"} (${Math.floor((100 * done) / notes)}%)</span>
      <progress aria-label="Notes done in ${name}" value=${done} max=${notes} />
    </div>`
    }
    <span class="role"><span class="badge">${role}</span></span>
  </li>`;
}

function ProjectsPage() {
  const [creating, setCreating] = useState(false);
  return html`<div class="page narrow">
    <header class="page-head"><h1>Projects</h1><button class="primary" onClick=${() => setCreating(true)}>New project</button></header>
    <section class="card flush">${
      page.projects.length
        ? html`<ul class="list projects">${page.projects.map((project) => html`<${ProjectRow} ...${project} />`)}</ul>`
        : html`<${Empty} title="You are in no project yet"><p>Create one and import your notes, or ask a project's manager to add you.</p><//>`
    }</section>
    ${creating && html`<${NewProject} onClose=${() => setCreating(false)} />`}
  </div>`;
}

mountPage(ProjectsPage);
