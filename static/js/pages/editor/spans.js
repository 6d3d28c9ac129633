// Helpers for spans in the API's format, which omits default values.

import { countBelow, getSpanRanges } from "../../lib/index.js";

export const compareTextOrder = (a, b) => a.start - b.start || b.end - a.end;

/** Return the length of the overlap of the ranges `a` and `b`. It is zero or negative if they are disjoint. */
export const computeOverlap = (a, b) => Math.min(a.end, b.end) - Math.max(a.start, b.start);

/** Return a function that finds the `spans` that overlap a range. It scans only the spans near that range. */
export function createOverlapFinder(spans) {
  const sorted = spans.toSorted(compareTextOrder);
  const starts = sorted.map(({ start }) => start);
  const maxLength = sorted.reduce((length, { start, end }) => Math.max(length, end - start), 0);
  return (range) =>
    sorted
      .slice(countBelow(starts, range.start - maxLength), countBelow(starts, range.end))
      .filter((span) => computeOverlap(span, range) > 0);
}

export const quoteSpan = (text, span) =>
  getSpanRanges(span)
    .map(([start, end]) => text.slice(start, end))
    .join(" … ");
