// Shows the selection and the actions on it.

import { formatAttribute, html, LabelChip, Term, useLayoutEffect, useRef } from "../../../lib/index.js";
import { listFreeTextAttributes } from "../attributes.js";
import { getSpanRelations, removeRelation, reverseRelation } from "../commands/relations.js";
import { addRemark, labelOccurrences, removeRemark, removeSpan, setFragments } from "../commands/spans.js";
import { getSpanEvidence } from "../differences.js";
import { SelectedFinding } from "../findings.js";
import { focusNote } from "../focus.js";
import { beginMode, confirmSelection } from "../keys.js";
import { PluginSlot } from "../plugins.js";
import { SpanAttributes } from "./attributes.js";
import { DifferenceCard } from "./difference-card.js";
import { CommandButton, EvidenceLine, RelationLine, SpanText } from "./components.js";

export function SelectionPanel({ editor }) {
  const { span, range, relation, difference } = editor;
  const isEmpty = !range && !relation && !difference && !editor.selection.finding;
  const section = useRef();
  // The panel fits its content, but does not shrink between selections, or the list below it would jump.
  useLayoutEffect(() => {
    section.current.style.setProperty("--reached-height", `${isEmpty ? 0 : section.current.offsetHeight}px`);
  });
  return html`<section class="selection stack" ref=${section} aria-label="Selection" tabindex="0">
    ${difference && html`<${DifferenceCard} editor=${editor} difference=${difference} />`}
    <${SelectedFinding} editor=${editor} />
    ${span && html`<${SelectedSpan} editor=${editor} span=${span} />`}
    ${relation && html`<${SelectedRelation} editor=${editor} relation=${relation} />`}
    ${
      range &&
      !span &&
      !difference &&
      !editor.selection.finding &&
      html`<div class="row between">
      <p aria-live="polite"><${SpanText} editor=${editor} span=${range} length=${120} /></p>
      ${editor.editable && !editor.mode && html`<${CommandButton} editor=${editor} run=${confirmSelection} keyName="Enter">Label<//>`}
    </div>`
    }
    ${range && html`<${PluginSlot} name="Selection" editor=${editor} />`}
    ${isEmpty && html`<${SelectionHints} editor=${editor} />`}
  </section>`;
}

function SelectionHints({ editor }) {
  return html`<ul class="plain stack tight muted hints">
    ${editor.differences.length > 0 && html`<li><kbd>j</kbd> goes to the next <${Term} name="difference">difference<//>${editor.editable && html`; <kbd>a</kbd> takes it, and <kbd>d</kbd> rejects it`}.</li>`}
    <li>${editor.editable ? "Select words to label them, or click a span to change it." : "Click a span to see its details. You cannot change this layer."}</li>
    <li><kbd>←</kbd><kbd>→</kbd> move by word, and <kbd>[</kbd><kbd>]</kbd> by <${Term} name="span">span<//>.</li>
  </ul>`;
}

function SelectedSpan({ editor, span }) {
  const { editable, layer } = editor;
  const renderAction = (name, keyName, run, buttonProps) =>
    html`<${CommandButton} editor=${editor} run=${() => editor.span && run(editor)} keyName=${keyName} ...${buttonProps}>${name}<//>`;
  const attributes = listFreeTextAttributes(editor.schema, span);
  return html`
    <p aria-live="polite">
      <${SpanText} editor=${editor} span=${span} length=${120} /> <${LabelChip} label=${span.label} /> <span class="muted small nowrap" title="Character positions in the note">${span.start}–${span.end}</span>
      ${attributes.map(([name, value]) => html` <span class="badge">${formatAttribute(name, value)}</span>`)}
    </p>
    <${EvidenceLine} editor=${editor} evidence=${getSpanEvidence(span)} />
    ${editor.agreeingLayers.map(({ name, evidence }) => html`<${EvidenceLine} editor=${editor} evidence=${evidence} source=${`Also in ${name}`} />`)}
    ${
      editable &&
      html`<div class="row actions">
      ${renderAction("Relabel", "l", confirmSelection)}${renderAction("Label all", "e", labelOccurrences, { title: "Label every occurrence in this note" })}
      ${editor.schema.relations.length > 0 && renderAction("Relate", "r", () => beginMode(editor, "relate"))}
      ${renderAction("Add words", "f", () => beginMode(editor, "extend"), { title: "Add words from elsewhere in the sentence to this span" })}${renderAction("Remove", "x", removeSpan, { class: "small danger" })}
    </div>`
    }
    <${SpanAttributes} editor=${editor} span=${span} />
    ${
      span.fragments &&
      html`<ul class="plain stack tight" aria-label="Parts of the span">
      ${span.fragments.map(
        ([start, end], index) => html`<li class="row between"><${SpanText} editor=${editor} span=${{ start, end }} />
        ${editable && renderAction("✕", null, () => setFragments(editor, span, span.fragments.toSpliced(index, 1)), { class: "small quiet", "aria-label": "Remove these words" })}
      </li>`,
      )}
    </ul>`
    }
    <${SpanConnections} editor=${editor} span=${span} layer=${layer} />
    <${SpanRemarks} key="${span.start} ${span.end} ${span.label}" editor=${editor} span=${span} />`;
}

