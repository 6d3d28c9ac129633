import { html, useId, useLayoutEffect, useRef, useState } from "./preact.js";

/** Return the `options` whose name matches `query`: exact matches first, then by prefix, initials and substring. */
export function filterOptions(options, query) {
  const lowerQuery = query.trim().toLowerCase();
  function getRank({ name }) {
    const lowerName = name.toLowerCase();
    const initials = lowerName
      .split(/[^\p{L}\p{N}]+/u)
      .map((word) => word[0] ?? "")
      .join("");
    const matches = [
      lowerName === lowerQuery,
      lowerName.startsWith(lowerQuery),
      initials.startsWith(lowerQuery),
      lowerName.includes(lowerQuery),
    ];
    return matches.indexOf(true);
  }
  return options.filter((option) => getRank(option) >= 0).sort((a, b) => getRank(a) - getRank(b));
}

/**
 * Render a type-ahead list of `options`, and call `onPick` with the selected one.
 * An option is `{name, view, key}`: `view` is rendered instead of the name, and `key` selects it while the input is
 * empty. With `onType`, the caller filters `options`.
 */
export function Picker({ label, options, onPick, onClose, onType, initial = "", empty = "Nothing matches." }) {
  const [query, setQuery] = useState(initial);
  const [activeIndex, setActiveIndex] = useState(0);
  const input = useRef();
  const list = useRef();
  const id = useId();
  const visibleOptions = onType ? options : filterOptions(options, query);
  const currentIndex = Math.min(activeIndex, visibleOptions.length - 1);
  useLayoutEffect(() => input.current.focus({ preventScroll: true }), []);
  useLayoutEffect(() => {
    if (activeIndex) list.current.children[currentIndex]?.scrollIntoView({ block: "nearest" });
  }, [currentIndex]);

  function handleKeyDown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const selectedOption =
      event.key === "Enter" ? visibleOptions[currentIndex] : !query && options.find(({ key }) => key === event.key);
    if (step) setActiveIndex((currentIndex + step + visibleOptions.length) % visibleOptions.length || 0);
    else if (selectedOption) onPick(selectedOption);
    else if (event.key === "Escape" && onClose) onClose();
    else return;
    event.preventDefault();
  }
  function handleInput({ target }) {
    setQuery(target.value);
    setActiveIndex(0);
    onType?.(target.value);
  }
  return html`<div class="picker">
    <input ref=${input} role="combobox" aria-label=${label} placeholder=${label} aria-expanded=${visibleOptions.length > 0} aria-controls=${id}
      aria-activedescendant=${currentIndex < 0 ? null : `${id}-${currentIndex}`} autocomplete="off" spellcheck=${false}
      value=${query} onInput=${handleInput} onKeyDown=${handleKeyDown} />
    <ul ref=${list} id=${id} role="listbox" aria-label=${label} hidden=${!visibleOptions.length}>
      ${visibleOptions.map(
        (option, index) => html`<li id="${id}-${index}" role="option" aria-selected=${index === currentIndex}
        onMouseDown=${(event) => event.preventDefault()} onClick=${() => onPick(option)}>
        ${option.view ?? option.name}${option.key && !query && html`<kbd>${option.key}</kbd>`}
      </li>`,
      )}
    </ul>
    ${!visibleOptions.length && html`<p class="muted">${empty}</p>`}
  </div>`;
}
