// Shows the selected difference, with the answer of every compared layer.

import { ASSERTION_TYPE, formatAttribute, formatLink, html } from "../../../lib/index.js";
import { getAttributeValue, isUnsetValueUnknown, listAttributeTypes } from "../attributes.js";
import { acceptDifference, findAlternatives, rejectDifference } from "../commands/differences.js";
import { DIFFERENCE_KINDS } from "../differences.js";
import { hasAnswers } from "../property-differences.js";
import { CommandButton, EvidenceLine, KindBadge, RelationLine, SpanLine } from "./components.js";

/** Render `item`, the span, relation or value on one side of `difference`. */
function Answer({ editor, difference: { kind, name, head, tail }, item }) {
  if (!item) return html`<span class="muted">${kind === "value" ? "no value" : "nothing"}</span>`;
  if (kind === "value") return html`<span>${name}: <strong>${item}</strong></span>`;
  if (kind === "relation")
    return html`<${RelationLine} editor=${editor} head=${head} tail=${tail} label=${item.label} />`;
  const renderSpan = (attributes) =>
    html`<${SpanLine} editor=${editor} span=${{ ...item, attributes, links: undefined }} />`;
  if (kind === "link") return html`${renderSpan({})}<p>${formatLink(item.links?.[0])}</p>`;
  if (kind !== "assertion" && kind !== "attribute") return html`<${SpanLine} editor=${editor} span=${item} />`;
  const value = getAttributeValue(item, name) ?? describeUnsetValue(editor, item, name);
  return kind === "assertion"
    ? renderSpan({ assertion: value })
    : html`${renderSpan({})}<p>${formatAttribute(name, value)}</p>`;
}

/** Return what the unset attribute `name` of `span` stands for: its default, "not set", or null for no value. */
function describeUnsetValue({ schema, layer }, span, name) {
  const type = [ASSERTION_TYPE, ...listAttributeTypes(schema, span)].find((attribute) => attribute.name === name);
  if (!type?.default) return null;
  return isUnsetValueUnknown(layer, type) ? "not set" : type.default;
}

export function DifferenceCard({ editor, difference }) {
  const { kind, reference, layers, isForbidden } = difference;
  const answers = [difference, ...findAlternatives(editor, difference)];
  const agreeingNames = editor.comparedLayers.filter(
    (name) =>
      hasAnswers(editor.note.layers[name], DIFFERENCE_KINDS[kind].task) &&
      !answers.some((answer) => answer.layers.includes(name)) &&
      isSameAnswer(editor, name, difference),
  );
  const relabelsSpans = kind === "relation" && difference.edits.some(({ op }) => op === "relabel_span");
  return html`<div class="difference stack tight" aria-live="polite">
    <div class="row between">
      <${KindBadge} kind=${kind} />
      <span class="muted small">${editor.differences.indexOf(difference) + 1} of ${editor.differences.length}</span>
    </div>
    <dl class="facts">
      <dt>${[editor.layerName, ...agreeingNames].join(", ")}</dt>
      <dd><${Answer} editor=${editor} difference=${difference} item=${reference} /></dd>
      ${answers.map(
        (answer) => html`<dt>${answer.layers.join(", ")}</dt>
        <dd><${Answer} editor=${editor} difference=${answer} item=${answer.candidate} /><${EvidenceLine} editor=${editor} evidence=${answer.evidence} /></dd>`,
      )}
    </dl>
    ${isForbidden && html`<p class="warn small">The schema does not allow this answer.</p>`}
    ${relabelsSpans && html`<p class="warn small">Taking this relation also takes their label for its spans.</p>`}
    ${
      editor.editable &&
      html`<div class="row">
      <${CommandButton} editor=${editor} run=${() => editor.difference && acceptDifference(editor)} keyName="a" class="small primary" disabled=${isForbidden}>Take ${layers.length === 1 ? layers[0] : "theirs"}<//>
      <${CommandButton} editor=${editor} run=${() => editor.difference && rejectDifference(editor)} keyName="d">Keep ${editor.layerName}<//>
    </div>`
    }
  </div>`;
}

/**
 * Return whether the layer `layerName` agrees with `reference`. A layer without a difference may instead have no
 * answer: it left the label unknown, or lacks one of the spans.
 */
function isSameAnswer(editor, layerName, { kind, name, reference, head, tail }) {
  if (kind === "value") return editor.note.layers[layerName].labels[name] === reference;
  const spanIds = new Set((kind === "relation" ? [head, tail] : [reference]).map((span) => span?.id));
  return !editor.allDifferences.some(
    (other) =>
      ["missed", "label"].includes(other.kind) && other.layers.includes(layerName) && spanIds.has(other.reference.id),
  );
}
