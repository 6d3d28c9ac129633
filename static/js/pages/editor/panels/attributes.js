// Shows the attributes of the selected span, the assertion included, with a button for each value.

import { ASSERTION_TYPE, canReview, formatAttributeValue, getAttributeTask, html } from "../../../lib/index.js";
import {
  createUnsentAttributeApplier,
  getAttributeValue,
  isUnsetValueUnknown,
  listAttributeTypes,
  listValueChoices,
} from "../attributes.js";
import { openAttributeChooser, openBulkAttributeDialog, toggleAttribute } from "../commands/attributes.js";
import { getActiveTasks } from "../commands/note.js";
import { CommandButton, EvidenceLine } from "./components.js";

const MAX_VALUE_BUTTONS = 8; // an attribute with more values shows only the current one

export function SpanAttributes({ editor, span }) {
  const editedSpan = createUnsentAttributeApplier(editor.unsentEdits)(span);
  const choicesByType = Map.groupBy(listValueChoices(listAttributeTypes(editor.schema, span)), ({ type }) => type);
  return [...choicesByType].map(
    ([type, choices]) =>
      html`<${AttributeButtons} editor=${editor} span=${editedSpan} type=${type} choices=${choices} />`,
  );
}

/** Explain what an unset value of the attribute `type` means in the edited layer. */
function describeUnsetValue(editor, type) {
  const isDefaultPending =
    !isUnsetValueUnknown(editor.layer, type) && getActiveTasks(editor).includes(getAttributeTask(type.name));
  return isDefaultPending
    ? `Not set: it becomes ${formatAttributeValue(type.name, type.default)} when you mark the note done.`
    : "Not set: it is neither trained on nor scored.";
}

function AttributeButtons({ editor, span, type, choices }) {
  const currentValue = getAttributeValue(span, type.name);
  const isAssertion = type === ASSERTION_TYPE;
  const hasManyValues = choices.length > MAX_VALUE_BUTTONS;
  const canSetEverywhere = canReview && editor.editable && editor.layer.kind === "gold" && !span.fragments;
  const renderChoice = (
    choice,
  ) => html`<${CommandButton} editor=${editor} run=${() => editor.span && toggleAttribute(editor, choice)}
    keyName=${choice.key && `⇧${choice.key}`} aria-pressed=${choice.value === currentValue} disabled=${!editor.editable}
    title=${choice.title}><span class="truncate">${choice.title}</span><//>`;
  return html`<div class="stack tight" role="group" aria-label=${isAssertion ? "Assertion" : type.name}>
    ${
      !isAssertion &&
      html`<div class="row between small"><strong>${type.name}</strong>
      ${canSetEverywhere && currentValue && html`<button class="link" onClick=${() => editor.enqueueCommand(() => editor.span && openBulkAttributeDialog(editor, type.name, currentValue))}>Set on every occurrence…</button>`}
    </div>`
    }
    <div class="attribute-values">
      ${choices.filter(({ value }) => !hasManyValues || value === currentValue).map(renderChoice)}
      ${hasManyValues && editor.editable && html`<${CommandButton} editor=${editor} run=${() => editor.span && openAttributeChooser(editor)} keyName="t">Choose…<//>`}
    </div>
    ${!isAssertion && html`<${EvidenceLine} editor=${editor} evidence=${span.evidence?.[type.name]} />`}
    ${!currentValue && type.default && html`<p class="muted small">${describeUnsetValue(editor, type)}</p>`}
  </div>`;
}
