// Measures character widths once. The note is rendered without kerning or ligatures, so the widths are additive.

const ASCII = Array.from({ length: 95 }, (_, index) => String.fromCharCode(32 + index));
const REPEATS = 16; // the browser rounds each box to 1/64 px
const EM_SPACE = "\u2003";
// Latin, Greek, Cyrillic, punctuation and mathematical operators, none of which joins another in a grapheme cluster.
const NON_JOINING_TEXT = /^[ -\u02ff\u0370-\u0482\u2010-\u20cf\u2100-\u22ff]*$/;
const widthsByClass = {};
let segmenter; // takes longer to create than a note takes to lay out

/**
 * Return `text` with tabs replaced by wide spaces and other control characters by a visible symbol, at equal length.
 */
export function replaceControlCharacters(text) {
  return text.replace(/[^\P{Cc}\n\r]/gu, (control) => (/\s/.test(control) ? EM_SPACE : "\ufffd"));
}

/** Return the rendered widths of strings with the CSS class `className`. Those of `strings` are measured if new. */
function measureWidths(strings, className) {
  const widths = (widthsByClass[className] ??= new Map());
  const newStrings = [...strings].filter((text) => !widths.has(text));
  if (!newStrings.length) return widths;
  const ruler = Object.assign(document.createElement("div"), { className: `ruler ${className}` });
  const boxes = newStrings.map((text) =>
    Object.assign(document.createElement("div"), { textContent: text.repeat(REPEATS) }),
  );
  ruler.append(...boxes);
  document.body.append(ruler);
  boxes.forEach((box, index) => widths.set(newStrings[index], box.getBoundingClientRect().width / REPEATS));
  ruler.remove();
  return widths;
}

/** Return the x of every code point of `points` on one line. A grapheme cluster's width belongs to its first one. */
export function measureNote(points) {
  const text = replaceControlCharacters(points.text);
  const clusters = new Map();
  for (const run of text.matchAll(/[ -~]?\P{ASCII}+/gu)) {
    if (NON_JOINING_TEXT.test(run[0])) continue;
    segmenter ??= new Intl.Segmenter();
    for (const { segment, index } of segmenter.segment(run[0])) clusters.set(run.index + index, segment);
  }
  const widths = measureWidths(new Set([...text.replace(/[\r\n]/g, ""), ...clusters.values()]), "note-font");
  const edges = new Float64Array(points.length + 1);
  for (let unit = 0, point = 0; unit < text.length;) {
    const cluster = clusters.get(unit) ?? text[unit];
    const next = cluster.length === 1 ? point + 1 : points.toCodePoint(unit + cluster.length);
    edges.fill(edges[point] + (widths.get(cluster) ?? 0), point + 1, next + 1);
    point = next;
    unit += cluster.length;
  }
  return edges;
}

/** Return a function that measures the width of a tag's text. */
export function createTagMeasurer() {
  const widths = measureWidths([...ASCII, "·", "…"], "tag-font");
  const widthCache = new Map();
  return (text) => {
    if (!widthCache.has(text))
      widthCache.set(
        text,
        [...text].reduce((sum, character) => sum + (widths.get(character) ?? widths.get("M")), 0),
      );
    return widthCache.get(text);
  };
}
