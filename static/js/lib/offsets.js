// Converts between the server's offsets (Unicode code points) and JavaScript's (UTF-16 code units).

/** Count the elements of the sorted array `values` that are less than `limit`, by binary search. */
export function countBelow(values, limit) {
  let start = 0;
  let stop = values.length;
  while (start < stop) {
    const middle = (start + stop) >> 1;
    if (values[middle] < limit) start = middle + 1;
    else stop = middle;
  }
  return start;
}

/** Wrap `text` for access by code point: `length`, `slice(start, end)`, `toCodePoint` and `toCodeUnit`. */
export function indexCodePoints(text) {
  const pairUnits = Array.from(text.matchAll(/[\u{10000}-\u{10ffff}]/gu), (match) => match.index);
  const pairPoints = pairUnits.map((unit, pairIndex) => unit - pairIndex);
  const length = text.length - pairUnits.length;
  const toCodeUnit = (point) => point + countBelow(pairPoints, point);
  return {
    text,
    length,
    toCodeUnit,
    toCodePoint: (unit) => unit - countBelow(pairUnits, unit),
    slice: (start, end = length) => text.slice(toCodeUnit(Math.max(0, start)), toCodeUnit(Math.max(0, end))),
  };
}

/** Return the `[start, end]` ranges of `span`. The API includes `fragments` only for discontinuous spans. */
export const getSpanRanges = (span) => span.fragments ?? [[span.start, span.end]];
