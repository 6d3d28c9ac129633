// Shows a confusion matrix, and the examples of the selected cell.

import {
  buildNoteUrl,
  Empty,
  formatNumber,
  html,
  Loaded,
  Pager,
  replaceUnderscores,
  Snippet,
  useLoad,
  useState,
} from "../lib/index.js";

const PAGE_SIZE = 10;
const MAX_SIDE_BY_SIDE_CLASSES = 7; // a wider matrix has its examples below it

const formatClassName = (name) => replaceUnderscores(name ?? "nothing");
const isError = ({ gold, predicted }) => gold !== predicted;

export function ConfusionMatrix({ title, cells, scope }) {
  const largestError = cells.filter(isError).sort((a, b) => b.count - a.count)[0];
  const [selection, setSelection] = useState(null);
  if (!cells.length) return null;
  const names = [...new Set(cells.flatMap(({ gold, predicted }) => [gold, predicted]))].filter(Boolean).sort();
  const [rows, columns] = ["gold", "predicted"].map((side) =>
    cells.some((cell) => cell[side] === null) ? [...names, null] : names,
  );
  const byPair = new Map(cells.map((cell) => [JSON.stringify([cell.gold, cell.predicted]), cell]));
  const selectedCell = byPair.get(JSON.stringify(selection)) ?? largestError ?? cells[0];

  function renderCell(gold, predicted) {
    const cell = byPair.get(JSON.stringify([gold, predicted]));
    return html`<td>${
      cell &&
      html`<button class=${isError(cell) ? "wrong" : "right"} aria-pressed=${cell === selectedCell}
      aria-label=${`${cell.count} with gold ${formatClassName(gold)} and predicted ${formatClassName(predicted)}`}
      style=${{ "--share": isError(cell) ? Math.sqrt(cell.count / largestError.count) : 1 }}
      onClick=${() => setSelection([gold, predicted])}>${formatNumber(cell.count)}</button>`
    }</td>`;
  }
  return html`<div class=${names.length > MAX_SIDE_BY_SIDE_CLASSES ? "stack many-classes" : "beside"}>
    <section class="card flush">
      <header><h2>${title}</h2><span class="muted small">Rows are gold, columns predicted</span></header>
      <table class="matrix">
        <thead><tr><td></td>${columns.map((name) => html`<th scope="col"><span class=${name ? "" : "nothing"}>${formatClassName(name)}</span></th>`)}</tr></thead>
        <tbody>${rows.map(
          (gold) => html`<tr>
          <th scope="row" class=${gold ? "" : "nothing"}>${formatClassName(gold)}</th>${columns.map((predicted) => renderCell(gold, predicted))}
        </tr>`,
        )}</tbody>
      </table>
    </section>
    <${Examples} key=${JSON.stringify(selectedCell)} cell=${selectedCell} scope=${scope} />
  </div>`;
}

function Examples({ cell: { gold, predicted, count }, scope }) {
  const [page, setPage] = useState(1);
  const examples = useLoad("evaluation/examples/", { ...scope, gold, predicted, page, page_size: PAGE_SIZE });
  return html`<section class="card flush examples" aria-label="Examples">
    <header><h2>Gold ${formatClassName(gold)}, predicted ${formatClassName(predicted)}</h2>
      ${scope.task === "concepts" && html`<span class="muted small">Gold is underlined, a prediction dashed</span>`}<span class="badge">${formatNumber(count)}</span></header>
    <${Loaded} from=${examples}>${(data) => html`
      ${!data.results.length && html`<${Empty} title="These have changed since the page was scored"><p>Reload the page.</p><//>`}
      <ul class="list">${data.results.map(
        (example) => html`<li class="stack tight">
        <a class="small" href=${buildNoteUrl(example.note, { start: example.start, end: example.end, layer: scope.layer })}>${example.name}</a>
        <${Snippet} flat text=${example.text} offset=${example.offset} marks=${buildExampleMarks(example)} />
      </li>`,
      )}</ul>
      ${data.count > PAGE_SIZE && html`<footer><${Pager} data=${data} onPage=${setPage} /></footer>`}`}
    <//>
  </section>`;
}

/** Return the marks of an example: its `gold` spans, and the `predicted` spans that differ from them, dashed. */
function buildExampleMarks({ gold, predicted, start, end }) {
  if (start !== null && !gold.length && !predicted.length) return [{ start, end }];
  const inGold = new Set(gold.map((mark) => JSON.stringify(mark)));
  return [
    ...gold,
    ...predicted.filter((mark) => !inGold.has(JSON.stringify(mark))).map((mark) => ({ ...mark, kind: "proposed" })),
  ];
}
