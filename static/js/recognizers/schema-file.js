// Exports the project's schema as a file, imports one, or adds a template.

import {
  api,
  canManage,
  canReview,
  FormDialog,
  html,
  page,
  runWithErrorToast,
  saveFile,
  useState,
} from "../lib/index.js";
import { TemplateField, TEMPLATES } from "./templates.js";

const MAX_FILE_BYTES = 2_000_000;

/** Return the parsed content of the schema file `file`. Throw an error that names it if it is too large or not JSON. */
export async function readSchemaFile(file) {
  if (file.size > MAX_FILE_BYTES) throw new Error(`${file.name} is larger than 2 MB, so it is not a schema file.`);
  try {
    return JSON.parse(await file.text());
  } catch (error) {
    throw new Error(`${file.name} is not valid JSON: ${error.message}`, { cause: error });
  }
}

export function SchemaFileInput() {
  return html`<label class="field"><span>Schema file</span>
    <input type="file" name="file" accept=".json,application/json" required />
    <small>A JSON file that was exported from a project's Schema page.</small>
  </label>`;
}

function TemplateDialog({ onClose }) {
  const [template, setTemplate] = useState("medications");
  async function addTemplate() {
    await api.post("schema/template/", { name: template });
    location.reload();
  }
  return html`<${FormDialog} title="Add a template" action="Add" onSubmit=${addTemplate} onClose=${onClose}>
    <${TemplateField} choices=${TEMPLATES} value=${template} onChange=${setTemplate} hint="Its labels and guidelines are added to this project's." />
  <//>`;
}

export function SchemaFileButtons() {
  const [addingTemplate, setAddingTemplate] = useState(false);
  const [importing, setImporting] = useState(false);
  async function exportSchema() {
    const schema = await api.get("schema/export/");
    saveFile(`${page.project}-schema.json`, "application/json", `${JSON.stringify(schema, null, 2)}\n`);
  }
  async function importSchema({ file }) {
    await api.post("schema/import/", await readSchemaFile(file));
    location.reload();
  }
  return html`
    ${canManage && html`<button onClick=${() => setAddingTemplate(true)}>Add a template</button>`}
    ${addingTemplate && html`<${TemplateDialog} onClose=${() => setAddingTemplate(false)} />`}
    ${canReview && html`<button onClick=${() => runWithErrorToast(exportSchema)}>Export schema</button>`}
    ${canManage && html`<button onClick=${() => setImporting(true)}>Import schema</button>`}
    ${
      importing &&
      html`<${FormDialog} title="Import a schema" action="Import" onSubmit=${importSchema} onClose=${() => setImporting(false)}>
      <p>Its labels, recognizers, triggers and guidelines are added to this project's. Nothing is removed.</p>
      <${SchemaFileInput} />
    <//>`
    }`;
}
