// Tries one or two prompts on gold notes, and shows their scores and errors side by side.

import {
  buildNoteUrl,
  canReview,
  formatCount,
  formatDateTime,
  formatInterval,
  formatNumber,
  formatPercent,
  html,
  Loaded,
  requestConfirmation,
  TASKS,
  Term,
  useEffect,
  useLoad,
  useState,
} from "../lib/index.js";
import { formatPromptName, PromptOptions } from "./prompt-names.js";

const COUNT_ROWS = {
  "Notes without an answer": ({ notes }) => notes.filter(({ failure }) => failure).length,
  "Invented quotes": ({ omissions }) => omissions.quotes ?? 0,
  "Invented labels": ({ omissions }) => omissions.labels ?? 0,
  "Invalid relations": ({ omissions }) => omissions.relations ?? 0,
  "Notes used as examples": ({ examples }) => examples,
};

function ScoreCells({ score }) {
  return html`<td class="num">${formatPercent(score?.precision)}</td><td class="num">${formatPercent(score?.recall)}</td>
    <td class="num"><strong>${formatPercent(score?.f1)}</strong>${score?.f1_interval && html` <span class="muted">${formatInterval(score.f1_interval)}</span>`}</td>`;
}

function ScoreTable({ trials }) {
  const tasks = Object.keys(TASKS).filter((task) => trials.some(({ scores }) => scores[task]));
  return html`<table>
    <thead>
      <tr><th rowspan="2">Task</th>${trials.map((trial) => html`<th class="num" colspan="3">${formatPromptName(trial.prompt)} <span class="muted">(${trial.model}, ${formatDateTime(trial.created)})</span></th>`)}</tr>
      <tr>${trials.map(() => html`<th class="num"><${Term} name="precision" /></th><th class="num"><${Term} name="recall" /></th><th class="num"><${Term} name="f1" /></th>`)}</tr>
    </thead>
    <tbody>
      ${tasks.map((task) => html`<tr><th scope="row">${TASKS[task]}</th>${trials.map(({ scores }) => html`<${ScoreCells} score=${scores[task]} />`)}</tr>`)}
      ${Object.entries(COUNT_ROWS).map(([title, getCount]) => html`<tr><th scope="row" class="muted">${title}</th>${trials.map((trial) => html`<td class="num" colspan="3">${formatNumber(getCount(trial))}</td>`)}</tr>`)}
    </tbody>
  </table>`;
}

function NoteDifferences({ note: { id, name, failure, differences } }) {
  if (failure)
    return html`<tr><td><a href=${buildNoteUrl(id)}>${name}</a></td><td colspan="3">No answer: ${failure}.</td></tr>`;
  return differences.map(
    ({ subject, start, end, gold, predicted }) => html`<tr>
    <td><a href=${buildNoteUrl(id, end ? { start, end } : {})}>${name}</a></td><td>${subject}</td><td>${gold ?? "–"}</td><td>${predicted ?? "–"}</td>
  </tr>`,
  );
}

function TrialErrors({ trial }) {
  const notes = trial.notes.filter(({ failure, differences }) => failure || differences.length);
  return (
    notes.length > 0 &&
    html`<details>
    <summary>${formatPromptName(trial.prompt)}: errors in ${formatCount(notes.length, "note")}</summary>
    <table>
      <thead><tr><th>Note</th><th>Text or label</th><th>Gold</th><th>Language model</th></tr></thead>
      <tbody>${notes.map((note) => html`<${NoteDifferences} note=${note} />`)}</tbody>
    </table>
  </details>`
  );
}

function Comparison({ comparison: { trials, scored_notes: scoredCount, assisted_notes: assistedCount }, numbers }) {
  const untriedNumbers = numbers.filter((number) => !trials.some(({ prompt }) => prompt === number));
  return html`${untriedNumbers.map((number) => html`<p class="muted">${formatPromptName(number)} has not been tried.</p>`)}
    ${
      trials.length > 0 &&
      html`<${ScoreTable} trials=${trials} />
      <p class="muted small">Scored on ${formatCount(scoredCount, "gold note")} that ${trials.length > 1 ? "both prompts" : "the prompt"} answered, none of which was an example. Beside F1 is its 95% interval. With so few notes, trust only large differences.</p>
      ${assistedCount > 0 && html`<p class="notice warn">The gold of ${formatCount(assistedCount, "note")} began from a model's annotations, which makes these scores too high.</p>`}
      ${trials.map((trial) => html`<${TrialErrors} trial=${trial} />`)}`
    }`;
}

export function Trial({ status, number, isUnsaved, job, finishedCount }) {
  const [otherNumber, setOtherNumber] = useState("");
  const comparison = useLoad("llm/trials/", { prompt: number, other: otherNumber });
  useEffect(() => {
    if (finishedCount) comparison.reload();
  }, [finishedCount]);
  const numbers = otherNumber === "" ? [number] : [number, Number(otherNumber)];
  async function startTrial() {
    const message = `Up to ten gold notes, and other finished notes as examples, will be sent to ${status.host}.`;
    if (await requestConfirmation({ title: `Send notes to ${status.host}?`, message, action: "Send" }))
      job.start("llm/trials/", { prompts: numbers });
  }
  return html`<section class="card stack">
    <header><h2>2. Try it on ten gold notes</h2></header>
    <div class="row bottom">
      ${
        status.prompts.length > 1 &&
        html`<label class="field"><span>Compare ${formatPromptName(number).toLowerCase()} with</span>
        <select value=${otherNumber} onChange=${({ target }) => setOtherNumber(target.value)}><option value="">No other prompt</option><${PromptOptions} status=${status} excludedNumber=${number} /></select>
      </label>`
      }
      ${canReview && html`<button disabled=${!status.host || isUnsaved || job.busy} onClick=${startTrial}>${numbers.length > 1 ? "Try both prompts" : "Try the prompt"}</button>`}
      ${isUnsaved && html`<span class="muted">Save the prompt first.</span>`}
    </div>
    ${job.unfinished && job.view}
    <${Loaded} from=${comparison}>${(data) => html`<${Comparison} comparison=${data} numbers=${numbers} />`}<//>
  </section>`;
}
