// Computes the positions of lines, spans and arcs. Underlines and then tags are stacked in lanes below their line, and
// arcs in lanes above it, so the height of a line depends on its annotations.

import { countBelow, formatRelationName, truncateText } from "../../../lib/index.js";
import { DIFFERENCE_KINDS } from "../differences.js";

export const TEXT_HEIGHT = 21;
const BAR_LANE_HEIGHT = 4;
const TAG_LANE_HEIGHT = 15;
export const ARC_LANE_HEIGHT = 14;
const [BLANK_LINE, LINE_GAP, SECTION_GAP, TAG_GAP, TAG_PADDING] = [12, 4, 20, 5, 8];

export class Layout {
  constructor({ points, edges, lines, width, marks, arcs, getTagVariants, measureTag }) {
    this.points = points;
    this.edges = edges;
    this.width = width;
    this.getTagVariants = getTagVariants;
    this.measureTag = measureTag;
    this.lines = lines.map((line) => ({ ...line, items: [], arcs: [] }));
    this.starts = lines.map(({ start }) => start);
    this.marks = marks;
    for (const mark of marks) this.#addMark(mark);
    for (const arc of arcs) this.#addArc(arc);
    let top = 0;
    for (const line of this.lines) {
      const arcLanes = assignLanes(line.arcs.sort((a, b) => a.right - a.left - (b.right - b.left)));
      line.above = (line.section ? SECTION_GAP : 0) + (arcLanes && arcLanes * ARC_LANE_HEIGHT + 8);
      line.top = top;
      line.y = top + line.above;
      line.height = line.above + (line.text ? TEXT_HEIGHT + LINE_GAP : BLANK_LINE) + this.#stackItems(line.items);
      top += line.height;
    }
    this.tops = this.lines.map((line) => line.top);
    this.height = top;
  }

  getLineIndex(point) {
    return Math.max(0, countBelow(this.starts, point + 1) - 1);
  }

  getLineIndexAtY(y) {
    return Math.max(0, countBelow(this.tops, y) - 1);
  }

  /** Return the character boundary nearest to (`x`, `y`). With `inside`, return the character there, or null. */
  getOffsetAt(x, y, inside = false) {
    const { start, end, y: textTop } = this.lines[this.getLineIndexAtY(y)];
    const targetX = this.edges[start] + x;
    const nextOffset = countBelow(this.edges, targetX);
    if (inside) {
      const isOnLine = nextOffset > start && nextOffset <= end;
      const isOnText = y >= textTop && y <= textTop + TEXT_HEIGHT;
      return isOnLine && isOnText ? nextOffset - 1 : null;
    }
    const isPreviousNearer = nextOffset > 0 && targetX - this.edges[nextOffset - 1] < this.edges[nextOffset] - targetX;
    const nearest = isPreviousNearer ? nextOffset - 1 : nextOffset;
    return Math.min(Math.max(nearest, start), end);
  }

  /** Return `{line, left, right}` for each line that the range from `start` to `end` touches. */
  getBoxes(start, end) {
    const boxes = [];
    for (let index = this.getLineIndex(start); this.starts[index] < end; index++) {
      const line = this.lines[index];
      const [from, to] = [Math.max(start, line.start), Math.min(end, line.end)].map(
        (offset) => this.edges[offset] - this.edges[line.start],
      );
      if (from < to) boxes.push({ line, left: from, right: to });
    }
    if (boxes.length) return boxes;
    const line = this.lines[this.getLineIndex(start)]; // the range holds only line breaks
    const left = this.edges[start] - this.edges[line.start];
    return [{ line, left, right: left + 4 }];
  }

  /** Return the midpoint of the first fragment of `span`, where its arcs attach. */
  getAnchor(span) {
    const { line, left, right } = this.getBoxes(...(span.fragments?.[0] ?? [span.start, span.end]))[0];
    return { line, x: (left + right) / 2, spread: Math.min(6, (right - left) / 4) };
  }

