// Shows an unknown word or uncovered phrase, and binds the keys that decide it.

import { canReview, formatCount, formatNumber, FormDialog, html, useKeys, useState } from "../lib/index.js";
import { eraseName } from "../lexicon/changes.js";
import { NONWORD_CLASSES, PARTS_OF_SPEECH } from "../lexicon/names.js";
import { EffectBadge, useEffects } from "./effects.js";
import { ActionButtons, buildSkipBindings, ContextList, Prompt } from "./components.js";

export function UnknownWord({ queue, group, lexicon }) {
  const [mainVariant, ...otherVariants] = group.variants;
  const { word } = mainVariant;
  const [prompt, setPrompt] = useState(null);
  const [uncheckedIds, setUncheckedIds] = useState([]);
  const variants = group.variants.filter(({ id }) => !uncheckedIds.includes(id));
  const isName = queue.filters.state === "name";
  const canEdit = !lexicon.read_only && !isName;
  const isPhrase = group.queue === "phrases";
  const canDefine = canEdit && !isPhrase;
  const likelyGazetteer = group.proposal?.action === "file" && group.proposal.value;
  const previews = [
    ...group.suggestions.map((value) => ({ action: "correct", value })),
    ...["drug", likelyGazetteer].filter(Boolean).map((value) => ({ action: "file", value })),
  ];
  const getEffect = useEffects(variants, canEdit ? previews : []);

  const decideVariants = (summary, action, value = "", detail = "") =>
    queue.decideGroup(summary, { action, value, detail }, { variants });
  const correctWord = (value) => decideVariants(`Corrected ${word} to ${value}`, "correct", value);
  const addToGazetteer = (value) => decideVariants(`Filed ${word} under ${value}`, "file", value);
  const prompts = {
    correct: { label: "Correct to", action: "correct", options: group.suggestions, onPick: correctWord },
    expand: {
      label: "Expand to",
      action: "expand",
      initial: group.long_form,
      onPick: (value) => decideVariants(`Expanded ${word} to ${value}`, "expand", value),
    },
    file: { label: "Gazetteer", action: "file", options: lexicon.gazetteers, onPick: addToGazetteer },
    nonword: {
      label: "Type",
      options: NONWORD_CLASSES,
      optionsOnly: true,
      onPick: (value) => decideVariants(`Marked ${word} as a number or ID`, "nonword", value),
    },
  };
  const createPromptOpener = (name) => () => setPrompt(name);
  const suggestionKeys = group.suggestions.map((_, index) => String(index + 1));
  const bindings = [
    {
      keys: suggestionKeys,
      displayKeys: "1–5",
      label: "Correct to that suggestion",
      when: canEdit,
      run: (_, index) => correctWord(group.suggestions[index]),
    },
    {
      keys: "f",
      label: "Add to the likeliest word list",
      button: `File under ${likelyGazetteer}`,
      effect: getEffect("file", likelyGazetteer),
      when: canEdit && Boolean(likelyGazetteer),
      run: () => addToGazetteer(likelyGazetteer),
    },
    {
      keys: "a",
      label: "It is not a term",
      button: "Not a term",
      when: canReview && isPhrase && queue.filters.state === "open",
      run: () => decideVariants(`Dismissed ${word}`, "keep"),
    },
    {
      keys: "c",
      label: "Correct to another word",
      button: "Correct to",
      when: canDefine,
      run: createPromptOpener("correct"),
    },
    { keys: "e", label: "Expand to", button: "Expand to", when: canDefine, run: createPromptOpener("expand") },
    {
      keys: "a",
      label: "Accept as a word",
      button: "Accept",
      when: canDefine,
      run: () => decideVariants(`Accepted ${word}`, "accept"),
    },
    {
      keys: "A",
      label: "Accept, with dictionary form and part of speech",
      when: canDefine,
      run: createPromptOpener("grammar"),
    },
    {
      keys: "d",
      label: "File as a drug",
      button: "Drug",
      effect: getEffect("file", "drug"),
      when: canEdit,
      run: () => addToGazetteer("drug"),
    },
    { keys: "g", label: "Add to a word list", button: "Word list", when: canEdit, run: createPromptOpener("file") },
    {
      keys: "x",
      label: "A number, date or ID",
      button: "Number or ID",
      when: canDefine,
      run: createPromptOpener("nonword"),
    },
    {
      keys: "n",
      label: "Name, kept out of the lexicon",
      button: "Name",
      when: canReview && !isName,
      run: () => decideVariants(`Marked ${word} as a name`, "name"),
    },
    {
      keys: "E",
      label: "Erase from the lexicon and its history",
      button: "Erase from history",
      when: isName && !lexicon.read_only,
      run: () => eraseName(word),
    },
    ...buildSkipBindings(queue, word, canReview),
    {
      keys: "v",
      label: "With or without its variants",
      when: otherVariants.length > 0,
      run: () => setUncheckedIds(uncheckedIds.length ? [] : otherVariants.map(({ id }) => id)),
    },
  ];
  useKeys("Decide", bindings);
  const toggleVariant = (id) =>
    setUncheckedIds(uncheckedIds.includes(id) ? uncheckedIds.filter((other) => other !== id) : [...uncheckedIds, id]);

  return html`<section class="card stack decision" aria-label="Current word">
    <div class="row">
      <h2 aria-live="polite">${word}</h2>
      ${mainVariant.count > 0 && html`<span class="muted">${formatCount(mainVariant.count, "time")} in ${formatCount(group.notes, "note")}</span>`}
      ${group.sent_by && html`<span class="badge accent">sent by ${group.sent_by}</span>`}
      ${otherVariants.length > 0 && html`<span class="grow" /><span class="muted small">Decided with it <kbd>v</kbd></span>`}
      ${otherVariants.map(
        ({ id, word: variant, count }) => html`<label class="row variant">
        <input type="checkbox" checked=${!uncheckedIds.includes(id)} onChange=${() => toggleVariant(id)} /> ${variant} <span class="muted small">${formatNumber(count)}</span></label>`,
      )}
    </div>
    ${
      !isName &&
      !isPhrase &&
      html`<div class="row suggestions">
      ${group.suggestions.map((value, index) => html`<button disabled=${!canEdit} onClick=${() => correctWord(value)}><kbd>${index + 1}</kbd> ${value} <${EffectBadge} count=${getEffect("correct", value)} /></button>`)}
      ${group.long_form && html`<span class="muted">A note defines it as <strong>${group.long_form}</strong></span>`}
      ${!group.suggestions.length && !group.long_form && html`<span class="muted">No known word is a plausible correction.</span>`}
    </div>`
    }
    ${isPhrase && !isName && html`<p class="muted">It is used like a clinical term, but matches none.</p>`}
    ${prompts[prompt] ? html`<${Prompt} variants=${variants} ...${prompts[prompt]} onClose=${createPromptOpener(null)} />` : html`<${ActionButtons} bindings=${bindings} />`}
    <${ContextList} contexts=${group.contexts} />
    ${
      prompt === "grammar" &&
      html`<${FormDialog} title="Accept ${word}" action="Accept" onClose=${createPromptOpener(null)}
      onSubmit=${({ lemma, pos }) => decideVariants(`Accepted ${word}`, "accept", lemma, pos)}>
      <label class="field"><span>Lemma</span><input name="lemma" defaultValue=${word.toLowerCase()} /></label>
      <label class="field"><span>Part of speech</span><select name="pos">${PARTS_OF_SPEECH.map((pos) => html`<option>${pos}</option>`)}</select></label>
    <//>`
    }
  </section>`;
}
