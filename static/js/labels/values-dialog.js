// Edits a document label's values, their precedence, and the values of unmentioned and negated findings.

import { FormDialog, html, splitValues, usePreview, useState } from "../lib/index.js";

const AUTOMATIC = "automatic";
const ROLES = {
  unmentioned: ["If the note does not mention it", "Give no value"],
  negated: ["If the note negates it", "Ignore the mention"],
};

/** Return `label` with `values`, and without the settings that name any other value. */
function setValues(label, values) {
  const retainValue = (value) => (value && !values.includes(value) ? null : value);
  return {
    ...label,
    values: [...new Set(values)],
    unmentioned: retainValue(label.unmentioned),
    negated: retainValue(label.negated),
    precedence: (label.precedence ?? []).filter((value) => values.includes(value)),
  };
}

/** `onChange` receives a function from the stored label to the edited one. */
export function ValuesDialog({ entry, onChange, onClose }) {
  const [label, setLabel] = useState(entry);
  const [newValues, setNewValues] = useState("");
  const draft = setValues(label, [...label.values, ...splitValues(newValues)]);
  const defaults = usePreview("labels/defaults/", { name: draft.name, values: draft.values }).data;
  const current = usePreview("labels/defaults/", draft).data;
  const isCategorical = current?.is_status === false;
  const rankedValues = [
    ...new Set([...(label.precedence ?? []), ...(isCategorical ? current.precedence : []), ...label.values]),
  ];
  const listedValues = rankedValues.filter((value) => label.values.includes(value));

  const moveUp = (index) =>
    setLabel({
      ...label,
      precedence: listedValues.toSpliced(index - 1, 2, listedValues[index], listedValues[index - 1]),
    });
  const removeValue = (value) =>
    setLabel(
      setValues(
        label,
        label.values.filter((other) => other !== value),
      ),
    );
  // Values that someone else has added since the page loaded are kept.
  const saveLabel = () =>
    onChange((stored) =>
      setValues(draft, [...draft.values, ...stored.values.filter((value) => !entry.values.includes(value))]),
    );

  const renderRole = ([role, [title, noValueTitle]]) => html`<label class="field"><span>${title}</span>
    <select value=${draft[role] == null ? AUTOMATIC : `=${draft[role]}`}
      onChange=${({ target }) => setLabel({ ...label, [role]: target.value === AUTOMATIC ? null : target.value.slice(1) })}>
      <option value=${AUTOMATIC}>Automatic: ${defaults?.[role] ?? noValueTitle.toLowerCase()}</option>
      <option value="=">${noValueTitle}</option>
      ${draft.values.map((value) => html`<option value="=${value}">${value}</option>`)}
    </select>
  </label>`;
  return html`<${FormDialog} title="Values of ${entry.name}" onSubmit=${saveLabel} onClose=${onClose}>
    ${isCategorical && html`<p class="muted">If a note indicates several values, the one that is higher in this list applies.</p>`}
    <div class="stack tight" role="list" aria-label="Values">${listedValues.map(
      (value, index) => html`<div class="row" role="listitem" key=${value}>
      <span class="grow truncate">${value}</span>
      ${isCategorical && index > 0 && html`<button type="button" class="small quiet" aria-label="Move ${value} up" onClick=${() => moveUp(index)}>↑</button>`}
      <button type="button" class="small quiet" aria-label="Remove ${value}" disabled=${draft.values.length < 2} onClick=${() => removeValue(value)}>Remove</button>
    </div>`,
    )}</div>
    <label class="field"><span>Further values</span>
      <input name="values" autofocus autocomplete="off" value=${newValues} onInput=${({ target }) => setNewValues(target.value)} />
      <small>Separate them with commas.</small>
    </label>
    ${isCategorical && Object.entries(ROLES).map(renderRole)}
    <label class="field"><span>Abstain below this confidence, in percent</span>
      <input type="number" min="0" max="100" placeholder=${isCategorical ? "50" : "0"}
        value=${label.min_confidence == null ? "" : Math.round(100 * label.min_confidence)}
        onInput=${({ target }) => setLabel({ ...label, min_confidence: target.value === "" ? null : target.valueAsNumber / 100 })} />
      <small>The note then gets no value. A trained model uses these settings after its next training.</small>
    </label>
  <//>`;
}
