import { getLabelColour } from "./chip.js";
import { indexCodePoints } from "./offsets.js";
import { html } from "./preact.js";

/**
 * Render `text` with the highlights `marks`, which may overlap. `offset` is the start of `text` in its note.
 * A mark is `{start, end, label, kind}` in the note's code points. `label` sets its colour and caption, and `kind` is
 * "proposed", "removed" or "cue". `flat` renders line breaks as spaces.
 */
export function Snippet({ text, offset = 0, marks = [], flat = false }) {
  const points = indexCodePoints(text);
  const clampOffset = (noteOffset) => Math.min(Math.max(noteOffset - offset, 0), points.length);
  const sortedMarks = marks
    .map((mark) => ({ ...mark, start: clampOffset(mark.start), end: clampOffset(mark.end) }))
    .sort((a, b) => a.start - b.start || b.end - a.end);
  return html`<span class=${flat ? "snippet flat" : "snippet"}>${renderMarks(points, 0, points.length, sortedMarks)}</span>`;
}

/**
 * Render `points` from `rangeStart` to `rangeEnd` with nested `marks`. A mark that crosses the end of an earlier one is
 * split in two, and captioned on the second piece.
 */
function renderMarks(points, rangeStart, rangeEnd, marks) {
  const [mark, ...remainingMarks] = marks.filter(
    ({ start, end }) => Math.max(start, rangeStart) < Math.min(end, rangeEnd),
  );
  if (!mark) return points.slice(rangeStart, rangeEnd);
  const [start, end] = [Math.max(mark.start, rangeStart), Math.min(mark.end, rangeEnd)];
  return [
    points.slice(rangeStart, start),
    html`<mark class="${mark.label ? "labelled" : ""} ${mark.kind ?? ""}" data-label=${end === mark.end ? mark.label : null}
      style=${mark.label ? { "--c": getLabelColour(mark.label) } : null}>${renderMarks(points, start, end, remainingMarks)}</mark>`,
    renderMarks(points, end, rangeEnd, remainingMarks),
  ];
}
