// The dialog that configures an experiment. Its fields are generated from the engine's settings.

import { api, formatDateTime, FormDialog, html, listSchemaTasks, page, Term, useState } from "../lib/index.js";
import { EncoderFields, readEncoderFields } from "../training/encoder-fields.js";
import { ENCODER_METHOD, formatFeatureSet, formatMethod, formatTask } from "../training/names.js";
import { confirmExperimentFineTuning } from "./fine-tuning.js";

const TASKS = listSchemaTasks(page.schema).filter((task) => task in page.tasks);
// Links are available in nearly every schema, but few projects have gold for them.
const SPAN_TASKS = TASKS.filter((task) => task !== "labels" && task !== "links");
const STANDARD_ONLY_KINDS = ["selection", "ablation", "window"]; // they vary settings that an encoder does not have
const DEFINITIONS = {
  folds: "The number of parts into which the notes are divided. Each is scored by a model trained on the others.",
  seed: "The number from which random choices start. The same seed gives the same result.",
  repeats: "How many times the experiment runs, each time with another seed.",
};

const isGroup = (value) => typeof value === "object";
const getAdvancedSettings = (defaults) =>
  Object.entries(defaults).filter(([name]) => !["method", "features", "seed"].includes(name));

function SettingField({ path, value }) {
  if (isGroup(value))
    return Object.entries(value).map(
      ([name, nestedValue]) => html`<${SettingField} path="${path}.${name}" value=${nestedValue} />`,
    );
  const label = path.replaceAll(/[._]/g, " ");
  if (typeof value === "boolean")
    return html`<label class="row"><input type="checkbox" name=${path} defaultChecked=${value} /> ${label}</label>`;
  return html`<label class="field"><span>${label}</span>
    <input name=${path} type=${typeof value === "number" ? "number" : "text"} step="any" required defaultValue=${value} />
  </label>`;
}

/** Read the setting at `path` from the form `fields`, with the type and structure of its default `value`. */
function readSetting(fields, path, value) {
  if (isGroup(value))
    return Object.fromEntries(
      Object.entries(value).map(([name, nestedValue]) => [name, readSetting(fields, `${path}.${name}`, nestedValue)]),
    );
  return { boolean: path in fields, number: Number(fields[path]), string: fields[path] }[typeof value];
}

function TaskSettings({ task, kind }) {
  const { methods, defaults } = page.tasks[task];
  const [requestedMethod, setMethod] = useState(defaults.method);
  const offersEncoder =
    page.encoders.names.length > 0 && page.encoders.tasks.includes(task) && !STANDARD_ONLY_KINDS.includes(kind);
  const usesEncoder = offersEncoder && requestedMethod === ENCODER_METHOD;
  const method = usesEncoder || requestedMethod in methods ? requestedMethod : defaults.method;
  const methodField =
    kind === "methods"
      ? html`<input type="hidden" name="method" value=${method} />
        ${
          offersEncoder &&
          html`<label class="row"><input type="checkbox" checked=${usesEncoder}
          onChange=${() => setMethod(usesEncoder ? defaults.method : ENCODER_METHOD)} /> Also compare a fine-tuned encoder (slow)</label>`
        }`
      : html`<label class="field"><span>Method</span><select name="method" value=${method} onChange=${({ target }) => setMethod(target.value)}>
        ${[...Object.keys(methods), ...(offersEncoder ? [ENCODER_METHOD] : [])].map((name) => html`<option value=${name}>${formatMethod(name)}</option>`)}
      </select></label>
      ${!usesEncoder && html`<p class="muted small">${methods[method]}.</p>`}`;
  return html`${methodField}
    ${usesEncoder ? html`<${EncoderFields} offersWeight=${kind !== "methods"} />` : html`<${StandardFields} task=${task} />`}`;
}

function StandardFields({ task }) {
  const { features, defaults } = page.tasks[task];
  return html`
    <div class="stack tight" role="group" aria-label="Clues">
      <strong><${Term} definition="The kinds of information that the model may use. The API calls them feature sets.">Clues<//></strong>
      ${Object.entries(features).map(
        ([name, description]) => html`<label class="row">
        <input type="checkbox" name="features" value=${name} defaultChecked=${defaults.features.includes(name)} /> ${formatFeatureSet(name)} <span class="muted small">${description}</span>
      </label>`,
      )}
    </div>
    <details><summary>More settings</summary>
      <div class="row bottom">${getAdvancedSettings(defaults).map(([name, value]) => html`<${SettingField} path=${name} value=${value} />`)}</div>
    </details>`;
}

