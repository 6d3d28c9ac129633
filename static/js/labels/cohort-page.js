import {
  buildApiUrl,
  buildNoteUrl,
  buildProjectUrl,
  Empty,
  formatCount,
  formatNumber,
  html,
  KeyHelpButton,
  Loaded,
  mountPage,
  page,
  Pager,
  Term,
  useDebounced,
  useEffect,
  useKeys,
  useLoad,
  useQuery,
  useState,
} from "../lib/index.js";
import { useEvaluation } from "../lib/evaluation/load.js";
import { describeSource, EXCLUSION_REASON, getPrimaryScores, OutdatedNotice } from "../lib/evaluation/source.js";
import { ConceptFilter, RollUpControls } from "./cohort-controls.js";
import { parseConditions } from "./query.js";
import { JudgmentName, LabelValue, NoLabels, ScoreTable } from "./components.js";

const ANY = "any";
const NO_FILTERS = { where: "{}", q: "", differing: "false", concept: "", descendants: "true", affirmed: "true" };
const DEFAULT_ROLL_UP = { rollup: "ever", as_of: "", date_field: "", date_order: "" };

function CohortPage() {
  const [query, setQuery] = useQuery({ tab: "grid", by: "note", layer: "", ...NO_FILTERS, ...DEFAULT_ROLL_UP });
  const overview = useLoad("overview/").data;
  const layers = overview?.layers.map(({ name }) => name) ?? [];
  const defaultLayer =
    overview && (layers.includes(overview.prediction_layer) ? overview.prediction_layer : "predicted");
  return html`<div class="page wide">
    <header class="page-head">
      <div><h1>Cohort</h1><p>One row for each note or patient, and one column for each <${Term} name="documentLabel">document label<//>. Filter the table, and export it.</p></div>
      <${KeyHelpButton} />
    </header>
    ${
      page.schema.labels.length === 0 && page.schema.spans.length === 0
        ? html`<${NoLabels} />`
        : html`
      <div class="tabs">${Object.entries({ grid: "Grid", scores: "Scores" }).map(
        ([tab, title]) => html`
        <button aria-pressed=${query.tab === tab} onClick=${() => setQuery({ tab })}>${title}</button>`,
      )}
      </div>
      ${
        query.tab === "scores"
          ? html`<${CohortScores} layer=${["", "gold"].includes(query.layer) ? defaultLayer : query.layer} />`
          : html`<${CohortGrid} query=${query} setQuery=${setQuery} layers=${layers} defaultLayer=${defaultLayer} />`
      }`
    }
  </div>`;
}

