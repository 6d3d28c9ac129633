// Edits one span label's recognizers, or one relation type's nearest-span rule, beside a preview.

import {
  api,
  buildProjectUrl,
  canManage,
  html,
  Key,
  runWithErrorToast,
  showToast,
  useKeys,
  useUnsavedGuard,
  useState,
} from "../lib/index.js";
import { useRulePreview } from "../lib/rule-preview.js";
import { RulePreview } from "./preview.js";

const CHOICE_FIELDS = { builtins: "Built-in recognizers", gazetteers: "Word lists", terminologies: "Terminologies" };
const TEXT_FIELDS = {
  terms: ["Terms", "One per line: a phrase, or a prefix such as smok*. A term in capitals matches only capitals."],
  patterns: ["Patterns", "One per line, such as <number> pack -? (year | years)."],
  exceptions: ["Exceptions", "Phrases within which a match is discarded."],
};
const PATTERN_SYNTAX = {
  "smok*": "A word that starts so",
  "(a | b c)": "Alternatives",
  "a?  a+  a{0,3}": "Optional, 1 to 10 times, 0 to 3 times",
  "pain [<number>] / 10": "Only the part in brackets is the span",
  '"("': "Literal punctuation",
  "<drug>": "A match of any built-in recognizer",
};

export const hasSources = (recognizers) => Object.keys(recognizers).some((field) => field !== "exceptions");

const mapFields = (fields, getValue) =>
  Object.fromEntries(Object.keys(fields).map((field) => [field, getValue(field)]));
const formatRecognizers = (recognizers) => ({
  ...mapFields(CHOICE_FIELDS, (field) => recognizers[field] ?? []),
  ...mapFields(TEXT_FIELDS, (field) => (recognizers[field] ?? []).join("\n")),
});
const parseRecognizers = (values) => ({
  ...mapFields(CHOICE_FIELDS, (field) => values[field].toSorted()),
  ...mapFields(TEXT_FIELDS, (field) =>
    values[field]
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean),
  ),
});

/** Render the fields `children`, the buttons that save or discard `draft`, and its preview. */
function RuleForm({ entry, draft, previous, unsaved, onDiscard, onSaved, onUnsaved, children }) {
  const preview = useRulePreview("recognizers/preview/", { name: entry.name, ...draft });
  useUnsavedGuard(unsaved && canManage, onUnsaved);
  async function saveRule() {
    const overview = await runWithErrorToast(() => api.put("recognizers/", { name: entry.name, ...draft, previous }));
    if (!overview) return;
    showToast(
      entry.predicted_by === "model" ? "Saved. The next training uses this." : "Saved. The next prediction uses this.",
    );
    onSaved(overview);
  }
  useKeys("Recognizers", [
    { keys: "Mod+Enter", label: "Save", run: saveRule, permitted: canManage, when: unsaved, allowInInput: true },
  ]);
  return html`<section class="card rule-form">
    <header><h2>${entry.name}</h2>${unsaved && html`<span class="badge warn">unsaved</span>`}</header>
    ${entry.predicted_by === "model" && html`<p class="muted small">The trained model predicts this label. Changes here apply from the next training.</p>`}
    ${children}
    ${preview.error && html`<p class="notice bad" role="alert">${preview.error.message}</p>`}
    <div class="row">
      ${
        canManage
          ? html`<button class="primary" disabled=${!unsaved} onClick=${saveRule}>Save <${Key} name="Mod+Enter" /></button>`
          : html`<span class="muted small">You can try changes here. Only a manager can save them.</span>`
      }
      ${unsaved && html`<button class="quiet" onClick=${onDiscard}>Discard</button>`}
    </div>
  </section>
  <${RulePreview} preview=${preview} entry=${entry} />`;
}

export function RecognizerForm({ entry, overview, ...handlers }) {
  const savedValues = formatRecognizers(entry.recognizers);
  const [values, setValues] = useState(savedValues);
  const recognizers = parseRecognizers(values);
  const unsaved = JSON.stringify(recognizers) !== JSON.stringify(parseRecognizers(savedValues));
  const toggleChoice = (field, name, checked) =>
    setValues({ ...values, [field]: checked ? [...values[field], name] : values[field].filter((old) => old !== name) });

  function renderChoices(field) {
    const available = field === "builtins" ? Object.keys(overview.builtins) : overview[field];
    const names = [...new Set([...available, ...savedValues[field]])];
    return (
      names.length > 0 &&
      html`<fieldset><legend>${CHOICE_FIELDS[field]}</legend>${names.map(
        (name) => html`<label title=${field === "builtins" ? overview.builtins[name] : null}>
        <input type="checkbox" checked=${values[field].includes(name)} onChange=${({ target }) => toggleChoice(field, name, target.checked)} />
        <span>${name}</span>${!available.includes(name) && html`<span class="badge warn">not in the lexicon</span>`}
      </label>`,
      )}</fieldset>`
    );
  }
  const renderTextField = (field, rows) => html`<div class="field">
    <label for="field-${field}">${TEXT_FIELDS[field][0]}</label>
    <textarea id="field-${field}" aria-describedby="hint-${field}" rows=${rows} spellcheck=${false} value=${values[field]}
      onInput=${({ target }) => setValues({ ...values, [field]: target.value })} />
    <small id="hint-${field}">${TEXT_FIELDS[field][1]}</small>
  </div>`;
  const classRows = Object.entries(overview.token_classes).map(([name, meaning]) => [`<${name}>`, meaning]);
  return html`<${RuleForm} entry=${entry} draft=${{ recognizers }} previous=${entry.recognizers} unsaved=${unsaved}
    onDiscard=${() => setValues(savedValues)} ...${handlers}>
    ${Object.keys(CHOICE_FIELDS).map(renderChoices)}
    ${renderTextField("terms", 4)}
    ${renderTextField("patterns", 2)}
    <details><summary class="small">Pattern syntax</summary><dl class="small">${[
      ...Object.entries(PATTERN_SYNTAX),
      ...classRows,
    ].map(([syntax, meaning]) => html`<dt><code>${syntax}</code></dt><dd>${meaning}</dd>`)}</dl></details>
    ${renderTextField("exceptions", 2)}
  <//>`;
}

export function RelationForm({ entry, onSaved, onUnsaved }) {
  const [nearest, setNearest] = useState(entry.nearest);
  const [heads, tails] = [0, 1].map((side) => [...new Set(entry.pairs.map((pair) => pair[side]))].join(" or "));
  const choices = {
    off: "No rule",
    head: `Link each ${tails} to the nearest ${heads}`,
    tail: `Link each ${heads} to the nearest ${tails}`,
  };
  const fields = entry.pairs.length
    ? html`<fieldset class="rule-choices"><legend>Nearest-span rule</legend>${Object.entries(choices).map(
        ([value, title]) => html`<label>
        <input type="radio" name="nearest" checked=${nearest === value} onChange=${() => setNearest(value)} /><span>${title}</span>
      </label>`,
      )}</fieldset>
      <p class="muted small">The rule stays within a sentence, and prefers the span that comes before.</p>`
    : html`<p>This type joins any two spans. To give it a rule, first name the labels that it joins on the${" "}
      <a href=${buildProjectUrl("schema/")}>Schema</a> page.</p>`;
  return html`<${RuleForm} entry=${entry} draft=${{ nearest }} previous=${entry.nearest} unsaved=${nearest !== entry.nearest}
    onDiscard=${() => setNearest(entry.nearest)} onSaved=${onSaved} onUnsaved=${onUnsaved}>${fields}<//>`;
}
