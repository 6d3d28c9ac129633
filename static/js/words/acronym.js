// Shows an acronym with several senses, and binds the keys that decide it.

import { canReview, formatCount, html, useKeys, useState } from "../lib/index.js";
import { formatHints } from "../lexicon/names.js";
import { EffectBadge, useEffects } from "./effects.js";
import { ActionButtons, buildSkipBindings, ContextList, Prompt } from "./components.js";

export function Acronym({ queue, group, lexicon }) {
  const { word } = group.variants[0];
  const [prompt, setPrompt] = useState(null);
  const canEdit = !lexicon.read_only;
  const senses = group.senses.map(({ value }) => value);
  const preferSense = (value) => queue.decideGroup(`${word} usually means ${value}`, { action: "prefer", value });
  const previews = canEdit ? senses.slice(0, 9).map((value) => ({ action: "prefer", value })) : [];
  const getEffect = useEffects(group.variants, previews, group);

  function addSense(value) {
    setPrompt(null);
    queue.decideGroup(`Added the meaning ${value} to ${word}`, { action: "add", value }, { staysOpen: true });
  }
  function promptForSense(contextLabel) {
    const context = group.contexts[contextLabels.indexOf(contextLabel)];
    const handlePick = (sense) => {
      setPrompt(null);
      queue.confirmSense(context, sense);
    };
    setPrompt({ label: `In ${contextLabel}, it means`, options: senses, optionsOnly: true, onPick: handlePick });
  }
  const contextLabels = group.contexts.map((_, index) => `context ${index + 1}`);
  function promptForHints(value) {
    const handlePick = (detail) => {
      setPrompt(null);
      queue.decideGroup(`Added hints to ${word}`, { action: "hint", value, detail }, { staysOpen: true });
    };
    setPrompt({ label: `Words nearby that point to ${value}`, onPick: handlePick });
  }
  const keepOnlySense = (value) => queue.decideGroup(`${word} always means ${value}`, { action: "only", value });
  const bindings = [
    {
      keys: senses.slice(0, 9).map((_, index) => String(index + 1)),
      displayKeys: "1–9",
      label: "Make that the usual meaning",
      when: canEdit,
      run: (_, index) => preferSense(senses[index]),
    },
    {
      keys: "a",
      label: "It is read correctly",
      button: "Reads correctly",
      when: canReview && queue.filters.state !== "settled",
      run: () => queue.decideGroup(`Kept ${word}`, { action: "keep" }),
    },
    {
      keys: "e",
      label: "Add a meaning, below the usual one",
      button: "Add a meaning",
      when: canEdit,
      run: () => setPrompt({ label: "It can also mean", action: "add", onPick: addSense }),
    },
    {
      keys: "c",
      label: "Confirm the meaning in one context",
      button: "Confirm a context",
      when: canEdit && contextLabels.length > 0,
      run: () =>
        setPrompt({
          label: "Confirm which context?",
          options: contextLabels,
          optionsOnly: true,
          onPick: promptForSense,
        }),
    },
    {
      keys: "o",
      label: "Keep only one meaning",
      button: "Only one meaning",
      when: canEdit,
      run: () =>
        setPrompt({
          label: "It always means",
          options: senses,
          optionsOnly: true,
          action: "only",
          onPick: keepOnlySense,
        }),
    },
    {
      keys: "h",
      label: "Give words that point to a meaning",
      button: "Hints",
      when: canEdit,
      run: () => setPrompt({ label: "Hints for", options: senses, optionsOnly: true, onPick: promptForHints }),
    },
    ...buildSkipBindings(queue, word, canReview),
  ];
  useKeys("Decide", bindings);

  const renderSenses = (
    context,
    index,
  ) => html`<div class="row senses" role="group" aria-label="Meaning in context ${index + 1}">
    <span class="muted small">${index + 1}.</span>
    ${senses.map(
      (sense) => html`<button class="small quiet" aria-pressed=${sense === context.sense} disabled=${!canEdit}
      title="Confirm that it means this here" onClick=${() => queue.confirmSense(context, sense)}>${sense}</button>`,
    )}
    ${context.is_confirmed && html`<span class="badge good">confirmed</span>`}
  </div>`;

  return html`<section class="card stack decision" aria-label="Current word">
    <div class="row"><h2 aria-live="polite">${word}</h2><span class="muted">${formatCount(group.count, "time")} in ${formatCount(group.notes, "note")}</span></div>
    <ul class="plain stack tight suggestions">${group.senses.map(
      ({ value, hints = [], contexts = [] }, index) => html`<li class="row">
      <button disabled=${!canEdit} onClick=${() => preferSense(value)}>${index < 9 && html`<kbd>${index + 1}</kbd>`} ${value} <${EffectBadge} count=${getEffect("prefer", value)} /></button>
      ${index === 0 && html`<span class="badge">usual</span>`}
      ${hints.length > 0 && html`<span class="muted small">near ${formatHints(hints)}</span>`}
      ${contexts.length > 0 && html`<span class="muted small">${formatCount(contexts.length, "confirmed context")}</span>`}
    </li>`,
    )}</ul>
    ${prompt ? html`<${Prompt} key=${prompt.label} variants=${group.variants} ...${prompt} onClose=${() => setPrompt(null)} />` : html`<${ActionButtons} bindings=${bindings} />`}
    <${ContextList} contexts=${group.contexts} renderDetails=${renderSenses} />
  </section>`;
}
