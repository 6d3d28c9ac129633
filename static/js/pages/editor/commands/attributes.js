// Commands that set the attributes of the selected span, the assertion included.

import { ASSERTIONS, formatAttribute, html, showDialog, showToast } from "../../../lib/index.js";
import {
  createUnsentAttributeApplier,
  getAttributeValue,
  isUnsetValueUnknown,
  listAttributeTypes,
  listValueChoices,
} from "../attributes.js";
import { quoteSpan } from "../spans.js";
import { undoEdit } from "./note.js";

/**
 * Set `value` for the attribute `type` of the selected span. Setting its current value resets it: to the default if the
 * attribute's task is done, and otherwise to null.
 */
export function toggleAttribute(editor, { type, value }) {
  const span = createUnsentAttributeApplier(editor.unsentEdits)(editor.span);
  const resetValue = isUnsetValueUnknown(editor.layer, type) ? type.default : null;
  setAttribute(editor, { type, value: value === getAttributeValue(span, type.name) ? resetValue : value });
}

/** Set `value`, which may be null, for the attribute `type` of the selected span. */
export function setAttribute(editor, { type: { name }, value }) {
  const { id, label } = editor.span;
  editor.sendEdits([{ op: "set_attribute", id, name, value }], {
    summary: `Set a ${label} span to ${formatAttribute(name, value)}`,
  });
}

/** Toggle the attribute value of the selected span that has the letter `key`. */
export function toggleAttributeByKey(editor, key) {
  const { span, schema } = editor;
  const choice = listValueChoices(listAttributeTypes(schema, span)).find((item) => item.key === key);
  if (choice) toggleAttribute(editor, choice);
  else if (ASSERTIONS.some((assertion) => assertion.key === key))
    showToast(`${span.label} spans take no assertion. The schema page can change that.`);
}

export function openAttributeChooser(editor) {
  const { span, schema } = editor;
  if (listAttributeTypes(schema, span).length) editor.update({ chooser: { kind: "attribute" } });
  else showToast(`${span.label} spans have no attributes. The schema page can add some.`);
}

/** Open the bulk-fix dialog for the text of the selected span, proposing `value` for the attribute `name`. */
export async function openBulkAttributeDialog(editor, name, value) {
  const phrase = quoteSpan(editor.text, editor.span).replace(/\s+/g, " ");
  const [{ PhraseDialog }, { announceDecision }] = await Promise.all([
    import("../../../review/phrase.js"),
    import("../../../review/history.js"),
  ]);
  function handleFixed(decision) {
    editor.pushUndoStep(decision.batch ?? { undo: `decisions/${decision.id}/undo/` });
    announceDecision(decision, () => editor.enqueueCommand(() => undoEdit(editor)));
    editor.reload();
  }
  showDialog(
    (closeDialog) =>
      html`<${PhraseDialog} phrase=${phrase} attribute=${{ name, value }} onFixed=${handleFixed} onClose=${closeDialog} />`,
  );
}
