// Renders the note. Every line is in the DOM, for the browser's search and for screen readers; marks are drawn only
// near the viewport.

import {
  getSpanRanges,
  html,
  replaceUnderscores,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "../../../lib/index.js";
import { Chooser } from "../panels/chooser.js";
import { PluginSlot } from "../plugins.js";
import { LineMarks, RangeBoxes, RelationCurve, ResizeHandles } from "./overlay.js";
import { Layout, TEXT_HEIGHT } from "./layout.js";
import { breakLines } from "./lines.js";
import { buildArcs, buildMarks } from "./marks.js";
import { createTagMeasurer, measureNote } from "./measure.js";
import { getSelectedRange, usePointer } from "./pointer.js";
import { createTagFormatter } from "./tags.js";

const OVERSCAN_PX = 400; // drawn beyond each edge of the viewport; also the scroll distance between redraws
const MIN_HIGHLIGHT_SCORE = 0.2; // less likely findings are only listed
const CHOOSER_SIZE = { width: 290, height: 380 };

let lastWidth = 0; // of the previous note, so that the next one is laid out in its first render

function useLayout(editor, width) {
  const { text: points, layer, differences, arcsShown, unsentEdits } = editor;
  const metrics = useMemo(
    () => ({
      edges: measureNote(points),
      measureTag: createTagMeasurer(),
      getTagVariants: createTagFormatter(editor.schema),
    }),
    [],
  );
  const lines = useMemo(() => width && breakLines(points, metrics.edges, width, editor.note.sections ?? []), [width]);
  return useMemo(() => {
    if (!lines) return null;
    const [marks, arcs] = [buildMarks(editor), arcsShown ? buildArcs(layer, differences) : []];
    return new Layout({ points, lines, width, marks, arcs, ...metrics });
  }, [lines, layer, differences, arcsShown, JSON.stringify(unsentEdits)]);
}

export function NoteView({ editor }) {
  const scroller = useRef();
  const sheet = useRef();
  const [width, setWidth] = useState(lastWidth);
  const [scrollBucket, setScrollBucket] = useState(0);
  const bottomOverscanPx = editor.isPainted || editor.scrollTarget ? 2 * OVERSCAN_PX : 0; // none in the first frame
  const layout = useLayout(editor, width);
  editor.layout = layout;
  const pointer = usePointer(editor, sheet);
  const handleScroll = () => setScrollBucket(Math.floor(scroller.current.scrollTop / OVERSCAN_PX));

  useLayoutEffect(() => {
    const updateWidth = () => setWidth((lastWidth = sheet.current.clientWidth));
    const observer = new ResizeObserver(updateWidth);
    observer.observe(sheet.current);
    if (!lastWidth) updateWidth(); // otherwise the observer corrects it before the next paint
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    if (!editor.chooser && !document.activeElement.closest(".side, .toolbar"))
      scroller.current.focus({ preventScroll: true });
  }, [editor.chooser]);
  useLayoutEffect(() => {
    if (!layout || !editor.scrollTarget) return;
    const { top, height } = layout.lines[layout.getLineIndex(editor.scrollTarget.offset)];
    const { scrollTop, clientHeight } = scroller.current;
    if (top < scrollTop || top + height > scrollTop + clientHeight - 70)
      scroller.current.scrollTop = top - clientHeight / 3;
    handleScroll();
  }, [editor.scrollTarget, Boolean(layout)]);

  const lines = useMemo(
    () => html`<div class="lines note-font">
    ${layout?.lines.map(
      ({ text, height, above, section }, index) => html`<div data-line=${index}
      data-section=${section && (section.kind === "other" ? "" : replaceUnderscores(section.kind))} style=${{ height: `${height}px`, paddingTop: `${above}px` }}>${text}</div>`,
    )}
  </div>`,
    [layout],
  );

  function handleCopy(event) {
    const range = getSelectedRange(editor, sheet.current) ?? (getSelection().isCollapsed && editor.range);
    if (!range || event.target.matches?.("input")) return;
    event.clipboardData.setData("text/plain", editor.text.slice(range.start, range.end));
    event.preventDefault();
  }

  const visibleLines = layout?.lines.slice(
    layout.getLineIndexAtY((scrollBucket - 1) * OVERSCAN_PX),
    layout.getLineIndexAtY(scrollBucket * OVERSCAN_PX + bottomOverscanPx + innerHeight) + 1,
  );
  return html`<section class="note" ref=${scroller} tabindex="0" aria-label="Text of the note" onScroll=${handleScroll} onCopy=${handleCopy}
    onPointerDown=${pointer.handleTextPress} onDblClick=${pointer.handleDoubleClick} onPointerMove=${layout && pointer.handleMove} onPointerLeave=${pointer.handleLeave}>
    <div class="sheet" ref=${sheet}>
      ${lines}
      ${layout && html`<${Overlay} editor=${editor} layout=${layout} visibleLines=${visibleLines} pointer=${pointer} />`}
      ${
        layout &&
        editor.chooser &&
        editor.focus &&
        html`
        <${Popover} layout=${layout} offset=${editor.focus.end - 1} size=${CHOOSER_SIZE} scroller=${scroller.current}><${Chooser} editor=${editor} /><//>`
      }
      ${
        layout &&
        pointer.hover &&
        !editor.chooser &&
        html`
        <${Popover} layout=${layout} offset=${pointer.hover.offset} size=${{ width: 320, height: 120 }} scroller=${scroller.current} tip>
          <${PluginSlot} name="Hover" editor=${editor} offset=${pointer.hover.offset} />
        <//>`
      }
    </div>
  </section>`;
}

function Overlay({ editor, layout, visibleLines, pointer }) {
  const { span, range, relation, difference, mode } = editor;
  const { drag } = pointer;
  const view = { start: visibleLines[0].start, end: visibleLines.at(-1).end };
  const renderBoxes = (kind, ranges) =>
    html`<${RangeBoxes} layout=${layout} view=${view} kind=${kind} ranges=${ranges} />`;
  const ends = editor.ends;
  const drawnAsArc =
    ends &&
    editor.arcsShown &&
    (relation || difference) &&
    layout.getAnchor(ends.head).line === layout.getAnchor(ends.tail).line;
  const source = editor.getSpanById(mode?.span);
  return html`<div class="overlay" aria-hidden="true">
    ${renderBoxes("evidence", [...Object.values(editor.highlights).flat(), ...editor.cues])}
    ${renderBoxes(
      "doubted",
      editor.findings
        .filter(({ start, score }) => start !== null && score >= MIN_HIGHLIGHT_SCORE)
        .map(({ start, end }) => [start, end]),
    )}
    ${visibleLines.map((line) => html`<${LineMarks} key=${line.start} line=${line} editor=${editor} pointer=${pointer} />`)}
    ${range && !span && !difference && renderBoxes("chosen", [[range.start, range.end]])}
    ${drag?.range && renderBoxes("chosen", [[drag.range.start, drag.range.end]])}
    ${renderBoxes("ringed", [ends?.head, ends?.tail, source].filter(Boolean).flatMap(getSpanRanges))}
    ${ends && !drawnAsArc && html`<${RelationCurve} layout=${layout} ...${ends} />`}
    ${drag?.head && html`<${RelationCurve} layout=${layout} ...${drag} />`}
    ${span && editor.editable && !mode && html`<${ResizeHandles} layout=${layout} span=${drag?.range ?? span} pointer=${pointer} />`}
  </div>`;
}

/**
 * Render `children` below the line at `offset`, or above it if `size` does not fit below and there is more space above.
 */
function Popover({ layout, offset, size, scroller, tip = false, children }) {
  const { line, left } = layout.getBoxes(offset, offset + 1)[0];
  const spaceAbove = line.y - scroller.scrollTop;
  const spaceBelow = scroller.clientHeight - spaceAbove - TEXT_HEIGHT;
  const vertical =
    spaceBelow < size.height && spaceAbove > spaceBelow
      ? { bottom: `${layout.height - line.y + 6}px` }
      : { top: `${line.y + TEXT_HEIGHT + 20}px` };
  const style = {
    left: `${Math.max(0, Math.min(left - 40, layout.width - size.width))}px`,
    [tip ? "maxWidth" : "width"]: `${size.width}px`,
    ...vertical,
  };
  return html`<div class=${tip ? "popover tip" : "popover"} role=${tip ? "tooltip" : null} style=${style}>${children}</div>`;
}
