// Components that every kind of queue item uses.

import { buildNoteUrl, html, Key, Picker, Snippet, useState } from "../lib/index.js";
import { EffectBadge, useEffects } from "./effects.js";

const MAX_PREVIEWS = 12;

/** Render `contexts`. `renderDetails(context, index)` adds a line under each. */
export function ContextList({ contexts, renderDetails = null }) {
  return html`<ul class="plain contexts">${contexts.map((context, index) => {
    const { note, note_name: name, text, offset, start, end } = context;
    return html`<li>
      <div class="stack tight"><span><${Snippet} text=${text} offset=${offset} marks=${[{ start, end }]} flat /></span>${renderDetails?.(context, index)}</div>
      <a class="small truncate" href=${buildNoteUrl(note, { start, end })} target="_blank">${name}</a>
    </li>`;
  })}</ul>`;
}

/** Render a button for each of `bindings` that has a `button` text, with its `effect`, if any. */
export function ActionButtons({ bindings }) {
  const buttonBindings = bindings.filter(({ button, when }) => button && when);
  return html`<div class="row">${buttonBindings.map(
    ({ keys, button, run, effect }) => html`
    <button onClick=${(event) => run(event, 0)}>${button} <${EffectBadge} count=${effect} /> <${Key} name=${[keys].flat()[0]} /></button>`,
  )}</div>`;
}

/**
 * Render a picker for `options`, by number or by typing. Unless `optionsOnly`, the typed text is also offered. With
 * `action`, each choice shows its effect on `variants`.
 */
export function Prompt({
  label,
  options = [],
  initial = "",
  optionsOnly = false,
  action,
  variants = [],
  onPick,
  onClose,
}) {
  const [input, setInput] = useState(initial);
  const text = input.trim();
  const numberedOptions = options.map((name, index) => ({ name, key: index < 9 ? String(index + 1) : undefined }));
  const matches = numberedOptions.filter(({ name }) => name.toLowerCase().startsWith(text.toLowerCase()));
  const typedOption = !optionsOnly && text && !options.includes(text) ? [{ name: text }] : [];
  // A typed correction is a whole word, although a suggestion may begin with it.
  const choices = action === "correct" ? [...typedOption, ...matches] : [...matches, ...typedOption];
  const previews = action ? choices.slice(0, MAX_PREVIEWS).map(({ name }) => ({ action, value: name })) : [];
  const getEffect = useEffects(variants, previews);
  const views = choices.map((choice) => ({
    ...choice,
    view: html`<span>${choice.name} <${EffectBadge} count=${getEffect(action, choice.name)} /></span>`,
  }));
  const empty = optionsOnly ? "Nothing matches. Esc goes back." : "Type, then press Enter. Esc goes back.";
  return html`<div class="prompt"><${Picker} label=${label} options=${views} initial=${initial} onType=${setInput}
    onPick=${({ name }) => onPick(name)} onClose=${onClose} empty=${empty} /></div>`;
}

/** Return the key bindings that skip `word` or reopen it in `queue`. */
export function buildSkipBindings(queue, word, enabled) {
  const isOpen = queue.filters.state === "open";
  return [
    {
      keys: "s",
      label: "Skip",
      button: "Skip",
      when: enabled && isOpen,
      run: () => queue.decideGroup(`Skipped ${word}`, { action: "skip" }),
    },
    {
      keys: "r",
      label: "Put back in the queue",
      button: "Reopen",
      when: enabled && !isOpen,
      run: () => queue.decideGroup(`Reopened ${word}`, { action: "reopen" }),
    },
  ];
}
