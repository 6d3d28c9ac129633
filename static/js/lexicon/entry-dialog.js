// The form for one entry. The lexicon page and the note editor both use it.

import { api, FormDialog, html, useDebounced, useId, useLoad, useState } from "../lib/index.js";
import { announceChange } from "./changes.js";
import { CASE_RULES, describeReading, ENTRY_KINDS, NONWORD_CLASSES, PARTS_OF_SPEECH } from "./names.js";

const MAX_WEIGHT = 1000;
const USUAL_RATIO = 3;
const DEFAULT_ENTRY = {
  kind: "misspelling",
  form: "",
  value: "",
  pos: "",
  case: "auto",
  plural: true,
  weight: null,
  hints: [],
};
const WRITABLE_FIELDS = [...Object.keys(DEFAULT_ENTRY), "source", "contexts"];

/**
 * Render the form for `entry`, which holds the initial values. Saving replaces the entry with its `id`, or with
 * `replacesSense` that sense. `children` are rendered above the buttons.
 */
export function EntryDialog({
  entry: initialEntry,
  replacesSense = false,
  gazetteers = [],
  onChange,
  onClose,
  children = null,
}) {
  const [entry, setEntry] = useState({ ...DEFAULT_ENTRY, ...initialEntry });
  const [hints, setHints] = useState(entry.hints.join(", "));
  const createFieldHandler =
    (field, readValue = (input) => input.value) =>
    ({ target }) =>
      setEntry((previous) => ({ ...previous, [field]: readValue(target) }));
  const word = useDebounced(entry.form.trim());
  const lookup = useLoad(word ? "words/look-up/" : null, { word }).data;
  const isRealWord =
    entry.kind === "misspelling" && ["word", "term"].includes(lookup?.status) && lookup.gazetteers.length > 0;

  const isNewSense = entry.kind === "abbreviation" && !entry.id && !replacesSense;
  const usualSense = isNewSense && lookup?.senses[0];

  async function saveEntry({ everywhere, usual }) {
    const typedWeight = entry.weight === null || entry.weight === "" ? null : Number(entry.weight);
    const weight = usual ? Math.min(Math.max(1, USUAL_RATIO * usualSense.weight), MAX_WEIGHT) : typedWeight;
    const fields = Object.entries(entry).filter(([name]) => WRITABLE_FIELDS.includes(name));
    const add = [{ ...Object.fromEntries(fields), weight, hints: [hints] }];
    const isRenamed =
      entry.form !== initialEntry.form || entry.value !== initialEntry.value || entry.kind !== initialEntry.kind;
    const { change } = await api.post("lexicon/entries/", {
      add,
      remove: entry.id ? [entry.id] : [],
      remove_senses: replacesSense && isRenamed ? [{ form: initialEntry.form, value: initialEntry.value }] : [],
      correct_real_words: Boolean(everywhere),
    });
    announceChange(`Saved ${entry.form}.`, change, onChange);
  }
  const suggestions = { misspelling: lookup?.suggestions, gazetteer: gazetteers }[entry.kind] ?? [];
  return html`<${FormDialog} title=${entry.id || replacesSense ? "Edit entry" : "Add to the lexicon"} onSubmit=${saveEntry} onClose=${onClose}>
    <label class="field"><span>Written as</span>
      <input value=${entry.form} onInput=${createFieldHandler("form")} required maxlength="200" spellcheck=${false} autofocus=${!entry.form} /></label>
    <p class="muted small" role="status">${lookup ? `Now: ${describeReading(lookup.status, lookup.reading)}` : "\u00a0"}</p>
    <label class="field"><span>Kind</span>
      <select value=${entry.kind} onChange=${({ target }) => setEntry({ ...entry, kind: target.value, value: "" })}>
        ${Object.entries(ENTRY_KINDS).map(([kind, { name }]) => html`<option value=${kind}>${name}</option>`)}
      </select></label>
    <${ValueField} entry=${entry} suggestions=${suggestions} onInput=${createFieldHandler("value")} />
    ${
      entry.kind === "word" &&
      html`<label class="field"><span>Part of speech</span>
      <select value=${entry.pos} onChange=${createFieldHandler("pos")}>
        <option value="">Not given</option>${PARTS_OF_SPEECH.map((pos) => html`<option>${pos}</option>`)}
      </select></label>`
    }
    ${
      entry.kind === "abbreviation" &&
      html`
      <div class="row bottom">
        <label class="field grow"><span>Letter case</span><select value=${entry.case} onChange=${createFieldHandler("case")}>
          ${Object.entries(CASE_RULES).map(([rule, name]) => html`<option value=${rule}>${name}</option>`)}
        </select></label>
        <label class="field"><span>How common (0 turns it off)</span>
          <input type="number" min="0" max=${MAX_WEIGHT} step="any" placeholder="Automatic" value=${entry.weight ?? ""} onInput=${createFieldHandler("weight")} /></label>
      </div>
      <label class="field"><span>Words nearby that point to this meaning</span>
        <input value=${hints} onInput=${({ target }) => setHints(target.value)} /></label>
      <label class="row"><input type="checkbox" checked=${entry.plural} onChange=${createFieldHandler("plural", (checkbox) => checkbox.checked)} /> A final s makes it plural</label>`
    }
    ${usualSense && html`<label class="row"><input type="checkbox" name="usual" /> Make it the usual meaning, instead of ${usualSense.value}</label>`}
    ${
      isRealWord &&
      html`<label class="notice warn row">
      <input type="checkbox" name="everywhere" required /> This is a real word. Correct it in every note all the same.</label>`
    }
    ${children}
  <//>`;
}

function ValueField({ entry, suggestions, onInput }) {
  const listId = useId();
  return html`<label class="field"><span>${ENTRY_KINDS[entry.kind].value}</span>
    ${
      entry.kind === "nonword"
        ? html`<select value=${entry.value || "other"} onChange=${onInput}>${NONWORD_CLASSES.map((name) => html`<option>${name}</option>`)}</select>`
        : html`<input value=${entry.value} onInput=${onInput} list=${listId} required=${entry.kind !== "word"} maxlength="500"
          autocomplete="off" autofocus=${Boolean(entry.form)} />`
    }
    <datalist id=${listId}>${suggestions.map((value) => html`<option value=${value} />`)}</datalist>
  </label>`;
}
