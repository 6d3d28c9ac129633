// The note editor page: the text, the toolbar above it, and the selection and panels beside it.

import { html, mountPage, useLayoutEffect, useReducer } from "../../lib/index.js";
import { useEditorKeys } from "./keys.js";
import differences from "./panels/differences.js";
import guide from "./panels/guide.js";
import history from "./panels/history.js";
import { SelectionPanel } from "./panels/selection.js";
import spans from "./panels/spans.js";
import { plugins } from "./plugins.js";
import { Session } from "./session.js";
import { NoteView } from "./text/view.js";
import { LabelBar, Toolbar } from "./toolbar.js";
import { UnsavedEdits } from "./unsaved.js";

const PANELS = [differences, ...plugins.flatMap(({ panels = [] }) => panels), spans, history, guide];
const session = new Session();

/**
 * Ignore a button's click `event` if it continues a double click, since the first click may have changed the target.
 */
function ignoreRepeatedClick(event) {
  if (event.detail > 1 && event.target.closest("button:not([data-repeatable])")) {
    event.preventDefault();
    event.stopPropagation();
  }
}

function EditorPage() {
  const [, rerender] = useReducer((count) => count + 1, 0);
  session.onChange = rerender;
  return html`<${NoteEditor} key=${session.editorCount} editor=${session.editor} />`;
}

function NoteEditor({ editor }) {
  const panels = PANELS.filter(({ when }) => !when || when(editor));
  const activePanel = panels.find(({ id }) => id === editor.requestedPanel) ?? panels[0];
  editor.panel = activePanel.id;
  useEditorKeys(editor, panels);
  useLayoutEffect(() => {
    if (editor.outbox.pendingEntries.length) editor.outbox.flush();
    let frame = requestAnimationFrame(() => (frame = requestAnimationFrame(() => editor.handleFirstPaint())));
    return () => cancelAnimationFrame(frame);
  }, []);
  return html`<div class="editor" aria-busy=${editor.busy || !editor.isPainted} onClickCapture=${ignoreRepeatedClick}>
    <${Toolbar} editor=${editor} />
    <div class="desk">
      <${UnsavedEdits} editor=${editor} />
      <${NoteView} editor=${editor} />
      <${LabelBar} editor=${editor} />
    </div>
    <div class="side">
      <${SelectionPanel} editor=${editor} />
      <div class="tabs">
        ${panels.map(
          ({
            id,
            title,
            badge,
          }) => html`<button aria-pressed=${id === activePanel.id} onClick=${() => editor.openPanel(id)}>
          ${title}${badge?.(editor) ? html`<span class="badge warn">${badge(editor)}</span>` : null}
        </button>`,
        )}
      </div>
      <section class="panel" key=${activePanel.id} aria-label=${activePanel.title} tabindex="0"><${activePanel.View} editor=${editor} /></section>
    </div>
  </div>`;
}

mountPage(EditorPage);
// The Back button restores a cached page, whose note may be stale.
addEventListener("pageshow", ({ persisted }) => {
  const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  if (persisted || navigation?.type === "back_forward") session.editor.reload();
});
