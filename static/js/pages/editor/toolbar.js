// The toolbar above the text and the label bar below it.

import {
  buildNoteUrl,
  buildProjectUrl,
  formatCount,
  html,
  KeyHelpButton,
  LabelChip,
  runWithErrorToast,
  TASKS,
} from "../../lib/index.js";
import {
  formatTasks,
  getActiveTasks,
  getSchemaTasks,
  isNoteDone,
  redoEdit,
  setDone,
  setTaskActive,
  toggleDone,
  undoEdit,
} from "./commands/note.js";
import { applyLabel } from "./commands/spans.js";
import { CommandButton } from "./panels/components.js";
import { PluginSlot } from "./plugins.js";
import { writeStorage } from "./storage.js";

const toggleItem = (items, item) => (items.includes(item) ? items.filter((other) => other !== item) : [...items, item]);

export function Toolbar({ editor }) {
  const { note, editable } = editor;
  const renderNavigationButton = (direction, name, sign, hint = "") =>
    html`<${CommandButton} editor=${editor} run=${() => editor.openAdjacentNote(direction)} disabled=${editor[direction] === null} data-repeatable
      aria-label=${name} title=${hint ? `${name}: ${hint}` : name}>${sign}<//>`;
  function toggleArcs() {
    writeStorage("arcs", !editor.arcsShown);
    editor.update({ arcsShown: !editor.arcsShown });
  }
  return html`<header class="toolbar">
    <a href=${buildProjectUrl("notes/", editor.filters)} class="muted">Notes</a>
    <h1 class="truncate" title=${note.name}>${note.name}</h1>
    <span class="segmented">${renderNavigationButton("previous", "Previous note (p)", "‹")}${renderNavigationButton("next", "Next note (n)", "›", editor.nextReason)}</span>
    <${LayerMenu} editor=${editor} />
    ${editor.schema.relations.length > 0 && html`<button class="small" aria-pressed=${editor.arcsShown} onClick=${toggleArcs}>Relations</button>`}
    <span class="grow" />
    <${PluginSlot} name="Toolbar" editor=${editor} />
    ${
      editable &&
      html`
      <${SaveState} outbox=${editor.outbox} />
      <span class="segmented">
        <${CommandButton} editor=${editor} run=${undoEdit} disabled=${!editor.undoable.length} title="Undo (u)">Undo<//>
        <${CommandButton} editor=${editor} run=${redoEdit} disabled=${!editor.redoable.length} title="Redo (Shift+U)">Redo<//>
      </span>`
    }
    <${CompletionControls} editor=${editor} />
  </header>`;
}

function LayerMenu({ editor }) {
  const { note, layerName, comparedLayers, otherLayers } = editor;
  const title = html`<span>${editor.editable ? "Editing" : "Viewing"} <strong>${layerName}</strong>
    ${comparedLayers.length > 0 && html`${" against "}<strong>${comparedLayers.length > 2 ? formatCount(comparedLayers.length, "layer") : comparedLayers.join(", ")}</strong>`}</span>`;
  if (!otherLayers.length) return html`<span class="layers">${title}</span>`;
  return html`<details class="menu layers" name="menu">
    <summary class="button small">${title}</summary>
    <div>
      ${otherLayers.map(
        (name) => html`<label>
        <input type="checkbox" checked=${comparedLayers.includes(name)} onChange=${() => editor.compareLayers(toggleItem(comparedLayers, name))} />Compare with ${name}
      </label>`,
      )}
      ${otherLayers.filter((name) => note.layers[name].editable).map((name) => html`<a href=${buildNoteUrl(note.id, { edit: name })}>Edit ${name} instead</a>`)}
    </div>
  </details>`;
}

function SaveState({ outbox: { entries, pendingEntries, stallReason } }) {
  const hasUnsavedEdits = stallReason || entries.length > pendingEntries.length;
  let state = pendingEntries.length ? "Saving…" : "Saved";
  if (hasUnsavedEdits) state = `${formatCount(entries.length, "edit")} not saved`;
  return html`<span class="save-state small ${hasUnsavedEdits ? "warn" : "muted"}">${state}</span>`;
}

function CompletionControls({ editor }) {
  const { layer, outbox } = editor;
  const schemaTasks = getSchemaTasks(editor.schema);
  const doneTasks = schemaTasks.filter((task) => layer.done.includes(task));
  if (!editor.editable)
    return doneTasks.length > 0 && html`<span class="badge good">Done: ${formatTasks(doneTasks)}</span>`;
  const done = isNoteDone(editor);
  const taskNames = outbox.stallReason && editor.unsentEdits.length ? "my tasks" : formatTasks(getActiveTasks(editor));
  return html`<span class="row done-controls">
    ${schemaTasks.length > 1 && html`<${TaskMenu} editor=${editor} tasks=${schemaTasks} />`}
    <${CommandButton} editor=${editor} run=${toggleDone} keyName="m" class=${done ? "small done" : "small primary"}
      title=${done ? "Reopen these tasks" : "Only tasks that are done are trained on and scored"}>${done ? "✓ Done" : "Mark done"}${taskNames && `: ${taskNames}`}<//>
  </span>`;
}

function TaskMenu({ editor, tasks }) {
  const activeTasks = getActiveTasks(editor);
  function renderTask(task) {
    const [isActive, isTaskDone] = [activeTasks, editor.layer.done].map((list) => list.includes(task));
    const toggleActive = () =>
      editor.enqueueCommand(() => runWithErrorToast(() => setTaskActive(editor, task, !isActive)));
    return html`<div class="row between">
      <label><input type="checkbox" key=${isActive} defaultChecked=${isActive} onChange=${toggleActive} />${TASKS[task]}</label>
      <${CommandButton} editor=${editor} run=${() => void setDone(editor, !isTaskDone, [task])} class=${isTaskDone ? "small done" : "small"}
        aria-label="${isTaskDone ? "Reopen" : "Complete"} ${formatTasks([task])} in this note">${isTaskDone ? "✓ Done" : "Complete"}<//>
    </div>`;
  }
  return html`<details class="menu end task-menu" name="menu">
    <summary class="button small quiet">Tasks</summary>
    <div><p class="muted small">The tasks that you work on in this project</p>${tasks.map(renderTask)}</div>
  </details>`;
}

const PROMPTS = {
  relate: html`Click the span that this one relates to, or reach it with <kbd>[</kbd><kbd>]</kbd> and press <kbd>Enter</kbd>.`,
  extend: html`Select the further words, with the mouse or with the arrow keys and <kbd>Enter</kbd>.`,
};

export function LabelBar({ editor }) {
  return html`<footer class="label-bar">
    <div class="grow" role="status">
      ${
        editor.mode
          ? html`<p class="prompt">${PROMPTS[editor.mode.kind]} <kbd>Esc</kbd> cancels.</p>`
          : editor.editable &&
            editor.labelKeys.map(
              (label, index) =>
                label &&
                html`
          <${CommandButton} editor=${editor} run=${() => applyLabel(editor, label)} class="small quiet" title=${label}><kbd>${index + 1}</kbd><${LabelChip} label=${label} /><//>`,
            )
      }
    </div>
    <${KeyHelpButton} />
  </footer>`;
}
