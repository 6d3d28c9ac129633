// The type-ahead list of labels, relation types or attribute values that opens over the text.

import { formatAttribute, html, LabelChip, Picker, RELATION_MEANINGS } from "../../../lib/index.js";
import { listAttributeTypes, listValueChoices } from "../attributes.js";
import { setAttribute } from "../commands/attributes.js";
import { applyRelationType, listRelationChoices } from "../commands/relations.js";
import { applyLabel } from "../commands/spans.js";
import { sortLabelsByFrequency } from "../label-keys.js";

function AttributeChooser({ editor, onClose }) {
  const choices = editor.span ? listValueChoices(listAttributeTypes(editor.schema, editor.span)) : [];
  const options = choices.map((choice, index) => ({
    choice,
    name: `${choice.title} ${choice.type.name}`,
    key: index < 9 ? String(index + 1) : null,
    view: formatAttribute(choice.type.name, choice.value),
  }));
  function handlePick({ choice }) {
    onClose();
    editor.enqueueCommand(() => editor.span && setAttribute(editor, choice));
  }
  return html`<${Picker} label="Attribute value" options=${options} onClose=${onClose} onPick=${handlePick} />`;
}

export function Chooser({ editor }) {
  const closeChooser = () => editor.update({ chooser: null });
  if (editor.chooser.kind === "attribute")
    return html`<${AttributeChooser} editor=${editor} onClose=${closeChooser} />`;
  if (editor.chooser.kind === "relation") {
    const { head, tail } = editor.ends ?? {};
    const options = (head ? listRelationChoices(editor.schema, head, tail) : []).map((choice, index) => ({
      ...choice,
      key: index < 9 ? String(index + 1) : null,
      view: html`<span>${choice.name} <small class="muted">${RELATION_MEANINGS.get(choice.name)}</small> ${choice.rank > 0 && html`<small class="muted">${choice.rank === 1 ? "(reversed)" : "(new for these labels)"}</small>`}</span>`,
    }));
    return html`<${Picker} key="relation" label="Relation type" options=${options} onClose=${closeChooser} onPick=${(choice) => applyRelationType(editor, choice)} />`;
  }
  const getKeyNumber = ({ name }) => editor.labelKeys.indexOf(name) + 1 || 10;
  const options = sortLabelsByFrequency(editor.schema, editor.layer.spans)
    .sort((a, b) => getKeyNumber(a) - getKeyNumber(b))
    .map((label) => ({
      name: label.name,
      key: getKeyNumber(label) < 10 ? String(getKeyNumber(label)) : null,
      view: html`<${LabelChip} label=${label.name} />`,
    }));
  return html`<${Picker} key="label" label="Label" options=${options} onClose=${closeChooser}
    onPick=${({ name }) => {
      closeChooser();
      editor.enqueueCommand(() => applyLabel(editor, name));
    }}
    empty=${options.length ? "No label has that name." : "This project has no span labels yet. A manager adds them on the schema page."} />`;
}
