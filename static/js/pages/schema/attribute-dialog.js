// The dialog that adds, edits and removes an attribute of a span label.

import { FormDialog, html, page, runWithErrorToast, splitValues, useState } from "../../lib/index.js";

const KINDS = {
  values: "One of several values",
  flag: "A flag: set or not",
  text: "Free text: not learned or scored",
};

function getKind({ values = [] }) {
  if (!values.length) return "text";
  return values.every((value) => typeof value === "boolean") ? "flag" : "values";
}

const joinValues = (values = []) => values.join(", ");

/** Render the dialog for the span type `entry`. It edits `attribute`, or adds one if that is undefined. */
export function AttributeDialog({ entry, attribute, onChange, onClose }) {
  const [template, setTemplate] = useState(attribute ?? { name: "", values: [] });
  const [draft, setDraft] = useState({ kind: attribute ? getKind(attribute) : "values" });
  const name = draft.name ?? template.name;
  const valuesText = draft.valuesText ?? joinValues(template.values);
  // Unedited values are not split again, since an imported one may hold a comma.
  const values = valuesText === joinValues(template.values) ? (template.values ?? []) : splitValues(valuesText);
  const defaultValue = values.find((value) => String(value) === String(draft.defaultValue ?? template.default));
  const unusedBuiltins = page.builtin_attributes.filter(
    (builtin) => !entry.attributes?.some((other) => other.name === builtin.name),
  );

  const updateDraft = (field) => (event) => setDraft({ ...draft, [field]: event.target.value });
  const updateAttributes = (transform) =>
    onChange((stored) => ({ ...stored, attributes: transform(stored.attributes ?? []) }));
  function applyBuiltin(builtin) {
    setTemplate(builtin);
    setDraft({ kind: "values" });
  }
  function saveAttribute() {
    const fields = {
      values: { values, default: defaultValue },
      flag: getKind(template) === "flag" ? template : { values: [true] },
      text: {},
    }[draft.kind];
    const saved = { ...fields, name: name.trim() };
    return updateAttributes((stored) =>
      attribute ? stored.map((other) => (other.name === attribute.name ? saved : other)) : [...stored, saved],
    );
  }
  const removeAttribute = () =>
    runWithErrorToast(async () => {
      await updateAttributes((stored) => stored.filter((other) => other.name !== attribute.name));
      onClose();
    });

  const title = attribute ? `Edit ${attribute.name} of ${entry.name}` : `Add an attribute to ${entry.name}`;
  return html`<${FormDialog} title=${title} action=${attribute ? "Save" : "Add"} onSubmit=${saveAttribute} onClose=${onClose}>
    ${!attribute && html`<label class="field"><span>Name</span><input required maxlength="100" autocomplete="off" value=${name} onInput=${updateDraft("name")} /></label>`}
    ${
      !attribute &&
      unusedBuiltins.length > 0 &&
      html`<div class="row small"><span class="muted">With built-in rules:</span>
      ${unusedBuiltins.map((builtin) => html`<button type="button" class="small" onClick=${() => applyBuiltin(builtin)}>${builtin.name}</button>`)}
    </div>`
    }
    <label class="field"><span>Type</span><select value=${draft.kind} onChange=${updateDraft("kind")}>
      ${Object.entries(KINDS).map(([kind, description]) => html`<option value=${kind}>${description}</option>`)}
    </select></label>
    ${
      draft.kind === "values" &&
      html`<label class="field"><span>Values</span>
        <input required autocomplete="off" value=${valuesText} onInput=${updateDraft("valuesText")} /><small>Separate them with commas.</small>
      </label>
      <label class="field"><span>Default</span>
        <select value=${String(defaultValue ?? "")} onChange=${updateDraft("defaultValue")}>
          <option value="">None: a span may have no value</option>
          ${values.map((value) => html`<option value=${String(value)}>${String(value)}</option>`)}
        </select>
        <small>Marking a note done stores the default on each span that has no value.</small>
      </label>`
    }
    ${
      attribute &&
      html`<div class="row"><button type="button" class="small danger" onClick=${removeAttribute}>Remove attribute</button>
      <span class="muted small">Spans keep their values, as plain data.</span></div>`
    }
  <//>`;
}
