// Handles keyboard shortcuts, and the help dialog that "?" opens.

import { Dialog, showDialog } from "./dialog.js";
import { html, useLayoutEffect, useRef } from "./preact.js";

const bindingGroups = [];
let groupCount = 0;
const MOD = /Mac|iPhone|iPad/.test(navigator.platform) ? "⌘" : "Ctrl";
const SYMBOLS = {
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  Escape: "Esc",
  Backspace: "⌫",
  Delete: "Del",
  Mod: MOD,
};
const TEXT_INPUT_SELECTOR =
  "input:not([type=checkbox], [type=radio], [type=button]), textarea, select, [contenteditable]";
const BUTTON_SELECTOR = "a, button, summary, input";

/**
 * Register `bindings` under the help heading `title` while the component is mounted.
 * A binding is `{keys, label, run, when, permitted, allowInInput, displayKeys}`:
 * - `keys` is a key or a list, such as "a", "A" (with Shift), "Enter", "Space", "Shift+ArrowLeft" or "Mod+z";
 * - `run(event, index)` receives the index of the pressed key, and `when: false` disables the binding;
 * - `permitted: false` also removes it from the help, for a user who can never use it;
 * - `allowInInput` enables it in text fields, and `displayKeys` replaces the keys in the help, such as "1–9".
 * If two bindings share a key, the higher `priority` wins, and then the component mounted last.
 */
export function useKeys(title, bindings, priority = 0) {
  const group = useRef({}).current;
  group.order ??= groupCount++; // the help lists a page before its children
  Object.assign(group, { title, bindings: bindings.filter(({ permitted = true }) => permitted), priority });
  useLayoutEffect(() => {
    bindingGroups.push(group);
    return () => bindingGroups.splice(bindingGroups.indexOf(group), 1);
  }, []);
}

/** Return the name of the key combination in `event`, in the notation of `useKeys`. */
function getKeyName(event) {
  const hasModifier = event.ctrlKey || event.metaKey;
  const key = event.key === " " ? "Space" : event.key;
  // AltGr and Option type characters such as [ on many layouts.
  if (key.length === 1 && (!hasModifier || event.altKey)) return event.altKey && /\w/.test(key) ? `Alt+${key}` : key;
  const parts = [
    hasModifier && "Mod",
    event.altKey && "Alt",
    event.shiftKey && "Shift",
    key.length === 1 ? key.toLowerCase() : key,
  ];
  return parts.filter(Boolean).join("+");
}

document.addEventListener("keydown", (event) => {
  if (event.defaultPrevented || event.isComposing || !event.key || document.querySelector("dialog[open]")) return;
  const name = getKeyName(event);
  const target = event.target instanceof Element ? event.target : document.body;
  const isTyping = target.matches(TEXT_INPUT_SELECTOR);
  if ((name === "Enter" || name === "Space") && !isTyping && target.matches(BUTTON_SELECTOR)) return;
  for (const { bindings } of bindingGroups.toReversed().sort((a, b) => b.priority - a.priority)) {
    for (const binding of bindings) {
      const index = [binding.keys].flat().indexOf(name);
      if (index < 0 || ("when" in binding && !binding.when) || (isTyping && !binding.allowInInput)) continue;
      event.preventDefault();
      binding.run(event, index);
      return;
    }
  }
  if (name === "?" && !isTyping && bindingGroups.length) showKeyHelp();
});

export function Key({ name }) {
  return html`<kbd>${name
    .split(/\+(?=.)/)
    .map((part) => SYMBOLS[part] ?? part)
    .join(" ")}</kbd>`;
}

export function showKeyHelp() {
  const labelledBindings = bindingGroups
    .toSorted((a, b) => a.order - b.order)
    .flatMap(({ title, bindings }) =>
      bindings.filter((binding) => binding.label).map((binding) => ({ ...binding, title })),
    );
  showDialog(
    (closeDialog) => html`<${Dialog} title="Keyboard shortcuts" wide onClose=${closeDialog}>
    <div class="key-help" tabindex="0">
      ${[...Map.groupBy(labelledBindings, (binding) => binding.title)].map(
        ([title, bindings]) => html`<section>
        <h3>${title}</h3>
        <dl>${bindings.map(
          ({ label, keys, displayKeys }) => html`<div>
          <dt>${label}</dt><dd>${[displayKeys ?? keys].flat().map((name) => html`<${Key} name=${name} />`)}</dd>
        </div>`,
        )}</dl>
      </section>`,
      )}
    </div>
    <div class="row end"><button onClick=${closeDialog}>Close</button></div>
  <//>`,
  );
}

export function KeyHelpButton() {
  return html`<button class="quiet small" onClick=${showKeyHelp}>Keys <kbd>?</kbd></button>`;
}
