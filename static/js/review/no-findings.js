// Explains why the list of findings is empty, and offers the next step.

import { buildProjectUrl, Empty, formatCount, html, isJobActive, Term } from "../lib/index.js";
import { GOLD } from "./lists.js";

export function NoFindings({ summary, layer, isFiltered, onClear, onScope, onList }) {
  if (isJobActive(summary.job) && !isFiltered)
    return html`<${Empty} title="Looking for errors"><p>The first list appears here as soon as it is ready.</p><//>`;
  if (summary.substantive > 0)
    return html`<${Empty} title="No minor fixes">
      <button class="primary" onClick=${() => onScope("meaning")}>Review ${formatCount(summary.substantive, "other possible error")}</button>
    <//>`;
  if (summary.cosmetic > 0)
    return html`<${Empty} title="Only minor fixes are left">
      <button class="primary" onClick=${() => onScope("cosmetic")}>Review ${formatCount(summary.cosmetic, "minor fix", "minor fixes")}</button>
    <//>`;
  if (isFiltered)
    return html`<${Empty} title="No possible errors match"><button onClick=${onClear}>Clear the filters</button><//>`;
  if (summary.run && summary.run.stage !== "checks") {
    return html`<${Empty} title="Nothing left to review">
      <p>Checking again, on the corrected notes, often finds more. Under Progress, a random sample estimates how many errors are left.</p>
    <//>`;
  }
  if (layer !== GOLD) {
    return html`<${Empty} title=${`${layer} has not been checked yet`}>
      <p>“Check for errors” lists the annotations of this <${Term} name="layer">layer<//> that look wrong, likeliest first. It needs no gold. Your fixes go to a copy.</p>
    <//>`;
  }
  const otherLayers = summary.layers.filter(({ name }) => name !== GOLD);
  return html`<${Empty} title="The gold has not been checked yet">
    <p>“Check for errors” compares the finished notes in <${Term} name="gold">the gold<//> with each other, and lists the annotations that look wrong, likeliest first.</p>
    <p>No gold yet? <a href=${buildProjectUrl("notes/")}>Start from the notes</a>${otherLayers.length ? ", or check another set of annotations:" : "."}</p>
    <div class="row">${otherLayers.map(({ name }) => html`<button onClick=${() => onList({ layer: name, against: "" })}>${name}</button>`)}</div>
  <//>`;
}
