// Shows the messages that a prompt would send for one note.

import { Dialog, formatCount, html, useDebounced, usePreview, useState } from "../lib/index.js";

function getMessageTitle({ role }, index, { examples, messages, note }) {
  if (role === "system") return "Instructions";
  if (index === messages.length - 1) return `The note to annotate${note && `: ${note}`}`;
  return role === "user" ? `Example: ${examples[(index - 1) / 2]}` : "Its gold answer";
}

export function PreviewDialog({ prompt, onClose }) {
  const [noteName, setNoteName] = useState("");
  const { data, error } = usePreview("llm/preview/", { prompt, note: useDebounced(noteName.trim(), 500) });
  return html`<${Dialog} title="The whole prompt" wide onClose=${onClose}>
    <div class="stack">
      <label class="field"><span>Note name</span>
        <input type="search" value=${noteName} placeholder=${data?.note} onInput=${({ target }) => setNoteName(target.value)} />
        <small>Nothing is sent. ${data?.parts > 1 && `This note has ${formatCount(data.parts, "part")}, and this is the first.`}</small>
      </label>
      ${error && html`<p class="notice bad" role="alert">${error.message}</p>`}
      ${!data && !error && html`<p class="loading" role="status">Loading…</p>`}
      ${data?.messages.map((message, index) => html`<div><h3>${getMessageTitle(message, index, data)}</h3><pre class="llm-message">${message.content}</pre></div>`)}
      <div class="row"><button onClick=${onClose}>Close</button></div>
    </div>
  <//>`;
}
