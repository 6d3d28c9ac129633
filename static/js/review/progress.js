// Shows review progress: the expected remaining errors, the acceptance rate, and the estimate from a random sample.

import { Empty, formatCount, formatNumber, formatPercent, html, Loaded, Plot, useLoad } from "../lib/index.js";
import { QualityPanel } from "./quality.js";

const LOW_YIELD = 0.1;
const PERCENT_AXIS = { format: (value) => formatPercent(value, 0), include: [0, 1] };

export function Progress({ layer, round }) {
  const progress = useLoad("findings/progress/", { layer, round });
  const advice = useLoad("findings/summary/", { layer, cosmetic: false, round }).data?.advice;
  return html`<${QualityPanel} layer=${layer} round=${round}>
    <div class="stack">
      ${advice && html`<${StoppingAdvice} ...${advice} />`}
      <${Loaded} from=${progress}>${({ acceptance }) => html`<${AcceptanceChart} ...${acceptance} />`}<//>
    </div>
  <//>`;
}

function StoppingAdvice({
  min_score: minScore,
  likely_count: likelyCount,
  likely_errors: likelyErrors,
  remaining_errors: remainingErrors,
}) {
  const threshold = formatPercent(minScore, 0);
  return html`<section class="card">
    <header><h2>Where to stop</h2></header>
    <p>${
      likelyCount > 0
        ? `Review the next ${formatCount(likelyCount, "possible error")}, and expect about ${formatCount(Math.round(likelyErrors), "real error")} among them. After those, under ${threshold} are real errors.`
        : `Nothing left in the list is ${threshold} likely to be an error. This is the point to stop, and to check a random sample.`
    }</p>
    <p class="muted small">The rest of the list holds about ${formatCount(Math.round(remainingErrors), "error")}. These figures add up the percentages in the list, which adapt to your decisions. They leave out minor fixes, and errors that the list lacks.</p>
  </section>`;
}

function AcceptanceChart({ looks: decisionCount, accepted, window, curve }) {
  const recentRate = curve.at(-1)?.[1];
  return html`<section class="card">
    <header><h2>Percentage accepted</h2></header>
    ${
      decisionCount === 0
        ? html`<${Empty} title="No decisions yet"><p>As you review, this shows whether the list still holds real errors.</p><//>`
        : html`
      <div class="stats">
        <div class="stat"><strong>${formatNumber(decisionCount)}</strong>${decisionCount === 1 ? "decision" : "decisions"}</div>
        <div class="stat"><strong>${formatPercent(accepted / decisionCount, 0)}</strong>accepted in all</div>
        <div class="stat"><strong>${formatPercent(recentRate, 0)}</strong>of the last ${formatNumber(Math.min(window, decisionCount))}</div>
      </div>
      <${Plot} title="Percentage accepted as review goes on" series=${[{ name: "Accepted", points: curve }]}
        x=${{ label: "Decisions made", format: formatNumber, include: [0, 5] }} y=${{ ...PERCENT_AXIS, label: `Accepted, of the last ${window}` }} />
      <p class="muted">${
        decisionCount >= window && recentRate <= LOW_YIELD
          ? "Few of the recent ones were real errors. This is a good place to stop, or to check again now that the notes are cleaner."
          : "The likeliest errors come first, so this falls as they run out. A group counts as one decision."
      }</p>`
    }
  </section>`;
}
