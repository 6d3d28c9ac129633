// Wraps a note into display lines. The text and its offsets are unchanged.

import { countBelow } from "../../../lib/index.js";
import { replaceControlCharacters } from "./measure.js";

/**
 * Wrap the text `points` to `width`, and return the lines as `{start, end, text, section}`. `edges` holds the x of each
 * code point. Each of `sections` that has a heading starts a line.
 */
export function breakLines(points, edges, width, sections) {
  const sectionsByStart = new Map(sections.filter(({ heading }) => heading).map((section) => [section.start, section]));
  const sectionStarts = [...sectionsByStart.keys()];
  const lines = [];
  for (const [paragraphStart, paragraphEnd] of iterateParagraphs(points)) {
    let start = paragraphStart;
    do {
      const nextSection = sectionStarts[countBelow(sectionStarts, start + 1)] ?? Infinity;
      const end = findLineEnd(points, edges, width, start, Math.min(paragraphEnd, nextSection));
      lines.push({
        start,
        end,
        text: replaceControlCharacters(points.slice(start, end)),
        section: sectionsByStart.get(start),
      });
      start = end;
    } while (start < paragraphEnd);
  }
  return lines;
}

function* iterateParagraphs(points) {
  let start = 0;
  for (const { 0: lineBreak, index } of points.text.matchAll(/\r\n?|\n/g)) {
    yield [start, points.toCodePoint(index)];
    start = points.toCodePoint(index + lineBreak.length);
  }
  if (start < points.length || start === 0) yield [start, points.length];
}

/**
 * Return the end of the line that begins at `start`: after the last space that fits in `width`, and at most `limit`.
 */
function findLineEnd(points, edges, width, start, limit) {
  const maxEnd = Math.max(start + 1, countBelow(edges, edges[start] + width) - 1);
  if (maxEnd >= limit) return limit;
  const throughLastSpace = points.slice(start, maxEnd + 1).match(/^\s*\S.*\s/su);
  return throughLastSpace ? points.toCodePoint(points.toCodeUnit(start) + throughLastSpace[0].length) : maxEnd;
}
