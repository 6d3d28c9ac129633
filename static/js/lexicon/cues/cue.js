// Components and helpers that display, search and edit a cue.

import { ASSERTIONS, FormDialog, html, useState } from "../../lib/index.js";

export const ASSERTION_NAMES = Object.fromEntries(ASSERTIONS.map(({ value, name }) => [value, name]));
const DIRECTION_NAMES = {
  forward: "words after it",
  backward: "words before it",
  either: "words after it, or else before",
  both: "words on both sides",
  within: "its own span",
  answer: "the question before it",
  section: "its section",
  stop: "nothing: it ends other cues",
  ignore: "nothing: it is not a cue",
};
export const describeReach = (reach) => DIRECTION_NAMES[reach] ?? reach;
const TONES = {
  absent: "bad",
  possible: "warn",
  hypothetical: "accent",
  conditional: "accent",
  associated_with_someone_else: "good",
};

/** Return `cue` with the default values that the API omits. */
export const applyCueDefaults = (cue) => ({ label: "present", reach: "forward", limit: 0, ...cue });

/** Return whether `words` occur in the phrase of `cue` in this order, with any text between them. */
export function matchesCue(cue, words) {
  let remainder = cue.phrase.toLowerCase();
  return words
    .toLowerCase()
    .split(/\s+/)
    .every((word) => {
      const index = remainder.indexOf(word);
      remainder = remainder.slice(index + word.length);
      return index >= 0;
    });
}

export function ClassBadge({ label }) {
  return html`<span class="badge ${TONES[label] ?? ""}">${ASSERTION_NAMES[label]}</span>`;
}

export function CuePhrase({ text }) {
  return text.split(/\{([^{}]*)\}/).map((part, index) => {
    const choices = part.split("|");
    return index % 2
      ? html`<span class=${choices.includes("") ? "choices optional" : "choices"}>${choices.filter(Boolean).join(" · ")}</span>`
      : part;
  });
}

export function CueDialog({ originalCue, phrase, reaches, onSave, onClose }) {
  const cue = originalCue ?? applyCueDefaults({ phrase, label: "absent" });
  const [reach, setReach] = useState(cue.reach);
  const saveCue = (fields) => onSave({ ...fields, limit: Number(fields.limit) });
  return html`<${FormDialog} title=${originalCue ? "Edit the cue" : "New cue"} onSubmit=${saveCue} onClose=${onClose}>
    <label class="field"><span>Phrase</span>
      ${
        cue.phrase.length > 55
          ? html`<textarea name="phrase" rows="6" required defaultValue=${cue.phrase} />`
          : html`<input name="phrase" required autocomplete="off" defaultValue=${cue.phrase} />`
      }
      <small>Letter case does not matter. Put choices in braces, with an empty one if optional: <code>${"{is|was|} ruled out"}</code></small>
    </label>
    <label class="field"><span>Assertion</span>
      <select name="label">${Object.entries(ASSERTION_NAMES).map(([value, text]) => html`<option value=${value} defaultSelected=${value === cue.label}>${text}</option>`)}</select>
    </label>
    <label class="field"><span>Applies to</span>
      <select name="reach" value=${reach} onChange=${(event) => setReach(event.target.value)}>
        ${Object.keys(reaches).map((name) => html`<option value=${name}>${describeReach(name)}</option>`)}
      </select>
      <small>${reaches[reach]}</small>
    </label>
    <label class="field"><span>At most this many words</span>
      <input name="limit" type="number" min="0" max="300" placeholder="To the end of the clause" defaultValue=${cue.limit || ""} />
    </label>
  <//>`;
}
