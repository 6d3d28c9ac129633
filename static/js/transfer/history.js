// The table of earlier imports or exports.

import { Empty, formatRelativeTime, html, isJobActive, JobProgress, Loaded, Pager } from "../lib/index.js";
import { formatCounts, getFormatTitle, LossBadge } from "./report.js";

/**
 * Render the imports or exports that `from` loads. `describeStatus(entry)` precedes an entry's counts, and
 * `renderActions(entry)` returns its buttons. The job `followedJobId` is shown elsewhere.
 */
export function History({ title, empty, from, onPage, followedJobId, describeStatus, renderActions }) {
  return html`<section class="card flush">
    <header><h2>${title}</h2></header>
    <${Loaded} from=${from}>${(data) =>
      data.results.length === 0
        ? html`<${Empty} title="None yet"><p>${empty}</p><//>`
        : html`
      <table>
        <thead><tr><th>File</th><th>Format</th><th>When</th><th>Outcome</th><th><span class="visually-hidden">Actions</span></th></tr></thead>
        <tbody>${data.results.map(
          (entry) => html`<tr key=${entry.id}>
          <th scope="row" class="file">${entry.name}</th>
          <td class="nowrap">${getFormatTitle(entry.format)}</td>
          <td class="nowrap muted">${formatRelativeTime(entry.created)}${entry.user && `, ${entry.user}`}</td>
          <td>${
            entry.unfinished && entry.job.id !== followedJobId
              ? html`<${JobProgress} job=${entry.job} onEnd=${from.reload} />`
              : html`${describeStatus(entry)} ${formatCounts(entry.report.counts)} <${LossBadge} report=${entry.report} />`
          }</td>
          <td><div class="row end actions">${!isJobActive(entry.job) && renderActions(entry)}</div></td>
        </tr>`,
        )}</tbody>
      </table>
      <${Pager} data=${data} onPage=${onPage} />`}<//>
  </section>`;
}
