// Lists past decisions, and undoes them.

import {
  api,
  canReview,
  Empty,
  formatCount,
  formatNumber,
  formatRelativeTime,
  html,
  Loaded,
  Pager,
  runWithErrorToast,
  showToast,
  useLoad,
  useState,
} from "../lib/index.js";
import { buildRangeUrl } from "./change.js";
import { ignoreRepeats } from "./repeat-guards.js";
import { buildLexiconUrl } from "./token-analysis.js";

export const VERDICTS = {
  accepted: { name: "Accepted", tone: "good" },
  dismissed: { name: "Dismissed", tone: "" },
  engine: { name: "Text was misread", tone: "warn" },
};

export function Verdict({ verdict }) {
  return html`<span class="badge ${VERDICTS[verdict].tone}">${VERDICTS[verdict].name}</span>`;
}

export async function undoDecision(decision) {
  const result = await runWithErrorToast(() => api.post(`decisions/${decision.id}/undo/`));
  if (result)
    showToast(
      result.skipped
        ? `Undone, except in ${formatCount(result.skipped, "note")} where later work builds on it.`
        : "Undone.",
    );
}

/** Show the result of the bulk `decision` in a toast, with a button that calls `undo`. */
export function announceDecision(decision, undo) {
  const skippedMessage = decision.skipped
    ? ` ${formatCount(decision.skipped, "place")} had changed and stayed as ${decision.skipped === 1 ? "it was" : "they were"}.`
    : "";
  showToast(`${VERDICTS[decision.verdict].name} in ${formatCount(decision.size, "place")}.${skippedMessage}`, {
    action: { label: "Undo", run: undo },
  });
}

export function History({ round, onUndone }) {
  const [query, setQuery] = useState({ verdict: "", page: 1 });
  const decisions = useLoad("decisions/", { ...query, round });
  async function handleUndo(decision) {
    await undoDecision(decision);
    onUndone(decision);
  }
  return html`<section class="card flush">
    <header>
      <h2>Decisions</h2>
      <div class="segmented">${Object.entries({ "": { name: "All" }, ...VERDICTS }).map(
        ([verdict, { name }]) => html`
        <button class="small" aria-pressed=${query.verdict === verdict} onClick=${() => setQuery({ verdict, page: 1 })}>${name}</button>`,
      )}
      </div>
    </header>
    <${Loaded} from=${decisions}>${(data) =>
      data.results.length === 0
        ? html`<${Empty} title="Nothing decided yet"><p>Each decision and each fix of many places is listed here, and can be undone at any time.</p><//>`
        : html`<table>
        <thead><tr><th>Decision</th><th>Change</th><th>Where</th><th>Who</th><th>When</th><th><span class="visually-hidden">Actions</span></th></tr></thead>
        <tbody>${data.results.map(
          (decision) => html`<tr key=${decision.id}>
          <td><${Verdict} verdict=${decision.verdict} /></td>
          <td>${decision.title} ${decision.verdict === "engine" && decision.phrase && html`<a class="button small" href=${buildLexiconUrl(decision.phrase)}>Explain the word</a>`}</td>
          <td class="nowrap">${decision.note_id ? html`<a href=${buildRangeUrl(decision, decision.layer)}>${decision.note}</a>` : `${formatNumber(decision.size)} places`}
            ${decision.layer !== "gold" && html` <span class="badge">${decision.layer}</span>`}</td>
          <td>${decision.user}</td>
          <td class="nowrap muted">${formatRelativeTime(decision.at)}</td>
          <td class="num">${canReview && html`<button class="small" onClick=${ignoreRepeats(() => handleUndo(decision))}>Undo</button>`}</td>
        </tr>`,
        )}</tbody>
      </table>
      ${(data.has_next || query.page > 1) && html`<footer><${Pager} data=${data} onPage=${(page) => setQuery({ ...query, page })} /></footer>`}`}
    <//>
  </section>`;
}