  #addMark(mark) {
    const byLine = Map.groupBy(
      mark.ranges.flatMap(([start, end]) => this.getBoxes(start, end)),
      (box) => box.line,
    );
    let isContinuation = false;
    for (const [line, parts] of byLine) {
      const variants = isContinuation
        ? this.getTagVariants(mark).map((text) => `… ${text}`)
        : this.getTagVariants(mark);
      const padding = mark.kind ? TAG_PADDING : 0;
      const minWidth = this.measureTag(variants.at(-1)) + padding;
      const [from, to] = [parts[0].left, parts.at(-1).right];
      const left = Math.max(0, Math.min(from, this.width - minWidth));
      line.items.push({ mark, parts, variants, pad: padding, left, right: Math.max(to, left + minWidth + TAG_GAP) });
      isContinuation = true;
    }
  }

  /**
   * Set the tag `text` of each of `items`, and its `barTop` and `tagTop` below the line's text. Return their total
   * height. An underline moves down only for a span that overlaps it: inner spans are nearest to the text, and the
   * edited layer is above the others. Of two colliding tags the left one moves down, so that nothing crosses its leader.
   */
  #stackItems(items) {
    const getLength = ({ mark }) => mark.end - mark.start;
    const enclosesItem = (outer, inner) =>
      inner.mark.inEditedLayer &&
      getLength(inner) < getLength(outer) &&
      outer.mark.start <= inner.mark.start &&
      inner.mark.end <= outer.mark.end;
    for (const item of items)
      item.tinted = item.mark.inEditedLayer && !items.some((other) => enclosesItem(item, other));
    const getRank = (item) => {
      if (item.tinted) return 0;
      return item.mark.inEditedLayer ? 1 : 2;
    };
    items.sort((a, b) => getRank(a) - getRank(b) || getLength(a) - getLength(b));
    const bars = items.map((item) => ({ item, left: item.parts[0].left, right: item.parts.at(-1).right }));
    const barsHeight = assignLanes(bars) * BAR_LANE_HEIGHT;
    for (const { item, lane } of bars) item.barTop = lane * BAR_LANE_HEIGHT;
    const tagLaneCount = assignLanes(items.toSorted((a, b) => getRank(a) - getRank(b) || b.left - a.left));
    for (const item of items) {
      const followingItems = items.filter((other) => other.lane === item.lane && other.left > item.left);
      const availableWidth =
        Math.min(this.width + TAG_GAP, ...followingItems.map((other) => other.left)) - item.left - TAG_GAP - item.pad;
      item.text = item.variants.find((text) => this.measureTag(text) <= availableWidth) ?? item.variants.at(-1);
      item.tagTop = barsHeight - 1 + item.lane * TAG_LANE_HEIGHT;
    }
    return items.length && barsHeight - 2 + tagLaneCount * TAG_LANE_HEIGHT;
  }

  /** Add `arc` to the line of its head. An arc to another line is drawn as a stub that quotes its tail. */
  #addArc(arc) {
    const [head, tail] = [this.getAnchor(arc.head), this.getAnchor(arc.tail)];
    const stub = head.line !== tail.line;
    const name = (arc.kind ? `${DIFFERENCE_KINDS[arc.kind].sign} ` : "") + formatRelationName(arc.label);
    const targetText = `${arc.tail.start > arc.head.start ? "↓" : "↑"} ${truncateText(this.points.slice(arc.tail.start, arc.tail.end), 16)}`;
    const text = stub ? `${name} ${targetText}` : name;
    const tagWidth = this.measureTag(text) + TAG_PADDING;
    const stubDirection = head.x + tagWidth + 8 > this.width ? -1 : 1;
    const direction = stub ? stubDirection : Math.sign(tail.x - head.x) || 1;
    const from = head.x + (stub ? 0 : direction * head.spread);
    const to = stub ? from + direction * (tagWidth + 6) : tail.x - direction * tail.spread;
    const textLeft = Math.max(0, (from + to - tagWidth) / 2 + (stub ? 3 * direction : 0));
    const [left, right] = [Math.min(from, to, textLeft), Math.max(from, to, textLeft + tagWidth)];
    head.line.arcs.push({ arc, stub, from, to, text, textLeft, left, right: right + 2 });
  }
}

/** Assign each of `boxes`, in order, to the first lane where it overlaps no other. Return the lane count. */
function assignLanes(boxes) {
  const lanes = [];
  for (const box of boxes) {
    const freeLane = lanes.findIndex((lane) =>
      lane.every((other) => other.right <= box.left + 0.01 || box.right <= other.left + 0.01),
    );
    box.lane = freeLane < 0 ? lanes.push([]) - 1 : freeLane;
    lanes[box.lane].push(box);
  }
  return lanes.length;
}
