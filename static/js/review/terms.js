// Shows the trigger terms of a document label that none of them supports, with a form that adds a term.

import { api, canReview, formatNumber, html, runWithErrorToast, showToast, useEffect, useState } from "../lib/index.js";

const MAX_LISTED_TERMS = 12;

async function addTerm(topic, term) {
  const { version, triggers } = await api.get("labels/triggers/", { topic });
  const terms = [...(triggers.terms ?? []), term];
  return api.put("labels/triggers/", { topic, version, triggers: { ...triggers, terms } });
}

/**
 * Render the terms of `item`, and call `onAdded(item)` once a new one is saved. Selecting words in the passage fills
 * the field.
 */
export function TriggerTerms({ item, onAdded }) {
  const [term, setTerm] = useState(item.candidate_terms[0] ?? "");
  const [isSaving, setIsSaving] = useState(false);
  const [isExpanded, setIsExpanded] = useState(false);
  useEffect(() => {
    function copySelection() {
      const selection = getSelection();
      const words = String(selection).trim().replace(/\s+/g, " ");
      if (words && selection.anchorNode?.parentElement?.closest(".passage")) setTerm(words);
    }
    document.addEventListener("selectionchange", copySelection);
    return () => document.removeEventListener("selectionchange", copySelection);
  }, []);

  async function handleSubmit(event) {
    event.preventDefault();
    setIsSaving(true);
    const saved = await runWithErrorToast(() => addTerm(item.topic, term));
    setIsSaving(false);
    if (!saved) return;
    showToast(`“${term}” is now a term for ${item.topic}. The next check and the next training use it.`);
    onAdded(item);
  }
  const visibleTerms = isExpanded ? item.sought_terms : item.sought_terms.slice(0, MAX_LISTED_TERMS);
  const hiddenCount = item.sought_terms.length - visibleTerms.length;
  return html`<section class="stack tight" aria-label="Words looked for">
    <p class="row">
      <span class="muted">Words looked for, and not found:</span>
      ${visibleTerms.length ? visibleTerms.map((searchedTerm) => html`<span class="badge">${searchedTerm}</span>`) : "no terms yet"}
      ${hiddenCount > 0 && html`<button class="link small" onClick=${() => setIsExpanded(true)}>${formatNumber(hiddenCount)} more</button>`}
    </p>
    ${
      canReview &&
      html`<form class="row" onSubmit=${handleSubmit}>
      <label>The note says
        <input required maxlength="200" size="28" placeholder="Select words below, or type" value=${term} onInput=${(event) => setTerm(event.target.value)} />
      </label>
      <button disabled=${isSaving || !term.trim()}>Add as a term and dismiss</button>
      ${item.candidate_terms
        .filter((candidate) => candidate !== term)
        .map(
          (candidate) =>
            html`<button type="button" class="quiet small" onClick=${() => setTerm(candidate)}>${candidate}</button>`,
        )}
    </form>`
    }
  </section>`;
}
