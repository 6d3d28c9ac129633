// Defines the editor's shortcuts. A shortcut waits for pending saves before it checks whether it applies.

import { ASSERTIONS, page, useKeys } from "../../lib/index.js";
import { VALUE_KEYS } from "./attributes.js";
import { openAttributeChooser, toggleAttributeByKey } from "./commands/attributes.js";
import { moveByLine, moveBySpan, moveByWord, moveEdge } from "./commands/navigation.js";
import { acceptDifference, rejectDifference, selectAdjacentDifference } from "./commands/differences.js";
import { completeAndOpenNext, redoEdit, toggleDone, undoEdit } from "./commands/note.js";
import { relateSpans, removeRelation, reverseRelation, selectNextRelation } from "./commands/relations.js";
import { addFragment, applyLabel, labelOccurrences, removeSpan } from "./commands/spans.js";
import { focusNote } from "./focus.js";

const DIGITS = [..."123456789"];
const NON_REPEATING_KEYS = [..."admD"]; // auto-repeat would decide items that the user has not seen
const getDirection = (index) => (index ? 1 : -1);
const getHorizontalKeys = (modifiers) => [`${modifiers}ArrowLeft`, `${modifiers}ArrowRight`];

/** Complete the pending mode of `editor`, or else open the chooser for a label or relation type. */
export function confirmSelection(editor) {
  const { mode, span, range, relation } = editor;
  if (mode?.kind === "relate") {
    if (span && span.id !== mode.span) relateSpans(editor, mode.span, span.id);
  } else if (mode) {
    if (range) addFragment(editor, range);
  } else if (relation || range) editor.update({ chooser: { kind: relation ? "relation" : "label" } });
}

function cancelSelection(editor) {
  if (editor.chooser) editor.update({ chooser: null });
  else if (editor.mode) editor.update({ mode: null });
  else editor.update({ selection: {} });
  focusNote();
}

function removeSelection(editor) {
  if (editor.relation) removeRelation(editor);
  else if (editor.span) removeSpan(editor);
}

/** Return whether `key` was meant for a text field that an earlier queued key has opened. */
const isTextInput = (editor, { key }) => key !== "Escape" && (editor.chooser || document.activeElement.id === "remark");

export const beginMode = (editor, kind) => editor.update({ mode: { kind, span: editor.span.id } });

export function useEditorKeys(editor, panels) {
  /** Bind `keys` to `command`. `requiredSelection` names the editor property that must be set. */
  const createBinding = (keys, label, command, requiredSelection, options) => ({
    keys,
    label,
    ...options,
    run: (event, index) =>
      !(event.repeat && NON_REPEATING_KEYS.includes(event.key)) &&
      editor.enqueueCommand(
        () =>
          !isTextInput(editor, event) && (!requiredSelection || editor[requiredSelection]) && command(editor, index),
      ),
  });
  const createEdgeBinding = (modifiers, label, edge, byCharacter) =>
    createBinding(
      getHorizontalKeys(modifiers),
      label,
      (_, index) => moveEdge(editor, edge, getDirection(index), byCharacter),
      null,
      {
        displayKeys: `${modifiers}← →`,
      },
    );
  const keepIfEditable = (...bindings) => (editor.editable ? bindings : []);

  useKeys("Select", [
    createBinding(getHorizontalKeys(""), "Word", (_, index) => moveByWord(editor, getDirection(index))),
    createBinding(["ArrowUp", "ArrowDown"], "Line", (_, index) => moveByLine(editor, getDirection(index))),
    createBinding(["[", "]"], "Span", (_, index) => moveBySpan(editor, getDirection(index))),
    createEdgeBinding("Shift+", "Move the end", "end", false),
    createEdgeBinding("Mod+Shift+", "Move the start", "start", false),
    createEdgeBinding("Alt+Shift+", "End, by letter", "end", true),
    createEdgeBinding("Mod+Alt+Shift+", "Start, by letter", "start", true),
    createBinding("Escape", "Cancel or deselect", cancelSelection, null, { allowInInput: true }),
  ]);
  useKeys(
    "Spans",
    keepIfEditable(
      createBinding(DIGITS, "Label", (_, index) => applyLabel(editor, editor.labelKeys[index]), "range", {
        displayKeys: "1–9",
      }),
      createBinding(["Enter", "l"], "Choose a label by name", confirmSelection),
      createBinding("e", "Label every occurrence", labelOccurrences, "span"),
      createBinding("f", "Add words from elsewhere", () => beginMode(editor, "extend"), "span"),
      createBinding("c", "Comment", () => document.getElementById("remark")?.focus(), "span"),
      createBinding(["x", "Delete", "Backspace"], "Remove", removeSelection),
    ),
  );
  useKeys(
    "Assertions and attributes",
    keepIfEditable(
      ...ASSERTIONS.map(({ key, name }) =>
        createBinding(key, name, () => toggleAttributeByKey(editor, key), "span", { displayKeys: `Shift+${key}` }),
      ),
      createBinding(
        VALUE_KEYS,
        "The value with that letter",
        (_, index) => toggleAttributeByKey(editor, VALUE_KEYS[index]),
        "span",
        {
          displayKeys: "Shift+letter",
        },
      ),
      createBinding("t", "Choose a value by name", openAttributeChooser, "span"),
    ),
  );
  useKeys("Relations", [
    createBinding("R", "Next relation of this span", selectNextRelation, null, { displayKeys: "Shift+R" }),
    ...keepIfEditable(
      createBinding("r", "Draw from this span", () => beginMode(editor, "relate"), "span"),
      createBinding("v", "Reverse", reverseRelation, "relation"),
    ),
  ]);
  const differenceBindings = [
    createBinding(["k", "j"], "Previous, next", (_, index) => selectAdjacentDifference(editor, getDirection(index))),
    ...keepIfEditable(
      createBinding("a", "Take the suggestion", acceptDifference, "difference"),
      createBinding("d", "Reject it", rejectDifference, "difference"),
    ),
  ];
  useKeys("Differences", page.role === "annotator" ? [] : differenceBindings); // an annotator sees no other layer
  useKeys("Note", [
    ...keepIfEditable(
      createBinding(["u", "Mod+z"], "Undo", undoEdit),
      createBinding(["U", "Mod+Shift+z", "Mod+y"], "Redo", redoEdit, null, { displayKeys: ["Shift+U", "Mod+y"] }),
      createBinding("m", "Mark done, or reopen", toggleDone),
      createBinding("D", "Done, and next note", completeAndOpenNext, null, { displayKeys: "Shift+D" }),
    ),
    createBinding(["p", "n"], "Previous, next note", (_, index) =>
      editor.openAdjacentNote(index ? "next" : "previous"),
    ),
    ...panels
      .filter((panel) => panel.key)
      .map(({ id, key: letter, title }) => createBinding(letter, title, () => editor.openPanel(id))),
  ]);
}
