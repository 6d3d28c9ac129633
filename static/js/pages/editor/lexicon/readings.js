// Shows the lexicon's analysis of the open note, which is fetched once, on first use.

import { api, html, useLayoutEffect, useState } from "../../../lib/index.js";
import { describeReading } from "../../../lexicon/names.js";
import { snapRange } from "../words.js";

const requestCache = new WeakMap();
let hoveredOffset = null;

/** Return the range selected in `editor`, or else the range of the word under the pointer. */
export function getTargetRange(editor) {
  return (
    editor.range ??
    (hoveredOffset === null ? null : snapRange(editor.text, { start: hoveredOffset, end: hoveredOffset + 1 }))
  );
}

export function invalidateReadings(editor) {
  requestCache.delete(editor);
  editor.update();
}

function useReadings(editor) {
  if (!requestCache.has(editor))
    requestCache.set(
      editor,
      api.get(`notes/${editor.note.id}/readings/`).catch(() => null),
    );
  const request = requestCache.get(editor);
  const [readings, setReadings] = useState(null);
  useLayoutEffect(() => void request.then(setReadings), [request]);
  return readings;
}

const createOffsetMatcher =
  (offset) =>
  ({ start, end }) =>
    start <= offset && offset < end;

export function ReadingTooltip({ editor, offset }) {
  const analysis = useReadings(editor);
  useLayoutEffect(() => {
    hoveredOffset = offset;
    return () => {
      hoveredOffset = null;
    };
  }, [offset]);
  if (!analysis || !/[\p{L}\p{N}]/u.test(editor.text.slice(offset, offset + 1))) return null;
  const reading = analysis.readings.find(createOffsetMatcher(offset));
  const term = analysis.terms.find(createOffsetMatcher(offset));
  return html`<div class="reading">
    ${(reading || !term) && html`<p class=${reading?.status === "unknown" ? "warn" : ""}>${describeReading(reading?.status ?? "word", reading?.value)}</p>`}
    ${term && html`<p><strong>${term.name}</strong> <span class="muted">${describeConcept({ ...term, id: term.concept })}</span></p>`}
  </div>`;
}

/** Format a concept's `group`, with its `source` and `id` if it comes from a published terminology. */
function describeConcept({ group, source, id }) {
  return [group, !["built-in", "lexicon"].includes(source) && `${source} ${id}`].filter(Boolean).join(" · ");
}
