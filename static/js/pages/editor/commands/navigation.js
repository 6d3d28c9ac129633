// Commands that move the selection and span boundaries by keyboard.

import { compareTextOrder } from "../spans.js";
import { getWordBoundaries, snapRange, stepPoint } from "../words.js";
import { countBelow } from "../../../lib/index.js";
import { resizeSpan } from "./spans.js";

/**
 * Return the element of `items` that is `step` positions from `current`, wrapping around. If `current` is not in
 * `items`, return the nearest item in that direction from `offset`.
 */
export function findAdjacentItem(items, current, offset, step) {
  const currentIndex = items.indexOf(current);
  if (currentIndex >= 0) return items.at((currentIndex + step) % items.length);
  const precedingCount = items.filter((item) => (item.offset ?? item.start) < offset).length;
  const index = step > 0 ? precedingCount : precedingCount - 1;
  return items.at(index % items.length);
}

function selectWord(editor, index) {
  const { starts, ends } = getWordBoundaries(editor.text);
  if (index in starts) editor.select({ start: starts[index], end: ends[index] });
}

/** Select the word after (`step` 1) or before (-1) the selection. */
export function moveByWord(editor, step) {
  const { starts, ends } = getWordBoundaries(editor.text);
  const { focus } = editor;
  if (!focus) selectWord(editor, 0);
  else selectWord(editor, step > 0 ? countBelow(starts, focus.end) : countBelow(ends, focus.start + 1) - 1);
}

/** Select the word on the next (`step` 1) or previous (-1) non-blank line, at the same horizontal position. */
export function moveByLine(editor, step) {
  const { layout, focus } = editor;
  if (!focus) return selectWord(editor, 0);
  const { left } = layout.getBoxes(focus.start, focus.end)[0];
  let index = layout.getLineIndex(focus.start) + step;
  while (layout.lines[index]?.text.trim() === "") index += step;
  const line = layout.lines[index];
  if (!line) return undefined;
  const wordRange = snapRange(editor.text, line);
  const offset = Math.min(Math.max(layout.getOffsetAt(left, line.y + 1), wordRange.start), wordRange.end - 1);
  return selectWord(editor, countBelow(getWordBoundaries(editor.text).ends, offset + 1));
}

export function moveBySpan(editor, step) {
  const next = findAdjacentItem(
    editor.layer.spans.toSorted(compareTextOrder),
    editor.span,
    editor.focus?.start ?? 0,
    step,
  );
  if (next) editor.select({ span: next.id });
}

/**
 * Move the `edge` of the selected span or range by `step` words, or characters with `byCharacter`. A range that would
 * shrink past its first word grows to the left instead.
 */
export function moveEdge(editor, edge, step, byCharacter) {
  const { span, text, selection } = editor;
  const range = editor.unsentEdits.findLast(({ op, id }) => op === "resize_span" && id === span?.id) ?? editor.range;
  if (!range) return;
  const moveRangeEdge = (edgeName) => ({
    start: range.start,
    end: range.end,
    [edgeName]: byCharacter
      ? Math.min(Math.max(range[edgeName] + step, 0), text.length)
      : stepPoint(text, range[edgeName], edgeName, step),
  });
  if (span) {
    if (editor.editable) resizeSpan(editor, span, moveRangeEdge(edge));
    return;
  }
  const preferredEdges = selection.activeEdge === "start" ? ["start", "end"] : ["end", "start"];
  const edges = edge === "start" ? ["start"] : preferredEdges;
  const activeEdge = edges.find((edgeName) => moveRangeEdge(edgeName).start < moveRangeEdge(edgeName).end);
  if (activeEdge) editor.select({ ...moveRangeEdge(activeEdge), activeEdge });
}
