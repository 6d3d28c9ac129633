// Commands that navigate, accept and reject the differences from other layers.

import { formatCount, getLinkCode, showToast } from "../../../lib/index.js";
import { getAttributeValue } from "../attributes.js";
import { allowsRelation, DIFFERENCE_KINDS, isSameSpan, PROPERTY_KINDS } from "../differences.js";
import { computeOverlap } from "../spans.js";
import { findAdjacentItem } from "./navigation.js";

const SPAN_KINDS = ["missed", "extra", "boundary", "label"];

const isFromOtherLayers = (a, b) => !a.layers.some((name) => b.layers.includes(name));

export function selectAdjacentDifference(editor, step) {
  const next = findAdjacentItem(editor.differences, editor.difference, editor.focus?.start ?? 0, step);
  if (next) editor.select(next.target);
  else
    showToast(
      editor.comparedLayers.length ? "No differences are left in this note." : "Choose a layer to compare with.",
    );
}

/** Return the other layers' differences, decided or not, that have the same subject as `difference`. */
export function findAlternatives(editor, difference) {
  const hasSameSubject = (other) =>
    difference.kind === "extra"
      ? other.kind === "extra" && computeOverlap(other, difference) > 0
      : other.subject === difference.subject;
  return editor.allDifferences.filter((other) => isFromOtherLayers(other, difference) && hasSameSubject(other));
}

/** Return a function that selects the first open difference after `difference`. */
function prepareNextSelection(editor, difference) {
  const laterKeys = new Set(editor.differences.slice(editor.differences.indexOf(difference) + 1).map(({ key }) => key));
  return () => {
    const openDifferences = editor.differences.filter(({ key }) => key !== difference.key);
    const next =
      openDifferences.find(({ offset, key }) => offset === difference.offset || laterKeys.has(key)) ??
      openDifferences[0];
    editor.select(next?.target ?? {});
  };
}

/**
 * Adapt `edits` to a declared schema: omit edits that add a forbidden relation, and remove the relations that a
 * relabelling makes invalid.
 */
function fitEditsToSchema({ layer, schema }, edits) {
  if (!schema.declared) return edits;
  const newLabels = new Map(edits.filter(({ op }) => op === "relabel_span").map(({ id, label }) => [id, label]));
  const spanLabels = new Map([...layer.spans.map(({ id, label }) => [id, label]), ...newLabels]);
  const relations = new Map(layer.relations.map((relation) => [relation.id, relation]));
  const getLabel = (end) => end.label ?? spanLabels.get(end);
  const isAllowed = ({ label, head, tail }) => allowsRelation(schema, label, getLabel(head), getLabel(tail));
  const allowedEdits = edits.filter(
    (edit) =>
      !["add_relation", "relabel_relation"].includes(edit.op) || isAllowed({ ...relations.get(edit.id), ...edit }),
  );
  const editedIds = new Set(allowedEdits.map(({ id }) => id));
  const forbiddenRelations = layer.relations.filter(
    (relation) =>
      (newLabels.has(relation.head) || newLabels.has(relation.tail)) &&
      !editedIds.has(relation.id) &&
      !isAllowed(relation),
  );
  if (forbiddenRelations.length)
    showToast(
      `The schema does not allow ${formatCount(forbiddenRelations.length, "relation")} with the new label. Press u to undo the removal.`,
    );
  return [...allowedEdits, ...forbiddenRelations.map(({ id }) => ({ op: "remove_relation", id }))];
}

/** Return the edits that accept all of `differences`. Span removals go last, because they also remove relations. */
function collectEdits(editor, differences) {
  const uniqueEdits = new Map(differences.flatMap(({ edits }) => edits).map((edit) => [JSON.stringify(edit), edit]));
  const getRank = ({ op }) => ({ add_span: 0, remove_span: 2 })[op] ?? 1;
  return fitEditsToSchema(editor, [...uniqueEdits.values()]).sort((a, b) => getRank(a) - getRank(b));
}

/** Accept every open difference of `editor` that the schema allows, as one undo step. */
export function acceptAllDifferences(editor) {
  const edits = collectEdits(
    editor,
    editor.differences.filter(({ isForbidden }) => !isForbidden),
  );
  const reason = `Took all from ${editor.comparedLayers[0]}`;
  editor.select({});
  if (edits.length) editor.sendEdits(edits, { summary: reason, reason, sources: editor.comparedLayers });
  else showToast("The schema allows none of these.");
}

/**
 * Return whether accepting `accepted` overrules `difference`, from another layer. `oldKeys` are the keys of the
 * differences that existed before.
 */
function isOverruled(difference, accepted, oldKeys) {
  if (!isFromOtherLayers(difference, accepted)) return false;
  if (difference.subject && difference.subject === accepted.subject) return true;
  if (SPAN_KINDS.includes(difference.kind)) return !oldKeys.has(difference.key);
  // A span is accepted with its properties, so those that it has are decided too.
  if (!accepted.properties || !PROPERTY_KINDS.includes(difference.kind)) return false;
  if (!isSameSpan(difference.reference, accepted.candidate)) return false;
  if (difference.kind === "link") return accepted.kind === "extra" && getLinkCode(accepted.candidate) !== null;
  return difference.kind === "assertion" || getAttributeValue(accepted.candidate, difference.name) !== null;
}

/**
 * Accept the selected difference of `editor`, and reject the conflicting answers of other layers, which would otherwise
 * propose reversing it.
 */
export function acceptDifference(editor) {
  const { difference, selection, outbox } = editor;
  if (difference.isForbidden) return void showToast("The schema does not allow this, so it cannot be taken.");
  const selectNext = prepareNextSelection(editor, difference);
  const isPending = outbox.pendingEntries.some(
    (entry) => editor.getEntryLayer(entry) && entry.difference === difference.key,
  );
  if (isPending) return selectNext();
  const oldKeys = new Set(editor.allDifferences.map(({ key }) => key));
  const reason =
    `Took ${DIFFERENCE_KINDS[difference.kind].name.toLowerCase()} from ${difference.layers.join(", ")}`.slice(0, 200);
  const options = { summary: reason, reason, sources: difference.layers, difference: difference.key };
  editor.sendEdits(collectEdits(editor, [difference]), options).then((layer) => {
    if (!layer) return;
    const overruled = editor.differences.filter((other) => isOverruled(other, difference, oldKeys));
    editor.rejectDifferences(
      overruled.map(({ key }) => key),
      layer.batch,
    );
    if (editor.selection === selection) selectNext();
  });
  return outbox.stallReason ? selectNext() : undefined;
}

export function rejectDifference(editor) {
  const { difference } = editor;
  const selectNext = prepareNextSelection(editor, difference);
  editor.rejectDifferences([difference.key]);
  selectNext();
}
