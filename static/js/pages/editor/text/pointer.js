// Handles the pointer on the text: selecting words, clicking spans, resizing them, and dragging between tags to add a
// relation.

import { useRef, useState } from "../../../lib/index.js";
import { handleRangeSelection, handleTargetClick, resizeSpan } from "../commands/spans.js";
import { relateSpans } from "../commands/relations.js";
import { snapPoint, snapRange } from "../words.js";

const HOVER_MS = 350;
const DRAG_PX = 6;

/** Call `onMove` for each pointer movement, until the pointer is released or cancelled. Then call `onRelease`. */
function trackDrag(onMove, onRelease) {
  const controller = new AbortController();
  const { signal } = controller;
  addEventListener("pointermove", onMove, { signal });
  for (const eventType of ["pointerup", "pointercancel"]) {
    addEventListener(
      eventType,
      (event) => {
        controller.abort();
        onRelease(event);
      },
      { signal },
    );
  }
}

/** Return the browser's text selection inside the element `sheet` as a range in code points, or null. */
export function getSelectedRange(editor, sheet) {
  const selection = getSelection();
  const lines = sheet.querySelector(".lines");
  if (selection.isCollapsed || !lines?.contains(selection.anchorNode)) return null;
  const { startContainer, startOffset, endContainer, endOffset } = selection.getRangeAt(0);
  function toTextOffset(node, offset, fallback) {
    if (node === lines) return editor.layout.lines[offset]?.start ?? editor.text.length;
    if (!lines.contains(node)) return fallback;
    const isText = node.nodeType === Node.TEXT_NODE;
    const line = editor.layout.lines[(isText ? node.parentNode : node).dataset.line];
    if (!isText) return offset ? line.end : line.start;
    return editor.text.toCodePoint(editor.text.toCodeUnit(line.start) + offset);
  }
  return {
    start: toTextOffset(startContainer, startOffset, 0),
    end: toTextOffset(endContainer, endOffset, editor.text.length),
  };
}

export function usePointer(editor, sheet) {
  const [drag, setDrag] = useState(null); // {range} while resizing, {head, to} while relating
  const [hover, setHover] = useState(null);
  const hoverTimer = useRef();

  function getPosition({ clientX, clientY }) {
    const { left, top } = sheet.current.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  }
  function findMarksAt(event) {
    const { x, y } = getPosition(event);
    const offset = editor.layout.getOffsetAt(x, y, true);
    const covering = editor.layout.marks.filter(
      ({ target, ranges }) =>
        target && offset !== null && ranges.some(([start, end]) => start <= offset && offset < end),
    );
    return covering.sort(
      (a, b) => Number(!a.inEditedLayer) - Number(!b.inEditedLayer) || a.end - a.start - (b.end - b.start),
    );
  }

  function handleTextPress(event) {
    handleLeave();
    if (event.button !== 0 || event.target.closest(".popover, .tag, .handle")) return;
    trackDrag(
      () => {},
      (releaseEvent) => {
        const range = getSelectedRange(editor, sheet.current);
        if (range) return handleRangeSelection(editor, releaseEvent.altKey ? range : snapRange(editor.text, range));
        // Repeated clicks on the same words cycle through the spans that cover them.
        const marks = findMarksAt(releaseEvent);
        const currentIndex = marks.findIndex(
          ({ id, inEditedLayer }) => id === (inEditedLayer ? editor.selection.span : editor.selection.difference),
        );
        return handleTargetClick(editor, marks[(currentIndex + 1) % marks.length]?.target ?? {});
      },
    );
  }

  /** Select the word of a double click `event`. The browser has not yet selected it at pointerup. */
  function handleDoubleClick(event) {
    const range = !event.target.closest(".popover") && getSelectedRange(editor, sheet.current);
    if (range) handleRangeSelection(editor, snapRange(editor.text, range));
  }

  function handleTagPress(event, { target }) {
    if (event.button !== 0 || !target) return;
    event.preventDefault();
    const head = editor.editable && editor.getSpanById(target.span);
    const hasMoved = (laterEvent) =>
      head && Math.hypot(laterEvent.clientX - event.clientX, laterEvent.clientY - event.clientY) > DRAG_PX;
    trackDrag(
      (moveEvent) => hasMoved(moveEvent) && setDrag({ head, to: getPosition(moveEvent) }),
      (releaseEvent) => {
        setDrag(null);
        const tail =
          hasMoved(releaseEvent) &&
          (releaseEvent.target.closest?.("[data-span]")?.dataset.span ??
            findMarksAt(releaseEvent).find(({ inEditedLayer }) => inEditedLayer)?.id);
        if (tail && tail !== head.id) relateSpans(editor, head.id, tail);
        else handleTargetClick(editor, target);
      },
    );
  }

  function handleResizePress(event, span, edge) {
    event.preventDefault();
    let range = null;
    trackDrag(
      (moveEvent) => {
        const { x, y } = getPosition(moveEvent);
        const exactOffset = editor.layout.getOffsetAt(x, y);
        const resizedRange = {
          start: span.start,
          end: span.end,
          [edge]: moveEvent.altKey ? exactOffset : snapPoint(editor.text, exactOffset, edge),
        };
        if (resizedRange.start >= resizedRange.end) return;
        range = resizedRange;
        setDrag({ range });
      },
      (releaseEvent) => {
        setDrag(null);
        if (range && releaseEvent.type === "pointerup")
          editor.enqueueCommand(() => resizeSpan(editor, editor.getSpanById(span.id), range));
      },
    );
  }

  function handleMove(event) {
    const position = getPosition(event);
    const offset =
      event.buttons || event.target.closest(".popover")
        ? null
        : editor.layout.getOffsetAt(position.x, position.y, true);
    if (hover && hover.offset === offset) return;
    handleLeave();
    if (offset !== null) hoverTimer.current = setTimeout(() => setHover({ offset }), HOVER_MS);
  }
  function handleLeave() {
    clearTimeout(hoverTimer.current);
    setHover(null);
  }
  return {
    drag,
    hover,
    handleTextPress,
    handleDoubleClick,
    handleTagPress,
    handleResizePress,
    handleMove,
    handleLeave,
  };
}
