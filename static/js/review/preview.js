// Lists the occurrences of a bulk change, each with a checkbox.

import { formatCount, formatNumber, html, useLayoutEffect, useRef, useState } from "../lib/index.js";
import { buildRangeUrl, formatAssertionNames, formatEditedProperty, OccurrenceLine, ResultLine } from "./change.js";

/** Track which of `items` are checked. An item with edits starts checked, unless it would remove other annotations. */
export function useCheckedItems(items) {
  const [choices, setChoices] = useState({});
  const changeable = items.filter((item) => item.edits?.length);
  const isChecked = (item) => choices[item.key] ?? !item.takes.length;
  return {
    changeable,
    checked: changeable.filter(isChecked),
    isChecked,
    setChecked: (changedItems, checked) =>
      setChoices({ ...choices, ...Object.fromEntries(changedItems.map((item) => [item.key, checked])) }),
  };
}

function ChangeResult({ item }) {
  const value =
    {
      assertions: () => formatAssertionNames(item.after.spans[0]?.attributes?.assertion ?? ""),
      relations: () => item.after.relations.join("; ") || "no relation",
      labels: () => item.action,
    }[item.task]?.() ?? formatEditedProperty(item, item.after);
  const [oldLabel, newLabel] = [item.before.spans[0]?.label, item.after.spans[0]?.label];
  return html`<${ResultLine} item=${item} /> ${value && html`<strong class="value">${value}</strong>`}
    ${oldLabel && newLabel && oldLabel !== newLabel && html` <span class="badge">was ${oldLabel}</span>`}`;
}

function moveCheckboxFocus(event) {
  const step = { j: 1, ArrowDown: 1, k: -1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const checkboxes = [...event.currentTarget.querySelectorAll("input")];
  checkboxes[checkboxes.indexOf(event.target) + step]?.focus();
}

/** Render `items` of `layer`, with the checkboxes of `selection` if `isEditable`. */
export function BulkChangePreview({ items, layer, selection, isEditable }) {
  const isAllChecked = selection.checked.length === selection.changeable.length;
  const list = useRef();
  useLayoutEffect(() => list.current.querySelector("input")?.focus(), []);
  return html`<div ref=${list} class="stack tight" onKeyDown=${moveCheckboxFocus}>
    ${
      isEditable &&
      selection.changeable.length > 0 &&
      html`<label class="muted">
      <input type="checkbox" checked=${isAllChecked} indeterminate=${!isAllChecked && selection.checked.length > 0} onChange=${() => selection.setChecked(selection.changeable, !isAllChecked)} />
      ${formatNumber(selection.checked.length)} of ${formatCount(selection.changeable.length, "place")} ticked
    </label>`
    }
    <ul class="list preview" tabindex="0" aria-label="Places">
      ${items.map(
        (item) => html`<li key=${item.key}>
        ${
          isEditable && item.edits?.length
            ? html`<label>
          <input type="checkbox" checked=${selection.isChecked(item)} onChange=${(event) => selection.setChecked([item], event.target.checked)} />
          <span>
            ${selection.isChecked(item) ? html`<${ChangeResult} item=${item} />` : html`<${OccurrenceLine} item=${item} />`}
            ${item.takes.length > 0 && html`<small class="warn takes">Also removes ${item.takes.join("; ")}</small>`}
          </span>
        </label>`
            : html`<span class=${isEditable ? "unchanged" : ""}><${OccurrenceLine} item=${item} /></span>`
        }
        <a class="small truncate" href=${buildRangeUrl(item, layer)} target="_blank">${item.note}</a>
      </li>`,
      )}
    </ul>
  </div>`;
}

/**
 * Return a keydown handler for a dialog, where page shortcuts are disabled. `actions` maps a key to a function or
 * false.
 */
export const createDialogKeyHandler = (actions) => (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.target.matches("select, [type=search]"))
    return;
  if (actions[event.key]) {
    event.preventDefault();
    actions[event.key]();
  }
};
