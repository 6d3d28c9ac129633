// Commands that add, relabel and remove relations.

import { showToast } from "../../../lib/index.js";
import { sendAndSelect } from "./send.js";

/** Return the relation types of `schema` that may join the spans `head` and `tail`, each in its allowed direction. */
export function listRelationChoices(schema, head, tail) {
  const choices = schema.relations.map(({ name, pairs }) => {
    const allowsPair = (from, to) =>
      !pairs || pairs.some(([first, second]) => first === from.label && second === to.label);
    if (allowsPair(head, tail)) return { name, head, tail, rank: 0 };
    if (allowsPair(tail, head)) return { name, head: tail, tail: head, rank: 1 };
    // Pairs that were inferred from the data are not enforced.
    return !schema.declared && { name, head, tail, rank: 2 };
  });
  return choices.filter(Boolean).sort((a, b) => a.rank - b.rank);
}

/** Relate the spans with the IDs `head` and `tail`. Open the chooser if several relation types apply. */
export function relateSpans(editor, head, tail) {
  const ends = [editor.getSpanById(head), editor.getSpanById(tail)];
  const choices = listRelationChoices(editor.schema, ...ends);
  editor.update({ mode: null, selection: { span: tail } });
  if (choices.length === 1) applyRelationType(editor, choices[0]);
  else if (choices.length) editor.update({ chooser: { kind: "relation", head, tail } });
  else showToast(`The schema has no relation type between ${ends[0].label} and ${ends[1].label}.`);
}

/**
 * Relabel the selected relation as `label`, or add one from `head` to `tail`. A change of direction replaces the
 * relation.
 */
export function applyRelationType(editor, { name: label, head: { id: head }, tail: { id: tail } }) {
  const selectedRelation = editor.relation;
  const findRelation = (layer) =>
    layer.relations.find((relation) => relation.head === head && relation.tail === tail && relation.label === label);
  const existing = findRelation(editor.layer);
  const addEdit = { op: "add_relation", head, tail, label };
  if (existing) {
    editor.select({ relation: existing.id });
    return;
  }
  const edits = [];
  if (!selectedRelation) edits.push(addEdit);
  else if (selectedRelation.head === head) edits.push({ op: "relabel_relation", id: selectedRelation.id, label });
  else edits.push({ op: "remove_relation", id: selectedRelation.id }, addEdit);
  const summary = `${selectedRelation ? "Change" : "Add"} a ${label} relation`;
  sendAndSelect(editor, edits, summary, (layer) => ({ relation: findRelation(layer)?.id }));
}

export function reverseRelation(editor) {
  const { relation, ends } = editor;
  const reversed = listRelationChoices(editor.schema, ends.tail, ends.head).find(({ name }) => name === relation.label);
  if (editor.schema.declared && reversed?.head !== ends.tail)
    showToast(`The schema does not allow ${relation.label} that way round.`);
  else applyRelationType(editor, { name: relation.label, head: ends.tail, tail: ends.head });
}

export function removeRelation(editor) {
  const { id, label, head } = editor.relation;
  sendAndSelect(editor, [{ op: "remove_relation", id }], `Remove a ${label} relation`, () => ({ span: head }));
}

export const getSpanRelations = (layer, id) => layer.relations.filter(({ head, tail }) => head === id || tail === id);

/** Select the next relation of the span that is selected in `editor`. */
export function selectNextRelation(editor) {
  const anchorSpanId = editor.selection.anchorSpanId ?? editor.span?.id ?? editor.relation?.head;
  const relations = getSpanRelations(editor.layer, anchorSpanId);
  const next = relations[(relations.indexOf(editor.relation) + 1) % relations.length];
  if (next) editor.select({ relation: next.id, anchorSpanId });
}