function SelectField({ name, label, none, options, defaultChoice }) {
  return html`<label class="field grow"><span>${label}</span><select name=${name}>
    <option value="">${none}</option>${options.map(([value, text]) => html`<option value=${value} selected=${value === defaultChoice}>${text}</option>`)}
  </select></label>`;
}

export function ExperimentDialog({ onStarted, onClose }) {
  const [task, setTask] = useState(TASKS[0] ?? "concepts");
  const [requestedKind, setKind] = useState("cross-validation");
  const isKindAvailable = (name) =>
    task === "all" ? !page.one_task_only.includes(name) : name !== "window" || "window" in page.tasks[task].defaults;
  const kind = isKindAvailable(requestedKind) ? requestedKind : "cross-validation";
  const versions = page.versions.map((name) => [name, name]);

  async function startExperiment(fields, formData) {
    const readStandardSettings = () => ({
      features: formData.getAll("features"),
      ...Object.fromEntries(
        getAdvancedSettings(page.tasks[task].defaults).map(([name, value]) => [name, readSetting(fields, name, value)]),
      ),
    });
    const readTaskSettings = () => ({
      method: fields.method,
      ...(fields.method === ENCODER_METHOD ? readEncoderFields(fields) : readStandardSettings()),
    });
    const settings =
      task === "all" ? Object.fromEntries(SPAN_TASKS.map((name) => [name, {}])) : { [task]: readTaskSettings() };
    const { earlier_gold, earlier_lexicon, gold, test_set } = fields;
    const numbers = Object.fromEntries(
      ["folds", "seed", "repeats"].filter((name) => name in fields).map((name) => [name, Number(fields[name])]),
    );
    const design = { settings, kind, baseline: "baseline" in fields, earlier_gold, earlier_lexicon, ...numbers };
    if (!(await confirmExperimentFineTuning(design, gold))) throw new Error("The experiment was not started.");
    onStarted(await api.post("experiments/", { design, gold, test_set }));
  }
  const renderNumberField = (name, label, value, min) =>
    html`<label class="field"><span><${Term} definition=${DEFINITIONS[name]}>${label}<//></span><input name=${name} type="number" min=${min} required defaultValue=${value} /></label>`;

  return html`<${FormDialog} title="New experiment" action="Start" wide onSubmit=${startExperiment} onClose=${onClose}>
    <div class="row">
      <label class="field"><span>Task</span><select value=${task} onChange=${({ target }) => setTask(target.value)}>
        ${(TASKS.length ? TASKS : [task]).map((name) => html`<option value=${name}>${formatTask(name)}</option>`)}
        ${SPAN_TASKS.length > 1 && html`<option value="all">${SPAN_TASKS.map(formatTask).join(", ")}</option>`}
      </select></label>
      <label class="field grow"><span>Question</span><select value=${kind} onChange=${({ target }) => setKind(target.value)}>
        ${Object.entries(page.kinds)
          .filter(([name]) => isKindAvailable(name))
          .map(([name, description]) => html`<option value=${name}>${description}</option>`)}
      </select></label>
    </div>
    ${task !== "all" && html`<${TaskSettings} key=${task} task=${task} kind=${kind} />`}
    ${
      kind === "curation" &&
      html`<div class="row">
      <${SelectField} name="earlier_gold" label="Earlier gold" none="The same gold" options=${versions} />
      <${SelectField} name="earlier_lexicon" label="Earlier lexicon" none="The same lexicon"
        options=${Object.entries(page.lexicons).map(([name, when]) => [name, `as on ${formatDateTime(when)}`])} />
    </div>`
    }
    <div class="row">
      ${renderNumberField("folds", "Folds", 10, 2)} ${renderNumberField("seed", "Seed", 0, 0)} ${kind === "seeds" && renderNumberField("repeats", "Repeats", 5, 2)}
      <${SelectField} name="gold" label="Gold" none="As it is now" options=${versions} />
      <${SelectField} name="test_set" label="Also test on" none="No test set" options=${page.sets.map(({ name }) => [name, name])}
        defaultChoice=${page.sets.find(({ locked }) => locked)?.name} />
    </div>
    ${kind !== "seeds" && html`<label class="row"><input type="checkbox" name="baseline" defaultChecked /> Also score a simple baseline, for comparison</label>`}
  <//>`;
}
