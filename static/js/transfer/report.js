// Renders the report of an import or export: its counts, losses and warnings.

import { Dialog, formatCount, formatNumber, html, Loaded, page, saveFile, useLoad } from "../lib/index.js";

const MAX_LISTED_LOCATIONS = 200;

export const getFormatTitle = (name) => page.formats.find((format) => format.name === name)?.title ?? name;

export const formatCounts = (counts = {}) =>
  Object.entries(counts)
    .map(([noun, count]) => formatCount(count, noun.replace(/s$/, ""), noun))
    .join(", ");

export function LossBadge({ report }) {
  const lossCount = (report.losses ?? []).reduce((sum, group) => sum + group.count, 0);
  return lossCount > 0 && html`<span class="badge warn">${formatNumber(lossCount)} reported</span>`;
}

/** Render each kind of loss or warning in `report`, with its count and an expandable list of locations. */
export function ReportGroups({ report }) {
  const groups = [...(report.losses ?? []), ...(report.remarks ?? [])];
  return (
    groups.length > 0 &&
    html`<div class="report">
    ${groups.map(
      (group, index) => html`<details key=${group.kind} open=${index === 0 && group.lost}>
      <summary><span class="badge ${group.lost ? "warn" : ""}">${formatNumber(group.count)}</span> ${group.kind}</summary>
      <ul tabindex="0" aria-label=${group.kind}>
        ${group.places.slice(0, MAX_LISTED_LOCATIONS).map((location) => html`<li>${location}</li>`)}
        ${group.places.length > MAX_LISTED_LOCATIONS && html`<li class="muted">The saved report has more.</li>`}
      </ul>
    </details>`,
    )}
  </div>`
  );
}

export function Report({ entry, verb }) {
  const { report } = entry;
  const isLossless = !report.losses?.length;
  return html`<div class="stack">
    <div class="notice row ${isLossless ? "good" : "warn"}" role="status">
      <span class="grow">${verb} ${formatCounts(report.counts)}. ${!isLossless && "What is listed below needs your attention."}</span>
      ${!isLossless && html`<button class="small" onClick=${() => saveReport(entry)}>Save report</button>`}
    </div>
    <${ReportGroups} report=${report} />
  </div>`;
}

export function ReportDialog({ path, verb, onClose }) {
  const entry = useLoad(path);
  return html`<${Dialog} wide title=${entry.data?.name ?? "Report"} onClose=${onClose}>
    <${Loaded} from=${entry}>${(data) => html`<${Report} entry=${data} verb=${verb} />`}<//>
    <div class="row end"><button onClick=${onClose}>Close</button></div>
  <//>`;
}

function saveReport({ name, report }) {
  const groups = [...report.losses, ...report.remarks];
  const lines = groups.flatMap(({ kind, count, places: locations }) => [
    `${kind}: ${count}`,
    ...locations.map((location) => `  ${location}`),
  ]);
  saveFile(`${name} report.txt`, "text/plain", [formatCounts(report.counts), ...lines, ""].join("\n"));
}
