// Finds the unfinished note that would teach a model the most.

import { api, buildNoteUrl, runWithErrorToast, showToast } from "../lib/index.js";

/** In the editor's URL, this makes the next note the most useful one. */
export const USEFUL_ORDER_PARAMETER = "useful";

/** Fetch the most useful note other than `skippedNoteId`, with its editor `url`, which is null if none is left. */
export async function fetchUsefulNote(skippedNoteId = null) {
  const suggestion = await api.get("next-note/", { after: skippedNoteId });
  return { ...suggestion, url: suggestion.note && buildNoteUrl(suggestion.note, { [USEFUL_ORDER_PARAMETER]: 1 }) };
}

/** Pass the URL of the most useful note other than `skippedNoteId` to `openUrl`, which by default loads that page. */
export function openUsefulNote(skippedNoteId = null, openUrl = (url) => location.assign(url)) {
  return runWithErrorToast(async () => {
    const { url } = await fetchUsefulNote(skippedNoteId);
    if (url) await openUrl(url);
    else showToast("No other note is left to annotate.");
  });
}
