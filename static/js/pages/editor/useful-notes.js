// Editor plug-in that opens notes in the order of their use to a model, for a person who works without a queue.

import { canReview, runWithErrorToast, useKeys, useLayoutEffect } from "../../lib/index.js";
import { fetchUsefulNote, openUsefulNote, USEFUL_ORDER_PARAMETER } from "../useful-notes.js";

/** Bind the shortcut, and set the next note if the URL asks for this order. Renders nothing. */
function UsefulOrder({ editor }) {
  const isAvailable = canReview && editor.layer.kind === "gold";
  useLayoutEffect(() => {
    if (!isAvailable || !editor.searchParams.has(USEFUL_ORDER_PARAMETER)) return;
    // Commands wait for this one, so that "next note" never follows the note list's order instead.
    editor.enqueueCommand(() =>
      runWithErrorToast(async () => {
        const next = await fetchUsefulNote(editor.note.id);
        editor.update({ next: next.url, nextReason: next.reason });
      }),
    );
  }, []);
  useKeys("Note", [
    {
      keys: "z",
      label: "Most useful note next",
      permitted: isAvailable,
      run: () => editor.enqueueCommand(() => openUsefulNote(editor.note.id, (url) => editor.navigateTo(url))),
    },
  ]);
  return null;
}

export default { Toolbar: UsefulOrder };
