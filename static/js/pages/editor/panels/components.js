// Components that several panels share.

import {
  formatAttribute,
  formatLink,
  formatPercent,
  formatRelationName,
  getAssertionName,
  html,
  Key,
  LabelChip,
  truncateText,
} from "../../../lib/index.js";
import { listNonDefaultAttributes } from "../attributes.js";
import { DIFFERENCE_KINDS } from "../differences.js";
import { focusNote } from "../focus.js";
import { quoteSpan } from "../spans.js";

/** Render a button that queues `run(editor)` after pending saves, like its shortcut `keyName`. */
export function CommandButton({ editor, run, keyName, children, ...buttonProps }) {
  function handleClick(event) {
    if (event.detail) focusNote(); // so that Enter does not press it again
    editor.enqueueCommand(() => run(editor));
  }
  return html`<button class="small" ...${buttonProps} onClick=${handleClick}>${children}${keyName && html`<${Key} name=${keyName} />`}</button>`;
}

export function SpanText({ editor, span, length = 60 }) {
  return html`<span class="words">${truncateText(quoteSpan(editor.text, span), length)}</span>`;
}

export function AssertionBadge({ assertion }) {
  return assertion && html`<span class="badge" data-assertion=${assertion}>${getAssertionName(assertion)}</span>`;
}

export function AttributeBadges({ editor, span }) {
  return listNonDefaultAttributes(editor.schema, span).map(
    ([name, value]) => html` <span class="badge warn">${formatAttribute(name, value)}</span>`,
  );
}

export function SpanLine({ editor, span }) {
  return html`<span><${SpanText} editor=${editor} span=${span} /> <${LabelChip} label=${span.label} /> <${AssertionBadge} assertion=${span.attributes?.assertion} />
    <${AttributeBadges} editor=${editor} span=${span} />${span.links && html` <span class="muted small">${formatLink(span.links[0])}</span>`}</span>`;
}

export function RelationLine({ editor, head, tail, label }) {
  return html`<span><${SpanText} editor=${editor} span=${head} length=${28} /> <span class="badge" title=${label}>${formatRelationName(label)} ${editor.isSymmetric(label) ? "↔" : "→"}</span>
    ${" "}<${SpanText} editor=${editor} span=${tail} length=${28} /></span>`;
}

/** Render the sign and name of a difference's `kind`. With `compact`, the name is only a tooltip. */
export function KindBadge({ kind, compact = false }) {
  const { sign, name } = DIFFERENCE_KINDS[kind];
  return html`<span class="badge difference-kind" title=${compact ? name : null}>${sign} <span class=${compact ? "visually-hidden" : ""}>${name}</span></span>`;
}

export function EvidenceLine({ editor, evidence, source }) {
  const { score, spanReason, reason, places = [] } = evidence ?? {};
  const cues = reason ? [] : places.map(([start, end]) => `“${truncateText(editor.text.slice(start, end))}”`);
  const parts = [source, score != null && `Confidence ${formatPercent(score, 0)}`, spanReason, reason, ...cues].filter(
    Boolean,
  );
  return parts.length > 0 && html`<p class="muted small">${parts.join(" · ")}</p>`;
}
