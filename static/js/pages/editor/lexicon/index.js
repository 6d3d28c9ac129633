// Editor plug-in that shows token analyses, sends words to the lexicon, and links spans to concepts.

import { html, page, useKeys } from "../../../lib/index.js";
import { ConceptLinks, linkSpan } from "./links.js";
import { ReadingTooltip } from "./readings.js";
import { sendWord } from "./send.js";

const canSend = page.role !== "viewer";
const canLink = (editor) => editor.editable && Boolean(editor.span);
const enqueueLinkSpan = (editor) => editor.enqueueCommand(() => void (canLink(editor) && linkSpan(editor)));

function LexiconShortcuts({ editor }) {
  useKeys("Lexicon", [
    { keys: "w", label: "Send the word to the lexicon", permitted: canSend, run: () => sendWord(editor) },
    { keys: "i", label: "Choose the span's code", permitted: editor.editable, run: () => enqueueLinkSpan(editor) },
  ]);
  return null;
}

function LexiconActions({ editor }) {
  return html`<div class="stack tight">
    <${ConceptLinks} editor=${editor} />
    <div class="row">
      ${canLink(editor) && html`<button class="small" onClick=${() => enqueueLinkSpan(editor)}>Choose a code <kbd>i</kbd></button>`}
      ${canSend && html`<button class="small" onClick=${() => sendWord(editor)}>Send to lexicon <kbd>w</kbd></button>`}
    </div>
  </div>`;
}

export default { Toolbar: LexiconShortcuts, Selection: LexiconActions, Hover: ReadingTooltip };
