// Previews the assertions that the cues assign in a sentence.

import { html, indexCodePoints, Snippet, useDebounced, usePreview, useState } from "../../lib/index.js";
import { applyCueDefaults, ClassBadge } from "./cue.js";

const SAMPLE = "Denies [rash] or [wheeze] but has a [cough]. [Pneumonia] cannot be excluded.";

export function CuePreview({ cues, onEdit }) {
  const [sentence, setSentence] = useState(SAMPLE);
  const { data, error } = usePreview("cues/try/", { text: useDebounced(sentence) }, cues);
  return html`<section class="card trial">
    <label class="field"><span>Try a sentence</span>
      <textarea rows="3" maxlength="5000" value=${sentence} onInput=${(event) => setSentence(event.target.value)} />
      <small>Put each problem in [brackets], or use none to see which words each cue applies to. The text is not stored.</small>
    </label>
    <div class="stack tight" role="status" aria-label="What the rules say">
      ${error && html`<p class="notice bad">${error.message}</p>`}
      ${data && !error && html`<${CueResults} ...${data} onEdit=${onEdit} />`}
    </div>
  </section>`;
}

function CueResults({ text, spans, onEdit }) {
  if (!spans.length) return html`<p class="muted">No cue applies here.</p>`;
  const cues = new Map(
    spans.flatMap(({ places }) => places.map(([start, end]) => [start, { start, end, kind: "cue" }])),
  );
  const points = indexCodePoints(text);
  return html`<p><${Snippet} text=${text} marks=${[...spans.map(({ start, end }) => ({ start, end })), ...cues.values()]} /></p>
    <table><tbody>${spans.map(
      ({ start, end, label, reason, cue }) => html`<tr>
      <th scope="row">${points.slice(start, end)}</th><td><${ClassBadge} label=${label} /></td><td class="muted">${reason}</td>
      <td class="num">${cue && onEdit && html`<button class="quiet small" onClick=${() => onEdit(applyCueDefaults(cue))}>Edit cue</button>`}</td>
    </tr>`,
    )}</tbody></table>`;
}
