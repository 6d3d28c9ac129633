// Draws the marks, arcs and highlights of the visible lines in an overlay, so that the text stays selectable.

import { getLabelColour, getSpanRanges, html, replaceUnderscores } from "../../../lib/index.js";
import { ARC_LANE_HEIGHT, TEXT_HEIGHT } from "./layout.js";

const joinClasses = (...names) => names.filter(Boolean).join(" ");
const buildBoxStyle = (left, right, top) => ({ left: `${left}px`, width: `${right - left}px`, top: `${top}px` });

function isSelected({ id, inEditedLayer }, selection) {
  return inEditedLayer ? id === selection.span || id === selection.relation : id === selection.difference;
}

export function LineMarks({ line, editor, pointer }) {
  const { selection } = editor;
  const items = line.items.map(({ mark, parts, lane, barTop, tagTop, left, text, tinted }) => {
    const top = line.y + TEXT_HEIGHT + barTop;
    const selected = isSelected(mark, selection);
    return html`<div key=${mark.id} style=${{ "--c": getLabelColour(mark.label) }} data-span=${mark.inEditedLayer ? mark.id : null} data-assertion=${mark.assertion}
      class=${joinClasses("mark inked", mark.inEditedLayer ? "own" : "other", mark.kind, mark.kind && "disputed", mark.unsent && "unsent", selected && "selected")}>
      ${parts.length > 1 && html`<i class="bridge" style=${buildBoxStyle(parts[0].right, parts.at(-1).left, top)} />`}
      ${parts.map(
        (part) => html`
        ${(tinted || selected) && html`<i class="tint" style=${buildBoxStyle(part.left, part.right, line.y)} />`}
        <i class="bar" style=${buildBoxStyle(part.left, part.right, top)} />`,
      )}
      ${lane > 0 && html`<i class="leader" style=${{ left: `${parts[0].left}px`, top: `${top}px`, height: `${tagTop - barTop + 2}px` }} />`}
      <span class="tag tag-font" title=${[replaceUnderscores(mark.label), mark.concept].filter(Boolean).join(": ")} style=${{ left: `${left}px`, top: `${line.y + TEXT_HEIGHT + tagTop}px` }}
        onPointerDown=${(event) => pointer.handleTagPress(event, mark)}>${text}</span>
    </div>`;
  });
  const arcs = line.arcs.map(({ arc, stub, from, to, lane, text, textLeft }) => {
    const y = line.y - 10 - lane * ARC_LANE_HEIGHT;
    const isHighlighted =
      isSelected(arc, selection) || (arc.inEditedLayer && [arc.head.id, arc.tail.id].includes(selection.span));
    const bend = Math.sign(to - from) * Math.min(6, Math.abs(to - from) / 2);
    const risingPath = `M${from} ${line.y} V${y + 6} q0 -6 ${bend} -6`;
    const arrow = editor.isSymmetric(arc.label) ? "" : "m-2.5 -4 l2.5 4 l2.5 -4";
    return html`<div key=${arc.id} data-relation=${arc.inEditedLayer ? arc.id : null}
      class=${joinClasses("arc", !arc.inEditedLayer && "other", arc.kind && "disputed", isHighlighted && "lit", isSelected(arc, selection) && "selected")}>
      <svg><path d=${stub ? risingPath : `${risingPath} H${to - bend} q${bend} 0 ${bend} 6 V${line.y} ${arrow}`} /></svg>
      <span class="tag tag-font" style=${{ left: `${textLeft}px`, top: `${y - 7}px` }}
        onPointerDown=${(event) => pointer.handleTagPress(event, arc)}>${text}</span>
    </div>`;
  });
  return [arcs, items];
}

export function RangeBoxes({ layout, ranges, kind, view }) {
  return ranges
    .filter(([start, end]) => start <= view.end && view.start <= end)
    .flatMap(([start, end]) => layout.getBoxes(Math.max(start, view.start), Math.min(end, view.end + 1)))
    .map(({ line, left, right }) => html`<i class="box ${kind}" style=${buildBoxStyle(left, right, line.y)} />`);
}

/** Draw a curve from the span `head` to the span `tail`, or to the pointer position `to` while dragging. */
export function RelationCurve({ layout, head, tail, to }) {
  const getEndpoint = ({ x, line }, otherY) => ({ x, y: line.y + (otherY > line.y + TEXT_HEIGHT ? TEXT_HEIGHT : 0) });
  const [start, end] = [layout.getAnchor(head), tail && layout.getAnchor(tail)];
  const from = getEndpoint(start, to?.y ?? end.line.y);
  const { x, y } = to ?? getEndpoint(end, start.line.y);
  const controlOffset = y === from.y ? -26 : (y - from.y) / 2;
  const path = `M${from.x} ${from.y} C${from.x} ${from.y + controlOffset} ${x} ${y === from.y ? y + controlOffset : y - controlOffset} ${x} ${y}`;
  return html`<svg class="curve"><path d=${path} /><circle cx=${x} cy=${y} r="3" /></svg>`;
}

export function ResizeHandles({ layout, span, pointer }) {
  const boxes = getSpanRanges(span).flatMap(([start, end]) => layout.getBoxes(start, end));
  const ends = { start: [boxes[0].left, boxes[0].line], end: [boxes.at(-1).right, boxes.at(-1).line] };
  return Object.entries(ends).map(
    ([edge, [x, line]]) => html`<i class="handle ${edge}" title="Drag to resize"
    style=${{ left: `${x}px`, top: `${line.y}px` }} onPointerDown=${(event) => pointer.handleResizePress(event, span, edge)} />`,
  );
}
