// Compares the label methods, selects one, and tests the CNN against the others.

import {
  api,
  canReview,
  formatCount,
  formatPercent,
  formatRelativeTime,
  html,
  Loaded,
  runWithErrorToast,
  Term,
  useEffect,
  useJob,
  useLoad,
} from "../lib/index.js";
import { formatMethod } from "../training/names.js";
import { CnnSettings } from "./cnn-settings.js";

const SCORE_TITLES = {
  f1: html`<${Term} name="f1" />`,
  precision: html`<${Term} name="precision" />`,
  recall: html`<${Term} name="recall" />`,
  macro_f1: html`<${Term} definition="The mean of each value's F1, so that rare values count as much as common ones.">Macro F1<//>`,
  micro_f1: html`<${Term} definition="The percentage of all values that are correct.">Micro F1<//>`,
};

export function Methods({ setup }) {
  async function updateSetup(changes) {
    const saved = await runWithErrorToast(() => api.patch("labels/setup/", changes));
    if (saved) setup.setData(saved);
  }
  return html`<${Loaded} from=${setup}>${(data) => html`
    <${MethodTable} setup=${data} change=${updateSetup} reload=${setup.reload} />
    <div class="grid">
      <${CnnRepeats} repeats=${data.repeats} reload=${setup.reload} />
      <${CnnSettings} setup=${data} change=${updateSetup} reload=${setup.reload} />
    </div>`}
  <//>`;
}

function MethodTable({ setup, change, reload }) {
  const { methods, method, forced, comparison } = setup;
  const job = useJob(reload, { name: "labels.compare" });
  const models = useLoad("models/");
  useEffect(models.reload, [setup]); // a training reloads the set-up
  // Until a model is trained, the rules predict the document labels.
  const activeMethod = models.data && (models.data.find(({ task }) => task === "labels")?.method ?? "rules");
  const selectionReason = forced ? "chosen by hand" : "the best in the last comparison";
  return html`<section class="card flush">
    <header>
      <h2>${method === "auto" ? "The next training picks the best method, and keeps it" : `Next training: ${formatMethod(method)}, ${selectionReason}`}</h2>
      ${canReview && method !== "auto" && html`<button class="small" onClick=${() => change({ method: "auto" })}>Choose again at the next training</button>`}
      ${canReview && html`<button class="small primary" disabled=${job.busy} onClick=${() => job.start("labels/compare/")}>Compare all</button>`}
    </header>
    ${job.unfinished && html`<div class="padded">${job.view}</div>`}
    <table>
      <thead><tr><th>Method</th>${Object.values(SCORE_TITLES).map((title) => html`<th class="num">${title}</th>`)}<th><span class="visually-hidden">Next training</span></th></tr></thead>
      <tbody>${Object.entries(methods)
        .filter(([name]) => name !== "auto")
        .map(
          ([name, description]) => html`<tr class=${name === activeMethod ? "current" : ""}>
        <th scope="row">${formatMethod(name)} ${name === activeMethod && html`<span class="badge accent">in use</span>`} ${name === comparison?.best && html`<span class="badge good">best</span>`}<div class="muted small about">${description}</div></th>
        ${Object.keys(SCORE_TITLES).map((key) => html`<td class="num">${formatPercent(comparison?.scores[name]?.[key])}</td>`)}
        <td class="num">${
          name === method
            ? html`<span class="badge">next training</span>`
            : canReview &&
              html`
          <button class="small" aria-label="Choose ${formatMethod(name)}" onClick=${() => change({ method: name })}>Choose</button>`
        }</td>
      </tr>`,
        )}</tbody>
    </table>
    ${
      comparison &&
      html`<footer class="stack tight">
      <span class="muted"><${Term} name="crossValidation" /> in three folds of ${formatCount(comparison.notes, "note")}${comparison.when && `, ${formatRelativeTime(comparison.when)}`}. ${comparison.remark}</span>
      <${ByLabel} scores=${comparison.scores} />
    </footer>`
    }
  </section>`;
}

function ByLabel({ scores }) {
  const methods = Object.keys(scores);
  return html`<details><summary>F1 by label</summary><table>
    <thead><tr><th>Label</th>${methods.map((name) => html`<th class="num">${formatMethod(name)}</th>`)}</tr></thead>
    <tbody>${Object.keys(scores.rules.by_label).map(
      (label) => html`<tr>
      <th scope="row">${label}</th>${methods.map((name) => html`<td class="num">${formatPercent(scores[name].by_label[label])}</td>`)}
    </tr>`,
    )}</tbody>
  </table></details>`;
}

function CnnRepeats({ repeats, reload }) {
  const job = useJob(reload, { name: "labels.repeat" });
  const measures = Object.entries(repeats?.tests ?? {});
  return html`<section class="card flush">
    <header>
      <h2>The neural network against the others</h2>
      ${canReview && html`<button class="small" disabled=${job.busy} onClick=${() => job.start("labels/repeat-cnn/")}>Run it ten times</button>`}
    </header>
    ${job.unfinished && html`<div class="padded">${job.view}</div>`}
    ${
      !repeats
        ? html`<p class="muted padded">A neural network's score varies from one training to the next. This trains it ten times on two thirds of the gold,
      scores it on the rest, and compares its mean with each other method by Student's t-test.</p>`
        : html`<table>
      <thead><tr><th>Method</th>${measures.map(([key]) => html`<th class="num">${SCORE_TITLES[key]}</th>`)}</tr></thead>
      <tbody>
        <tr><th scope="row">${formatMethod("cnn")}</th>${measures.map(
          ([, { rules }]) => html`<td class="num">
          <strong>${formatPercent(rules.mean, 2)}</strong><div class="muted small">SD ${(100 * rules.deviation).toFixed(2)}</div>
        </td>`,
        )}</tr>
        ${Object.keys(measures[0][1]).map(
          (name) => html`<tr>
          <th scope="row">${formatMethod(name)}</th>${measures.map(([, tests]) => html`<${TTestCell} ...${tests[name]} />`)}
        </tr>`,
        )}
      </tbody>
    </table>
    <footer class="muted">${formatCount(repeats.runs.f1.length, "run")}, trained on ${formatCount(repeats.trained_on, "note")} and scored on ${repeats.tested_on},
      ${" "}${formatRelativeTime(repeats.when)}. The test is two-sided, and covers the randomness of training, not the choice of notes.</footer>`
    }
  </section>`;
}

function TTestCell({ baseline, t, p }) {
  let verdict = "";
  if (p !== null && p < 0.05) verdict = t > 0 ? "network ahead, " : "network behind, ";
  const statistics =
    p === null ? "the runs all scored the same" : `t ${t.toFixed(2)}, p ${p < 0.001 ? "< 0.001" : p.toFixed(3)}`;
  return html`<td class="num">${formatPercent(baseline, 2)}<div class="muted small">${verdict}${statistics}</div></td>`;
}
