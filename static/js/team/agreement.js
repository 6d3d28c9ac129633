// The agreement page: scores by annotator pair and by label, each linked to its disagreements.

import {
  buildNoteUrl,
  Empty,
  formatNumber,
  formatPercent,
  html,
  Loaded,
  mountPage,
  Pager,
  Snippet,
  TASKS,
  Term,
  useLoad,
  useQuery,
} from "../lib/index.js";

const formatCoefficient = (value) => (value == null ? "–" : value.toFixed(2));

function AgreementScore({ scores, onClick }) {
  const prefix = scores?.by_label || scores?.by_attribute ? "mean " : "";
  if (!scores) return html`<span class="muted">–</span>`;
  const isChanceCorrected = "alpha" in scores;
  const text = isChanceCorrected
    ? `${prefix}${"kappa" in scores ? `κ ${formatCoefficient(scores.kappa)} · ` : ""}α ${formatCoefficient(scores.alpha)}`
    : `F1 ${formatPercent(scores.f1)}`;
  return html`<button class="link" title="Show the disagreements" onClick=${onClick}>${text}</button>`;
}

function PairTable({ rows, tasks, selectedRow, setQuery }) {
  return html`<section class="card flush">
    <header><h2>By pair</h2></header>
    <table>
      <thead><tr><th>Annotators</th><th class="num">Notes</th>${tasks.map((task) => html`<th class="num">${TASKS[task]}</th>`)}</tr></thead>
      <tbody>${rows.map(
        (row) => html`<tr class=${row === selectedRow ? "current" : ""}>
        <td>${row.layers.join(" and ") || "Everyone"}</td><td class="num">${formatNumber(row.notes)}</td>
        ${tasks.map(
          (task) => html`<td class="num"><${AgreementScore} scores=${row.scores[task]}
          onClick=${() => setQuery({ first: row.layers[0], second: row.layers[1], task, label: "" })} /></td>`,
        )}
      </tr>`,
      )}</tbody>
    </table>
  </section>`;
}

function ByLabel({ scores, task, label, setQuery }) {
  const rows = scores.by_label ?? scores.by_attribute ?? scores.by_class;
  return html`<section class="card flush">
    <header><h2>By label: ${TASKS[task].toLowerCase()}</h2></header>
    <table>
      <thead><tr><th>Label</th><th class="num">Agreement</th></tr></thead>
      <tbody>${Object.entries(rows).map(
        ([name, row]) => html`<tr class=${name === label ? "current" : ""}>
        <td>${name}</td><td class="num"><${AgreementScore} scores=${row} onClick=${() => setQuery({ task, label: name })} /></td>
      </tr>`,
      )}</tbody>
    </table>
  </section>`;
}

function DisputeList({ query, setQuery }) {
  const disputes = useLoad("agreement/disputes/", query);
  const renderDispute = ({ note, name, says: answers, label, places, text, offset }) => html`<li class="stack tight">
    <div class="row">
      <a href=${buildNoteUrl(note, { start: places[0]?.[0], end: places[0]?.[1], layer: Object.keys(answers) })}>${name}</a>
      ${label && html`<strong>${label}</strong>`}
      ${Object.entries(answers).map(([layerName, answer]) => html`<span class="badge">${layerName}: ${answer ?? "nothing"}</span>`)}
    </div>
    <${Snippet} flat text=${text} offset=${offset} marks=${places.map(([start, end]) => ({ start, end }))} />
  </li>`;
  return html`<section class="card flush">
    <header><h2>Disagreements${query.label && `: ${query.label}`}</h2></header>
    <${Loaded} from=${disputes}>${(data) =>
      data.results.length
        ? html`<ul class="list">${data.results.map(renderDispute)}</ul><${Pager} data=${data} onPage=${(page) => setQuery({ page })} />`
        : html`<${Empty} title="They agree on all of these" />`}<//>
  </section>`;
}

function AgreementReport({ agreement: { overall, pairs }, query, setQuery }) {
  const rows = pairs.length > 1 ? [{ layers: [], notes: null, scores: overall }, ...pairs] : pairs;
  const selectedRow = rows.find(({ layers }) => layers[0] === query.first && layers[1] === query.second) ?? rows[0];
  const task = [query.task, ...Object.keys(TASKS)].find((name) => selectedRow.scores[name]);
  const [first, second] = selectedRow.layers;
  return html`<${PairTable} rows=${rows} tasks=${Object.keys(TASKS).filter((name) => overall[name])} selectedRow=${selectedRow} setQuery=${setQuery} />
    ${
      task &&
      html`<div class="split left">
      <${ByLabel} scores=${selectedRow.scores[task]} task=${task} label=${query.label} setQuery=${setQuery} />
      <${DisputeList} query=${{ ...query, task, first, second }} setQuery=${setQuery} />
    </div>`
    }`;
}

/**
 * Render the unassisted scores of `agreement`, with a switch to all notes if any work was copied from another layer.
 */
function AgreementView({ agreement, query, setQuery }) {
  const assisted = agreement.including_assisted;
  const includesAssisted = Boolean(assisted) && String(query.including_assisted) === "true";
  const visibleAgreement = includesAssisted ? assisted : agreement;
  const renderOption = (title, value) =>
    html`<button aria-pressed=${value === includesAssisted} onClick=${() => setQuery({ including_assisted: value, page: 1 })}>${title}</button>`;
  return html`
    ${
      assisted &&
      html`<div class="row">
      <span class="segmented">${renderOption("Unassisted notes", false)}${renderOption("Including pre-annotated notes", true)}</span>
      <span class="muted">Annotators who start from the same suggestions agree more than they would on their own.</span>
    </div>`
    }
    ${
      visibleAgreement.pairs.length
        ? html`<${AgreementReport} agreement=${visibleAgreement} query=${query} setQuery=${setQuery} />`
        : html`<div class="card"><${Empty} title="No note has been finished by two ${assisted ? "unassisted " : ""}annotators">Assign notes with an overlap. Only notes that both have marked done count.<//></div>`
    }`;
}

function AgreementPage() {
  const [query, setQuery] = useQuery({ page: 1, label: "" });
  return html`<div class="page">
    <header class="page-head"><div><h1>Agreement</h1>
      <p>How closely annotators agree: by <${Term} name="f1" /> on spans and relations, and by <${Term} name="kappa">kappa (κ)<//> and <${Term} name="alpha">alpha (α)<//> on everything else. Choose a score to see the disagreements.</p>
    </div></header>
    <${Loaded} from=${useLoad("agreement/")}>${(agreement) =>
      html`<${AgreementView} agreement=${agreement} query=${query} setQuery=${setQuery} />`}<//>
  </div>`;
}

mountPage(AgreementPage);
