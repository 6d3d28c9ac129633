// Snaps selections to the boundaries of words, numbers and single symbols, so that "mg" in "0.25mg" can be selected.

import { countBelow } from "../../lib/index.js";

const WORD = /[\p{L}\p{M}]+|\p{N}+(?:[.,]\p{N}+)*|\S(?:[\p{M}\p{Emoji_Modifier}]|\u200d\S)*/gu;
const boundaryCache = new WeakMap();

/** Return the `starts` and `ends` of the words in `text`, in code points. */
export function getWordBoundaries(text) {
  if (!boundaryCache.has(text)) {
    const matches = [...text.text.matchAll(WORD)];
    boundaryCache.set(text, {
      starts: matches.map(({ index }) => text.toCodePoint(index)),
      ends: matches.map(({ 0: word, index }) => text.toCodePoint(index + word.length)),
    });
  }
  return boundaryCache.get(text);
}

const getEdgeOffsets = (text, edge) => getWordBoundaries(text)[`${edge}s`];

/** Return the word boundary nearest to `point` that is valid for `edge` ("start" or "end"). */
export function snapPoint(text, point, edge) {
  const offsets = getEdgeOffsets(text, edge);
  const index = countBelow(offsets, point);
  if (!offsets.length) return point;
  const before = offsets[index - 1] ?? -Infinity;
  const after = offsets[index] ?? Infinity;
  return point - before < after - point ? before : after;
}

/** Return the next valid boundary for `edge` after `point` (`step` 1) or before it (-1), or undefined. */
export function stepPoint(text, point, edge, step) {
  const offsets = getEdgeOffsets(text, edge);
  return offsets[step > 0 ? countBelow(offsets, point + 1) : countBelow(offsets, point) - 1];
}

/**
 * Expand the range from `start` to `end` to whole words, or return null if it has none. A first or last word that is
 * less than a third covered is excluded.
 */
export function snapRange(text, { start, end }) {
  const { starts, ends } = getWordBoundaries(text);
  let [first, last] = [countBelow(ends, start + 1), countBelow(starts, end) - 1];
  if (first > last) return null;
  const isBarelyCovered = (wordIndex) =>
    3 * (Math.min(end, ends[wordIndex]) - Math.max(start, starts[wordIndex])) < ends[wordIndex] - starts[wordIndex];
  if (first < last && isBarelyCovered(first)) first++;
  if (first < last && isBarelyCovered(last)) last--;
  return { start: starts[first], end: ends[last] };
}

/** Return the range of every occurrence of `phrase` in `text`, ignoring case and spacing. */
export function findOccurrences(text, phrase) {
  const pattern = phrase
    .trim()
    .split(/\s+/)
    .map((word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"))
    .join("\\s+");
  const [starts, ends] = [new Set(getEdgeOffsets(text, "start")), new Set(getEdgeOffsets(text, "end"))];
  return [...text.text.matchAll(new RegExp(pattern, "giu"))]
    .map(({ 0: match, index }) => ({ start: text.toCodePoint(index), end: text.toCodePoint(index + match.length) }))
    .filter(({ start, end }) => starts.has(start) && ends.has(end));
}
