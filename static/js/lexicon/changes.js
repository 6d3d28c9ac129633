// Reports, undoes and erases lexicon changes.

import { api, formatCount, requestConfirmation, runWithErrorToast, showToast } from "../lib/index.js";

/** Show `message` in a toast that can undo `change`. Call `onChange` now, and again after an undo. */
export function announceChange(message, change, onChange) {
  showToast(change ? message : "Nothing changed.", {
    action: change && { label: "Undo", run: () => undoChange(change, onChange) },
  });
  onChange();
}

export async function undoChange(change, onChange) {
  const result = await runWithErrorToast(() => api.post(`lexicon/history/${change}/undo/`));
  if (!result) return;
  showToast(result.skipped ? `Undone, but for ${formatCount(result.skipped, "item")} changed since.` : "Undone.");
  onChange();
}

/** Ask for confirmation, then erase the name `word` from the lexicon and its history. */
export async function eraseName(word, onChange = null) {
  const message = `Every entry for ${word} is deleted, from the history too. This cannot be undone. Trained models keep their own copy of the lexicon.`;
  if (!(await requestConfirmation({ title: `Erase ${word}?`, message, action: "Erase", danger: true }))) return;
  const result = await runWithErrorToast(() => api.post("words/erase/", { word }));
  if (!result) return;
  showToast(result.history_items ? "Erased." : "The lexicon and its history do not contain it.");
  onChange?.();
}