function CohortGrid({ query, setQuery, layers, defaultLayer }) {
  const where = parseConditions(query.where);
  const byPatient = query.by === "patient";
  const filters = {
    by: query.by,
    layer: query.layer,
    q: useDebounced(query.q),
    differing: query.differing,
    where: JSON.stringify(where),
    ...(query.concept && { concept: query.concept, descendants: query.descendants, affirmed: query.affirmed }),
    ...(byPatient && {
      rollup: query.rollup,
      as_of: query.as_of,
      date_field: query.date_field,
      date_order: query.date_order,
    }),
  };
  const needsDate = byPatient && query.rollup === "as_of" && !query.as_of;
  const grid = useLoad(needsDate ? null : "cohort/", { ...filters, page: query.page });
  const isFiltered =
    Object.keys(where).length > 0 || query.q !== "" || query.differing === "true" || query.concept !== "";
  function setFilter(name, value) {
    const otherConditions = Object.entries(where).filter(([other]) => other !== name);
    const conditions = value === ANY ? otherConditions : [...otherConditions, [name, value.slice(1)]];
    setQuery({ where: JSON.stringify(Object.fromEntries(conditions)) });
  }
  const fitsWorkbook =
    grid.data &&
    grid.data.count * ((grid.data.date_field ? 2 : 1) * grid.data.labels.length + 5) <= grid.data.workbook_cells;
  return html`<div class="row bottom">
    <label class="field"><span>Values</span><select value=${query.layer} onChange=${(event) => setQuery({ layer: event.target.value })}>
      <option value="">Gold where done, otherwise ${defaultLayer}</option>${layers.map((name) => html`<option>${name}</option>`)}
    </select></label>
    <label class="field"><span>Text contains</span><input type="search" maxlength="500" placeholder="smok* OR tobacco" value=${query.q} onInput=${(event) => setQuery({ q: event.target.value })} /></label>
    ${
      (grid.data?.has_patients || byPatient) &&
      html`<div class="segmented">${["note", "patient"].map(
        (by) => html`
      <button aria-pressed=${query.by === by} onClick=${() => setQuery({ by })}>By ${by}</button>`,
      )}</div>`
    }
    <button aria-pressed=${query.differing === "true"} onClick=${() => setQuery({ differing: String(query.differing !== "true") })}>Only disagreements</button>
    ${isFiltered && html`<button class="quiet" onClick=${() => setQuery(NO_FILTERS)}>Clear filters</button>`}
    <span class="grow" />
    ${grid.data && html`<a class="button" download href=${buildApiUrl("cohort/export/", filters)}>Export CSV</a>`}
    ${fitsWorkbook && html`<a class="button" download href=${buildApiUrl("cohort/export/", { ...filters, kind: "xlsx" })}>Export XLSX</a>`}
  </div>
  ${
    (byPatient || page.schema.spans.length > 0) &&
    html`<div class="row bottom">
    ${byPatient && html`<${RollUpControls} query=${query} setQuery=${setQuery} error=${grid.error} />`}
    ${page.schema.spans.length > 0 && html`<${ConceptFilter} query=${query} setQuery=${setQuery} concept=${grid.data?.concept} />`}
  </div>`
  }
  ${grid.data?.undated > 0 && html`<p class="notice warn">${describeUndatedNotes(grid.data, query.rollup)}</p>`}
  ${needsDate && html`<section class="card"><${Empty} title="Choose a date" /></section>`}
  ${
    !needsDate &&
    html`<${Loaded} from=${grid}>${(data) => html`<section class="card flush" aria-busy=${grid.loading}>
    <header>
      <h2><span role="status">${formatCount(data.count, byPatient ? "patient" : "note")}</span></h2>
      <span class="muted small legend"><${LabelValue} value="Y" /> gold <${LabelValue} value="Y" predicted layer=${data.other_layer} /> ${data.other_layer} <${LabelValue} value="Y" differing layer=${data.other_layer} /> they differ <${LabelValue} /> no value</span>
    </header>
    <${CohortTable} data=${data} where=${where} setFilter=${setFilter} byPatient=${byPatient} dateOrder=${query.date_order} />
    ${data.count === 0 && html`<${Empty} title=${isFiltered ? "Nothing matches these filters" : "There are no notes yet"} />`}
    ${data.count > data.page_size && html`<footer><${Pager} data=${data} onPage=${(pageNumber) => setQuery({ page: pageNumber })} /></footer>`}
  </section>`}<//>`
  }`;
}

function describeUndatedNotes({ undated, date_field: dateField }, rollup) {
  const effect = rollup === "as_of" ? "is left out" : "counts as earlier than every dated one";
  return `No readable date in ${dateField}: ${formatCount(undated, "note")}. Such a note ${effect}.`;
}

function CohortTable({ data, where, setFilter, byPatient, dateOrder }) {
  const [rowIndex, setRowIndex] = useState(-1);
  const getPatientFilter = (row) => (byPatient && row.patient ? { patient_of: row.note, date_order: dateOrder } : null);
  const buildRowUrl = (row) =>
    getPatientFilter(row)
      ? buildProjectUrl("notes/", getPatientFilter(row))
      : buildNoteUrl(row.note, { panel: "labels" });
  function renderCell(row, value, column) {
    const view = html`<${LabelValue} value=${value} layer=${data.other_layer} predicted=${row.predicted.includes(column)} differing=${row.differing.includes(column)} />`;
    if (value === null) return view;
    const options = { panel: "labels", ...getPatientFilter(row) };
    // By note, each cell has the same target as the row's name, so it is not a tab stop.
    return html`<a href=${buildNoteUrl(row.sources[column] ?? row.note, options)} tabindex=${byPatient ? null : -1}>${view}</a>
      ${row.dates[column] && html`<small class="muted"> ${row.dates[column]}</small>`}`;
  }
  useEffect(() => setRowIndex(-1), [data]);
  useEffect(() => document.querySelector(".cohort tr.current")?.scrollIntoView({ block: "nearest" }), [rowIndex]);
  useKeys("Cohort", [
    {
      keys: ["j", "k"],
      label: "Next or previous row",
      run: (_, isBack) => setRowIndex(Math.min(Math.max(rowIndex + (isBack ? -1 : 1), 0), data.results.length - 1)),
    },
    {
      keys: "Enter",
      label: byPatient ? "List the patient's notes" : "Open the note",
      when: Boolean(data.results[rowIndex]),
      run: () => location.assign(buildRowUrl(data.results[rowIndex])),
    },
  ]);
  return html`<div class="scroll cohort" tabindex="0" role="region" aria-label="Grid"><table>
    <thead><tr>
      <th>${byPatient ? "Patient" : "Note"}</th>${data.has_patients && html`<th>${byPatient ? "Notes" : "Patient"}</th>`}
      ${data.labels.map((name, column) => html`<${ColumnHeading} name=${name} valueCounts=${data.tallies[column]} filterValue=${where[name]} setFilter=${setFilter} />`)}
    </tr></thead>
    <tbody>${data.results.map(
      (row, index) => html`<tr class=${index === rowIndex ? "current" : ""}>
      <th scope="row"><a href=${buildRowUrl(row)}>${byPatient ? (row.patient ?? `${row.name} (no patient)`) : row.name}</a></th>
      ${data.has_patients && html`<td class="muted">${byPatient ? formatNumber(row.notes) : row.patient}</td>`}
      ${row.values.map((value, column) => html`<td>${renderCell(row, value, column)}</td>`)}
    </tr>`,
    )}</tbody>
  </table></div>`;
}

function ColumnHeading({ name, valueCounts, filterValue, setFilter }) {
  const declared = page.schema.labels.find((label) => label.name === name)?.values ?? [];
  const values = [...new Set([...declared, ...Object.keys(valueCounts).filter(Boolean), ""])];
  const [, subject, judgment] = name.match(/^(.+)\.(textual|intuitive)$/) ?? [null, name];
  return html`<th class=${filterValue === undefined ? "" : "filtered"}>
    <div>${subject}${judgment && html`<small> <${JudgmentName} name=${judgment} /></small>`}</div>
    <select aria-label="Filter by ${name}" value=${filterValue === undefined ? ANY : `=${filterValue}`} onChange=${(event) => setFilter(name, event.target.value)}>
      <option value=${ANY}>any</option>
      ${values.map((value) => html`<option value="=${value}">${value || "(no value)"}${filterValue === undefined ? ` (${formatNumber(valueCounts[value] ?? 0)})` : ""}</option>`)}
    </select>
  </th>`;
}

function CohortScores({ layer }) {
  const request = useEvaluation({ layer });
  if (request.error?.status === 400)
    return html`<section class="card"><${Empty} title="There are no predictions to score"><p>Predict from the project's overview first.</p><//></section>`;
  return html`<${OutdatedNotice} evaluation=${request} /><${Loaded} from=${request}>${(evaluation) => {
    if (evaluation.progress < 1) return html`<progress aria-label="Scoring" value=${evaluation.progress} />`;
    const { notes, scores } = getPrimaryScores(evaluation);
    const { labels } = scores;
    const exclusionMessages = [
      notes.labels?.left_out > 0 && ` Left out: ${formatNumber(notes.labels.left_out)}, because ${EXCLUSION_REASON}.`,
      evaluation.unassisted && " Notes whose gold began from its answers are left out.",
    ].filter(Boolean);
    if (!labels)
      return html`<section class="card"><${Empty} title="No note can be scored"><p>Scores need finished gold that the model has not seen.${exclusionMessages}</p><//></section>`;
    return html`<section class="card flush">
      <header><h2>${layer} against gold</h2><span class="muted">By ${describeSource(evaluation, "labels")}, on ${formatCount(notes.labels.scored, "note")}.${exclusionMessages}</span></header>
      <${ScoreTable} rows=${[["All labels", labels], ...Object.entries(labels.by_judgment).map(([task, taskScores]) => [html`All <${JudgmentName} name=${task} />`, taskScores]), ...Object.entries(labels.by_label)]} />
    </section>`;
  }}<//>`;
}

mountPage(CohortPage);
