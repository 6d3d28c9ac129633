// Commands that add and change spans. Each sends its edits and returns; the server's response updates the note.

import { formatCount, getSpanRanges, showToast } from "../../../lib/index.js";
import { computeOverlap, createOverlapFinder } from "../spans.js";
import { findOccurrences } from "../words.js";
import { getSpanRelations, relateSpans } from "./relations.js";
import { sendAndSelect } from "./send.js";

/** Handle the selection of `range` with the mouse: add it as a fragment, or open the label chooser. */
export function handleRangeSelection(editor, range) {
  getSelection().removeAllRanges();
  if (!range || range.start === range.end) return editor.update({ selection: {}, chooser: null });
  if (editor.mode?.kind === "extend") return addFragment(editor, range);
  return editor.update({ selection: range, mode: null, chooser: editor.editable ? { kind: "label" } : null });
}

/** Handle a click on `target`, which is a span, a relation, a difference or plain text. */
export function handleTargetClick(editor, target) {
  const { mode } = editor;
  if (mode?.kind === "relate" && target.span && target.span !== mode.span) relateSpans(editor, mode.span, target.span);
  else editor.update({ selection: target, chooser: null, mode: null });
}

/** Relabel the selected span as `label`, or add a span on the selected range. */
export function applyLabel(editor, label) {
  const { span, range } = editor;
  if (!label || !range) return;
  if (span) {
    sendAndSelect(
      editor,
      [{ op: "relabel_span", id: span.id, label }],
      `Relabel a ${span.label} span as ${label}`,
      () => ({ span: span.id }),
    );
    return;
  }
  const existing = [...editor.layer.spans, ...editor.unsentSpans].find(
    (other) => other.start === range.start && other.end === range.end && other.label === label && !other.fragments,
  );
  if (existing) editor.select({ span: existing.id });
  else {
    editor.sendEdits([{ op: "add_span", ...range, label }], { summary: `Add a ${label} span` });
    editor.update({ selection: { span: editor.unsentSpans.at(-1).id, ...range }, chooser: null, mode: null });
  }
}

export function removeSpan(editor) {
  const { id, label, start, end } = editor.span;
  const relationCount = getSpanRelations(editor.layer, id).length;
  sendAndSelect(editor, [{ op: "remove_span", id }], `Remove a ${label} span`, () => ({ start, end }));
  if (relationCount) showToast(`The span takes ${formatCount(relationCount, "relation")} with it. Press u to undo.`);
}

/** Resize `span` to the range from `start` to `end`, unless that range is empty or unchanged. */
export function resizeSpan(editor, span, { start, end, fragments = undefined }) {
  if (!span || !(start < end) || (!fragments && start === span.start && end === span.end)) return;
  editor.sendEdits([{ op: "resize_span", id: span.id, start, end, fragments }], {
    summary: `Resize a ${span.label} span`,
  });
}

export function setFragments(editor, span, fragments) {
  resizeSpan(editor, span, { start: fragments[0][0], end: fragments.at(-1)[1], fragments });
}

/** Add the range from `start` to `end` as a fragment of the span that is being extended. */
export function addFragment(editor, { start, end }) {
  const span = editor.getSpanById(editor.mode.span);
  editor.update({ mode: null, selection: { span: span?.id } });
  if (!span) return;
  if (getSpanRanges(span).some(([from, to]) => from < end && start < to)) showToast("Choose words outside the span.");
  else
    setFragments(
      editor,
      span,
      [...getSpanRanges(span), [start, end]].sort((a, b) => a[0] - b[0]),
    );
}

export function addRemark(editor, remark) {
  editor.sendEdits([{ op: "add_remark", id: editor.span.id, remark }], { summary: "Add a comment" });
}

export function removeRemark(editor, remark) {
  editor.sendEdits([{ op: "remove_remark", id: editor.span.id, remark }], { summary: "Remove a comment" });
}

/**
 * Label the other occurrences of the selected span's text. Skip an occurrence that overlaps a span, unless that span
 * encloses it and has a label that also overlaps the selected span.
 */
export function labelOccurrences(editor) {
  const { span, layer, text } = editor;
  const findOverlapping = createOverlapFinder(layer.spans.filter((other) => other !== span));
  const enclosingLabels = new Set(
    findOverlapping(span)
      .map(({ label }) => label)
      .filter((label) => label !== span.label),
  );
  const occurrences = span.fragments
    ? []
    : findOccurrences(text, text.slice(span.start, span.end)).filter((range) => computeOverlap(range, span) <= 0);
  const unlabelledRanges = occurrences.filter((range) =>
    findOverlapping(range).every(
      ({ label, start, end }) => enclosingLabels.has(label) && start <= range.start && range.end <= end,
    ),
  );
  const skippedMessage =
    occurrences.length > unlabelledRanges.length
      ? ` Left alone: ${occurrences.length - unlabelledRanges.length} with a label already.`
      : "";
  if (!unlabelledRanges.length) {
    showToast(
      span.fragments ? "A span with gaps cannot be repeated." : `No other occurrence to label.${skippedMessage}`,
    );
    return;
  }
  const summary = `Label ${formatCount(unlabelledRanges.length, "more occurrence")} as ${span.label}`;
  editor
    .sendEdits(
      unlabelledRanges.map((range) => ({ op: "add_span", ...range, label: span.label })),
      { summary, reason: "Every occurrence" },
    )
    .then(
      (saved) =>
        saved && showToast(`Labelled ${formatCount(unlabelledRanges.length, "more occurrence")}.${skippedMessage}`),
    );
}
