// Sends the selected words to the lexicon, or to its curators.

import { api, canReview, html, runWithErrorToast, showDialog, showToast } from "../../../lib/index.js";
import { announceChange } from "../../../lexicon/changes.js";
import { EntryDialog } from "../../../lexicon/entry-dialog.js";
import { describeSharingProjects } from "../../../lexicon/sharing.js";
import { getTargetRange, invalidateReadings } from "./readings.js";

const MAX_PHRASE_LENGTH = 200;

export async function sendWord(editor) {
  const range = getTargetRange(editor);
  if (!range) return showToast("Select a word first, or point at one.");
  const { start, end } = range;
  const word = editor.text.slice(start, end).replace(/\s+/g, " ").trim();
  if (word.length > MAX_PHRASE_LENGTH) return showToast("Select a word or a short phrase.", { kind: "bad" });
  const occurrence = { note: editor.note.id, start, end };
  const loadLexiconAndWord = () => Promise.all([api.get("lexicon/"), api.get("words/look-up/", { word })]);
  const responses = canReview && (await runWithErrorToast(loadLexiconAndWord));
  const [lexicon, lookup] = responses || [];
  if (!lexicon || lexicon.read_only) return sendToCurators(occurrence, "Sent to the lexicon's curators.");

  async function markAsName(closeDialog) {
    closeDialog();
    await sendToCurators({ ...occurrence, is_name: true }, "Marked as a name. It stays out of the lexicon.");
    invalidateReadings(editor);
  }
  async function confirmSense(sense, closeDialog) {
    closeDialog();
    const result = await runWithErrorToast(() => api.post("words/confirm/", { ...occurrence, sense }));
    if (result)
      announceChange(`Confirmed. Similar contexts now read ${word} as ${sense}.`, result.undo.change, () =>
        invalidateReadings(editor),
      );
  }
  return showDialog(
    (closeDialog) => html`
    <${EntryDialog} entry=${suggestEntry(word, lookup)} gazetteers=${lexicon.gazetteers} onChange=${() => invalidateReadings(editor)} onClose=${closeDialog}>
      ${
        lookup.senses.length > 1 &&
        html`<div class="notice row" role="group" aria-label="Confirm the meaning"><span>Or confirm that here it means</span>
        ${lookup.senses.map(({ value }) => html`<button type="button" class="small" onClick=${() => confirmSense(value, closeDialog)}>${value}</button>`)}</div>`
      }
      <p class="muted small">${describeSharingProjects(lexicon)}
        ${lookup.status === "unknown" && html` <button type="button" class="link" onClick=${() => markAsName(closeDialog)}>It is a name: keep it out</button>`}</p>
    <//>`,
  );
}

const sendToCurators = (body, message) =>
  runWithErrorToast(async () => {
    await api.post("words/send/", body);
    showToast(message);
  });

/** Return a default lexicon entry for `form`, from its lookup `status` and spelling `suggestions`. */
function suggestEntry(form, { status, suggestions }) {
  if (status === "abbreviation" || (form.length < 7 && /\p{Lu}.*\p{Lu}/u.test(form)))
    return { form, kind: "abbreviation" };
  if (["unknown", "misspelling"].includes(status) && suggestions.length && !form.includes(" "))
    return { form, kind: "misspelling", value: suggestions[0] };
  return { form, kind: "gazetteer" };
}
