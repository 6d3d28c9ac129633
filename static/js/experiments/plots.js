// Plots accuracy against cost, and the learning curve.

import { formatNumber, formatPercent, html, Plot, saveFile, useRef, useState } from "../lib/index.js";
import { formatRunName } from "../training/names.js";

const COSTS = {
  weights: "Weights",
  bits: "Description length, bits",
  training_seconds: "Training time, CPU seconds",
  words_per_second: "Words per CPU second",
  megabytes: "Size, MB",
};
const F1 = { label: "Cross-validated F1", format: formatPercent };
const formatCompact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 }).format;

/**
 * Download the plot in `figure` as `name`.svg, with a legend for `series`. Styles are inlined in print colours, because
 * the file has no stylesheet.
 */
function saveAsSvg(figure, series, name) {
  const [original] = figure.getElementsByTagName("svg");
  const copy = original.cloneNode(true);
  const originals = original.querySelectorAll("*");
  copy.querySelectorAll("*").forEach((element, index) => {
    const style = getComputedStyle(originals[index]);
    const printStyle = { text: { fill: "#333", "font-family": "sans-serif" }, line: { stroke: "#ddd" } }[
      element.localName
    ];
    for (const property of ["fill", "stroke", "stroke-width", "font-size", "font-family"])
      element.setAttribute(property, printStyle?.[property] ?? style.getPropertyValue(property));
    element.removeAttribute("style");
  });
  const { width, height } = original.viewBox.baseVal;
  series.forEach(({ name: title, colour }, index) => {
    const legendItem = copy.appendChild(document.createElementNS(copy.namespaceURI, "text"));
    Object.entries({
      x: 60 + 160 * index,
      y: height + 16,
      fill: colour,
      "font-size": 11,
      "font-family": "sans-serif",
    }).forEach((pair) => legendItem.setAttribute(...pair));
    legendItem.textContent = `● ${title}`;
  });
  copy.setAttribute("viewBox", `0 0 ${width} ${height + 24}`);
  saveFile(`${name}.svg`, "image/svg+xml", new XMLSerializer().serializeToString(copy));
}

function PlotCard({ title, series, x, children }) {
  const card = useRef();
  const nonEmptySeries = series.filter(({ points }) => points.length);
  return html`<section class="card stack grow" ref=${card}>
    <header><h2>${title}</h2><div class="row">${children}
      <button class="small" aria-label="${title} as SVG" onClick=${() => saveAsSvg(card.current, nonEmptySeries, title.toLowerCase().replaceAll(" ", "-"))}>SVG</button>
    </div></header>
    <${Plot} title=${title} series=${nonEmptySeries} x=${x} y=${F1} />
  </section>`;
}

export function Plots({ experiment: { design, runs, best_trade_offs: fronts } }) {
  const [cost, setCost] = useState("weights");
  const formatRun = (run) => formatRunName(run.candidate.name, design.kind);
  const buildPoint = (run) => [run.costs[cost], run.f1, `${formatRun(run)}: ${formatPercent(run.f1)}`];
  const paretoRuns = fronts[cost].map((id) => runs.find((run) => run.id === id));
  const otherRuns = runs.filter((run) => !paretoRuns.includes(run) && run.costs[cost] !== null);
  const curveRuns = runs.filter(({ candidate }) => candidate.name !== "baseline");
  const countTrainingNotes = (run) => Math.round((run.trained_on * (design.folds - 1)) / design.folds);
  return html`<div class="grid">
    ${
      design.kind === "curve" &&
      html`<${PlotCard} title="Learning curve" x=${{ label: "Training notes", format: formatNumber, include: [0] }}
      series=${[{ name: "Cross-validated F1", colour: "#2e86ab", points: curveRuns.map((run) => [countTrainingNotes(run), run.f1]) }]} />`
    }
    <${PlotCard} title="Accuracy against cost" x=${{ label: COSTS[cost], format: formatCompact }} series=${[
      { name: "Best trade-offs", colour: "#2a9d68", points: paretoRuns.map(buildPoint) },
      { name: "Other runs", colour: "#5f7d8c", line: false, points: otherRuns.map(buildPoint) },
    ]}>
      <select aria-label="Cost" value=${cost} onChange=${({ target }) => setCost(target.value)}>
        ${Object.entries(COSTS)
          .filter(([name]) => fronts[name].length)
          .map(([name, label]) => html`<option value=${name}>${label}</option>`)}
      </select>
    <//>
  </div>
  <p class="muted small">Best trade-offs, cheapest first: ${paretoRuns.map(formatRun).join("; ")}.</p>`;
}
