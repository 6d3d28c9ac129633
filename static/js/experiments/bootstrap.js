// Compares two runs or layers with a paired bootstrap test.

import { formatCount, formatPercent, html, Loaded, page, Term, useLoad, useState } from "../lib/index.js";
import { formatRunName, formatTask } from "../training/names.js";

const formatPoints = (difference) => `${difference > 0 ? "+" : ""}${(100 * difference).toFixed(2)}`;

export function BootstrapComparison({ experiments }) {
  const [choice, setChoice] = useState({ first: "", second: "", task: null, on: "folds" });
  const task = choice.task ?? Object.keys(experiments[0]?.design.settings ?? page.tasks)[0];
  const candidates = [
    ...experiments
      .filter(({ design }) => task in design.settings)
      .flatMap(({ id, design, runs }) =>
        runs.map((run) => [`run:${run.id}`, `${id}. ${formatRunName(run.candidate.name, design.kind)}`]),
      ),
    ...page.layers.map((name) => [`layer:${name}`, `layer ${name}`]),
  ];
  const isSelected = (side) => candidates.some(([value]) => value === choice[side]);
  const result = useLoad(isSelected("first") && isSelected("second") ? "bootstrap/" : null, { ...choice, task });
  if (!experiments.length && page.layers.length < 2) return null;
  const renderSelect = (name, label, options, value = choice[name]) => html`<label class="field"><span>${label}</span>
    <select value=${value} onChange=${({ target }) => setChoice({ ...choice, [name]: target.value })}>
      ${options.map(([option, text]) => html`<option value=${option}>${text}</option>`)}
    </select></label>`;
  return html`<section class="card stack">
    <header><h2>Compare two runs or layers</h2></header>
    <div class="row">
      ${renderSelect(
        "task",
        "Scored task",
        Object.keys(page.tasks).map((name) => [name, formatTask(name)]),
        task,
      )}
      ${renderSelect("first", "First", [["", "Choose"], ...candidates])} ${renderSelect("second", "Second", [["", "Choose"], ...candidates])}
      ${renderSelect("on", "Score runs on", [
        ["folds", "the folds"],
        ["test", "the test set"],
      ])}
    </div>
    ${
      (result.data || result.error) &&
      html`<${Loaded} from=${result}>${({ notes, first, second, difference, low, high, p }) => html`<p role="status">
      F1 goes from ${formatPercent(first, 2)} to ${formatPercent(second, 2)} on ${formatCount(notes, "shared note")}: <strong>${formatPoints(difference)}</strong> points,
      <${Term} name="interval" /> (paired bootstrap) ${formatPoints(low)} to ${formatPoints(high)}, p = ${p.toPrecision(2)}.
      ${" "}<span class="badge ${low > 0 || high < 0 ? "good" : ""}">${low > 0 || high < 0 ? "more than chance" : "could be chance"}</span>
    </p>`}<//>`
    }
  </section>`;
}