function SpanConnections({ editor, span, layer }) {
  // Event arguments and set members refer to spans or to events.
  const resolveSpan = (id) => editor.getSpanById(layer.events.find((event) => event.id === id)?.trigger ?? id);
  const renderSpanLink = (id) =>
    html`<button class="link" onClick=${() => editor.select({ span: resolveSpan(id).id })}><${SpanText} editor=${editor} span=${resolveSpan(id)} length=${28} /></button>`;
  const rows = [
    ...getSpanRelations(layer, span.id).map(
      ({ id, head, tail, label }) => html`<li>
      <button class="quiet item" onClick=${() => editor.select({ relation: id, anchorSpanId: span.id })}>
        <${RelationLine} editor=${editor} head=${resolveSpan(head)} tail=${resolveSpan(tail)} label=${label} />
      </button></li>`,
    ),
    ...layer.events
      .filter(({ trigger }) => trigger === span.id)
      .flatMap((event) => event.arguments ?? [])
      .map(([role, id]) => html`<li><span class="badge">${role}</span> ${renderSpanLink(id)}</li>`),
    ...layer.sets
      .filter(({ members }) => members.some((id) => resolveSpan(id) === span))
      .map(
        ({ label, members }) =>
          html`<li><span class="badge">${label}</span> ${members.map((id, index) => [index ? ", " : "", renderSpanLink(id)])}</li>`,
      ),
  ];
  return rows.length > 0 && html`<ul class="plain" aria-label="Relations, events and sets">${rows}</ul>`;
}

function SpanRemarks({ editor, span }) {
  const remarks = span.remarks ?? [];
  function handleSubmit(event) {
    event.preventDefault();
    const field = event.target.elements.remark;
    if (field.value.trim()) addRemark(editor, field.value.trim());
    field.value = "";
    focusNote();
  }
  return html`
    ${remarks.map(
      (remark) => html`<div class="remark">
      <p class="grow">${remark}</p>
      ${editor.editable && html`<button class="small quiet" aria-label="Remove this comment" onClick=${() => removeRemark(editor, remark)}>✕</button>`}
    </div>`,
    )}
    ${
      editor.editable &&
      html`<form class="stack" onSubmit=${handleSubmit}>
      <input id="remark" aria-label="Add a comment" placeholder="Add a comment (c)" autocomplete="off" maxlength="2000" />
    </form>`
    }`;
}

function SelectedRelation({ editor, relation }) {
  const renderAction = (name, keyName, run, buttonProps) =>
    html`<${CommandButton} editor=${editor} run=${() => editor.relation && run(editor)} keyName=${keyName} ...${buttonProps}>${name}<//>`;
  return html`
    <p aria-live="polite"><${RelationLine} editor=${editor} ...${editor.ends} label=${relation.label} /></p>
    <${EvidenceLine} editor=${editor} evidence=${{ score: relation.score, ...relation.evidence }} />
    ${relation.remarks?.map((remark) => html`<p class="remark">${remark}</p>`)}
    ${
      editor.editable &&
      html`<div class="row actions">
      ${renderAction("Change type", "l", confirmSelection)}${renderAction("Reverse", "v", reverseRelation)}${renderAction("Remove", "x", removeRelation, { class: "small danger" })}
    </div>`
    }`;
}
