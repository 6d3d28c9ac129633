// Commands on the whole note: undo, redo, completion and navigation.

import { api, listSchemaTasks, showToast, TASKS } from "../../../lib/index.js";
import { hasAnnotations } from "../property-differences.js";

/** Undo `batch`, reload `editor`, and return the ID of the reversing batch. */
export async function revertBatch(editor, batch) {
  const { batch: reversal } = await api.post(batch.undo ?? `batches/${batch}/undo/`);
  await editor.reload();
  return reversal;
}

/** Reverse `step` of the undo or redo stack (see `Editor.pushUndoStep`), and return the inverse step. */
async function reverseStep(editor, step) {
  if (!step.keys) return revertBatch(editor, step);
  const batch = step.batch && (await revertBatch(editor, step.batch));
  editor.setRejected(step.keys, !step.isRejected);
  const reopened = editor.differences.find(({ key }) => key === step.keys[0]);
  if (reopened) editor.select(reopened.target);
  return { batch, keys: step.keys, isRejected: !step.isRejected };
}

/** Reverse the top step of the stack named `sourceStack`, and push its inverse onto `targetStack`. */
async function transferUndoStep(editor, sourceStack, targetStack, emptyMessage) {
  if (editor.outbox.pendingEntries.length)
    return showToast("Some edits are not saved yet. Discard one to take it back.");
  const step = editor[sourceStack].at(-1);
  if (!step) return showToast(emptyMessage);
  const remainingSteps = editor[sourceStack].slice(0, -1);
  try {
    const reversal = await reverseStep(editor, step);
    return editor.update({
      [sourceStack]: remainingSteps,
      [targetStack]: [...editor[targetStack], reversal].filter(Boolean),
    });
  } catch (error) {
    if (error.status === 409) editor.update({ [sourceStack]: remainingSteps });
    return showToast(error.message, { kind: "bad" });
  }
}

export const undoEdit = (editor) =>
  transferUndoStep(editor, "undoable", "redoable", "Nothing to undo. Earlier changes are under History.");
export const redoEdit = (editor) => transferUndoStep(editor, "redoable", "undoable", "Nothing to redo.");

export function getSchemaTasks(schema) {
  const tasks = listSchemaTasks(schema);
  return tasks.length ? tasks : ["concepts"];
}

/**
 * Return the tasks that marking the note done completes. They include all `reopenedTasks`, and reopening does not add
 * assertions or attributes to a `layer` that has none.
 */
export function getActiveTasks({ layer, schema, reopenedTasks }) {
  const isActive = (task) =>
    layer.active_tasks.includes(task) &&
    (!["assertions", "attributes"].includes(task) || !reopenedTasks.length || hasAnnotations(layer, task));
  return getSchemaTasks(schema).filter((task) => reopenedTasks.includes(task) || isActive(task));
}

export const formatTasks = (tasks) => tasks.map((task) => TASKS[task].toLowerCase()).join(", ");

export function isNoteDone(editor) {
  const tasks = getActiveTasks(editor);
  return tasks.length > 0 && tasks.every((task) => editor.layer.done.includes(task));
}

/** Store `isActive`, whether this user works on `task`, for the whole project. */
export async function setTaskActive(editor, task, isActive) {
  await api.patch("active-tasks/", { tasks: { [task]: isActive } });
  editor.update({ reopenedTasks: [] });
  await editor.reload();
}

export function setDone(editor, done, tasks) {
  const summary = done ? "Mark the note done" : "Reopen the note";
  return editor.sendEdits([{ op: "set_done", done, tasks }], { summary });
}

/**
 * Mark the note of `editor` done, and resolve to the new layer or null. If there are unsent edits, the server chooses
 * the tasks, because those edits may add one.
 */
export async function completeNote(editor) {
  const tasks = getActiveTasks(editor);
  if (tasks.length) return setDone(editor, true, editor.unsentEdits.length ? undefined : tasks);
  showToast("Choose the tasks that you work on in the Tasks menu first.");
  return null;
}

export function toggleDone(editor) {
  if (!isNoteDone(editor)) return void completeNote(editor);
  editor.update({ reopenedTasks: getActiveTasks(editor) });
  return void setDone(editor, false, editor.reopenedTasks);
}

export function completeAndOpenNext(editor) {
  completeNote(editor).then((saved) => saved && editor.enqueueCommand(() => editor.openAdjacentNote("next")));
}
