// Edits one topic's triggers as lines of text, beside a preview of their effect.

import {
  api,
  buildApiUrl,
  canReview,
  html,
  Key,
  Loaded,
  requestConfirmation,
  runWithErrorToast,
  showToast,
  Term,
  useKeys,
  useLoad,
  useState,
  useUnsavedGuard,
} from "../lib/index.js";
import { useRulePreview } from "../lib/rule-preview.js";
import { TriggerPreview } from "./preview.js";

const FIELDS = {
  terms: [
    "Terms",
    "One a line: a phrase, a word's start (calcif*), words in one sentence (heart + enlarged), or a value (BMI >= 30).",
  ],
  indirect: [
    "Indirect evidence",
    html`Drugs, procedures and values that imply the condition. They count only for the <${Term} name="intuitive">intuitive<//> label.`,
  ],
  exceptions: ["Exceptions", "Longer phrases in which a term means something else."],
};
const VALUE_FIELDS = {
  ...FIELDS,
  indirect: ["Weak evidence", "It counts only if the note has no term of any value, and no negated mention."],
};
const NEGATED_VALUE_FIELDS = {
  ...FIELDS,
  indirect: [
    "Mentions to negate",
    "Words for the subject itself. They give this value only where the note negates them.",
  ],
};
const SOURCES = {
  project: "Saved for this project.",
  "built-in": "These are the built-in triggers for this label.",
  automatic: "From the label's name, the terminologies and the gold. Each training finds them afresh until you save.",
};

const mapFields = (getValue) => Object.fromEntries(Object.keys(FIELDS).map((field) => [field, getValue(field)]));
const formatTriggers = (triggers) => mapFields((field) => (triggers[field] ?? []).join("\n"));
const parseTriggers = (text) =>
  mapFields((field) =>
    text[field]
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean),
  );

export function TriggerEditor({ name, onSaved, onUnsaved }) {
  const state = useLoad("labels/triggers/", { topic: name });
  function handleSaved(saved) {
    if (!saved) return;
    state.setData(saved);
    onSaved();
  }
  return html`<${Loaded} from=${state}>${(data) => html`<${TriggerForm} key=${data.version} ...${data} onSaved=${handleSaved} onUnsaved=${onUnsaved} />`}<//>`;
}

function TriggerForm({ topic, version, triggers: saved, onSaved, onUnsaved }) {
  const [text, setText] = useState(() => formatTriggers(saved));
  const [suggestions, setSuggestions] = useState(null);
  const triggers = parseTriggers(text);
  const unsaved = JSON.stringify(triggers) !== JSON.stringify(parseTriggers(formatTriggers(saved)));
  const preview = useRulePreview("labels/triggers/preview/", { topic: topic.name, triggers, before: saved });

  useUnsavedGuard(unsaved && canReview, onUnsaved);

  const canSave = canReview && (unsaved || topic.source === "automatic");
  async function saveTriggers() {
    const result = await runWithErrorToast(() => api.put("labels/triggers/", { topic: topic.name, triggers, version }));
    if (result) showToast("Saved. The next training uses these triggers.");
    onSaved(result);
  }
  async function resetTriggers() {
    const confirmation = {
      title: `Reset the triggers of ${topic.name}?`,
      message: "The saved lines are deleted, and the built-in or automatic ones return.",
      action: "Reset",
      danger: true,
    };
    if (await requestConfirmation(confirmation))
      onSaved(await runWithErrorToast(() => api.delete(buildApiUrl("labels/triggers/", { topic: topic.name }))));
  }
  const loadSuggestions = async () =>
    setSuggestions(
      await runWithErrorToast(() => api.post("labels/triggers/suggestions/", { topic: topic.name, triggers })),
    );
  const addTerm = (term) => setText({ ...text, terms: [...triggers.terms, term].join("\n") });
  useKeys("Triggers", [
    { keys: "Mod+Enter", label: "Save", run: saveTriggers, when: canSave, allowInInput: true },
    { keys: "s", label: "Suggest terms", run: loadSuggestions },
    { keys: "e", label: "Edit the terms", run: () => document.getElementById("field-terms").focus() },
  ]);

  const fields = topic.is_negated_value ? NEGATED_VALUE_FIELDS : topic.value ? VALUE_FIELDS : FIELDS;
  const renderField = (name, rows) => html`<div class="field">
    <label for="field-${name}">${fields[name][0]}</label>
    <textarea id="field-${name}" aria-describedby="hint-${name}" rows=${rows} spellcheck=${false} value=${text[name]}
      onInput=${(event) => setText({ ...text, [name]: event.target.value })} />
    <small id="hint-${name}">${fields[name][1]}</small>
  </div>`;
  return html`<section class="card trigger-form">
    <header><h2>${topic.name}</h2>${unsaved && html`<span class="badge warn">unsaved</span>`}</header>
    <p class="muted small">${SOURCES[topic.source]}</p>
    ${renderField("terms", 9)}
    <div><button class="small" onClick=${loadSuggestions}>Suggest terms</button></div>
    ${suggestions && html`<${Suggestions} list=${suggestions.filter(({ term }) => !triggers.terms.includes(term))} onAdd=${addTerm} />`}
    ${(topic.has_intuitive || topic.value) && renderField("indirect", 4)}
    ${renderField("exceptions", 3)}
    <${SequenceHelp} />
    ${preview.error && html`<p class="notice bad" role="alert">${preview.error.message}</p>`}
    <div class="row">
      ${canReview && html`<button class="primary" disabled=${!canSave} onClick=${saveTriggers}>Save <${Key} name="Mod+Enter" /></button>`}
      ${unsaved && html`<button class="quiet" onClick=${() => setText(formatTriggers(saved))}>Discard</button>`}
      ${canReview && version > 0 && !unsaved && html`<button class="quiet" onClick=${resetTriggers}>Reset</button>`}
    </div>
  </section>
  <${TriggerPreview} preview=${preview} hasSeveralLabels=${topic.labels.length > 1} />`;
}

function SequenceHelp() {
  const [isOpen, setIsOpen] = useState(false);
  const wordClasses = useLoad(isOpen ? "labels/word-classes/" : null).data ?? [];
  return html`<details class="small sequence-help" onToggle=${({ target }) => setIsOpen(target.open)}>
    <summary>Words in order</summary>
    <p>
      A line with one of these matches its words in order, as they are spelled: alternatives (<code>quit|stopped smoking</code>),
      a gap of up to two words (<code>former ~2 smoker</code>), a long gap (<code>smoker ... quit</code>), or a word class
      (<code>@number packs</code>). In such a line, a word in parentheses is optional.
    </p>
    <dl tabindex="0">${wordClasses.map(({ name, phrases }) => html`<dt><code>@${name}</code></dt><dd class="muted">${phrases.join(", ")}</dd>`)}</dl>
  </details>`;
}

function Suggestions({ list, onAdd }) {
  if (!list.length)
    return html`<p class="muted" role="status">The labelled notes and the terminologies suggest nothing more.</p>`;
  return html`<ul class="suggestions" aria-label="Suggested terms">${list.map(
    ({ term, origin, gained: gainedCount, lost: lostCount }) => html`<li class="row" key=${term}>
    <span class="grow">${term}</span>
    <span class="muted small nowrap">${origin === "notes" ? `+${gainedCount} right, +${lostCount} wrong` : "terminology"}</span>
    <button class="small" aria-label="Add ${term}" onClick=${() => onAdd(term)}>Add</button>
  </li>`,
  )}</ul>`;
}
