// Edits a prompt. Saving adds a version, so that earlier ones can still be compared and used.

import {
  api,
  buildProjectUrl,
  canReview,
  html,
  Loaded,
  page,
  runWithErrorToast,
  showToast,
  useLoad,
  useState,
  useUnsavedGuard,
} from "../lib/index.js";
import { PreviewDialog } from "./preview.js";
import { formatPromptName, PromptOptions } from "./prompt-names.js";

const DEFINITION_TITLES = { spans: "Span labels", relations: "Relation types", labels: "Document labels" };
const NUMBER_FIELDS = [
  { name: "example_count", label: "Examples", min: 0, max: 10, hint: "The most similar finished notes" },
  {
    name: "max_part_characters",
    label: "Length of a part",
    min: 200,
    max: 100000,
    hint: "Characters; a longer note is split",
  },
  {
    name: "max_reply_tokens",
    label: "Length of a reply",
    min: 64,
    max: 100000,
    hint: "Tokens; a longer reply is cut off",
  },
];

function DefinitionFields({ definitions, onChange }) {
  return Object.entries(DEFINITION_TITLES).map(([kind, title]) => {
    const entries = Object.entries(definitions[kind]);
    const setDefinition = (name, text) => onChange({ ...definitions, [kind]: { ...definitions[kind], [name]: text } });
    return (
      entries.length > 0 &&
      html`<details open=${kind === "spans" || entries.length <= 3}>
      <summary>${title}: definitions</summary>
      <div class="llm-definitions">${entries.map(
        ([name, text]) => html`<label key=${name}><span>${name}</span>
        <textarea rows="1" maxlength="2000" readonly=${!canReview} value=${text} onInput=${({ target }) => setDefinition(name, target.value)} /></label>`,
      )}</div>
    </details>`
    );
  });
}

function PromptForm({ prompt, number, isActive, onSelect, onUnsavedChange }) {
  const [draft, setDraft] = useState(prompt);
  const [isPreviewOpen, setIsPreviewOpen] = useState(false);
  const [isSaving, setIsSaving] = useState(false);
  const isUnsaved = JSON.stringify(draft) !== JSON.stringify(prompt);
  useUnsavedGuard(isUnsaved, onUnsavedChange);
  const updateDraft = (changes) => setDraft((previous) => ({ ...previous, ...changes }));
  async function sendChange(request) {
    setIsSaving(true);
    const active = await runWithErrorToast(request);
    setIsSaving(false);
    if (!active) return;
    showToast(`${formatPromptName(active.number)} is now in use.`);
    onSelect(active.number);
  }
  function savePrompt(event) {
    event.preventDefault();
    if (isUnsaved) sendChange(() => api.post("llm/prompts/", draft));
  }
  return html`<form class="stack" onSubmit=${savePrompt}>
    <label class="field"><span>Instructions</span>
      <textarea rows="3" maxlength="20000" readonly=${!canReview} value=${draft.instructions} onInput=${({ target }) => updateDraft({ instructions: target.value })} />
    </label>
    <${DefinitionFields} definitions=${draft.definitions} onChange=${(definitions) => updateDraft({ definitions })} />
    <div class="row">
      <label><input type="checkbox" disabled=${!canReview} checked=${draft.use_guidelines} onChange=${({ target }) => updateDraft({ use_guidelines: target.checked })} /> Include the guidelines</label>
      <a href=${buildProjectUrl("settings/")}>${page.has_guidelines ? "Read them in Project settings" : "The project has none yet"}</a>
    </div>
    <div class="row llm-numbers">${NUMBER_FIELDS.map(
      ({ name, label, min, max, hint }) => html`<label class="field"><span>${label}</span>
      <input type="number" required min=${min} max=${max} readonly=${!canReview} value=${draft[name] ?? ""} onInput=${({ target }) => updateDraft({ [name]: target.value === "" ? null : Number(target.value) })} />
      <small>${hint}</small></label>`,
    )}</div>
    <div class="row">
      ${canReview && html`<button class="primary" disabled=${!isUnsaved || isSaving}>Save as a new prompt</button>`}
      ${isUnsaved && html`<button type="button" onClick=${() => setDraft(prompt)}>Discard changes</button>`}
      ${canReview && !isActive && !isUnsaved && html`<button type="button" disabled=${isSaving} onClick=${() => sendChange(() => api.put("llm/active-prompt/", { number }))}>Use this prompt</button>`}
      <button type="button" onClick=${() => setIsPreviewOpen(true)}>Read the whole prompt</button>
    </div>
  </form>
  ${isPreviewOpen && html`<${PreviewDialog} prompt=${draft} onClose=${() => setIsPreviewOpen(false)} />`}`;
}

export function PromptEditor({ status, number, onSelect, isUnsaved, onUnsavedChange }) {
  const prompt = useLoad(`llm/prompts/${number}/`);
  const formProps = { number, isActive: number === status.active_prompt, onSelect, onUnsavedChange };
  return html`<section class="card stack">
    <header>
      <h2>1. Write the prompt</h2>
      <select aria-label="Prompt" disabled=${isUnsaved} value=${number} onChange=${({ target }) => onSelect(Number(target.value))}><${PromptOptions} status=${status} /></select>
    </header>
    <${Loaded} from=${prompt.loading ? { ...prompt, data: null } : prompt}>${(data) => html`<${PromptForm} key=${number} prompt=${data} ...${formProps} />`}<//>
  </section>`;
}
