// The schema page: span labels, relation types and document labels.

import {
  api,
  buildProjectUrl,
  canManage,
  Empty,
  formatCount,
  formatNumber,
  getLabelColour,
  html,
  LabelChip,
  mountPage,
  NO_TERMINOLOGY,
  page,
  RELATION_MEANINGS,
  runWithErrorToast,
  showToast,
  Term,
  undoBatch,
  useJob,
  useLoad,
  useRef,
  useState,
} from "../../lib/index.js";
import { ValuesDialog } from "../../labels/values-dialog.js";
import { SchemaFileButtons } from "../../recognizers/schema-file.js";
import { AttributeDialog } from "./attribute-dialog.js";
import { AddDialog, DeleteDialog, NOUNS, PairsDialog, RenameDialog } from "./dialogs.js";

const MAX_LISTED_PAIRS = 2;

function renderCheckbox(title, field, { entry, change }) {
  return html`<input type="checkbox" aria-label=${title} checked=${Boolean(entry[field])} disabled=${!canManage} onChange=${({ target }) => change({ [field]: target.checked })} />`;
}

function AttributeList({ entry, open }) {
  function renderAttribute(attribute) {
    const title = attribute.values?.join(", ") ?? "free text";
    return canManage
      ? html`<button class="small" title=${title} aria-label="Edit ${attribute.name} of ${entry.name}" onClick=${() => open(AttributeDialog, { attribute })}>${attribute.name}</button>`
      : html`<span class="badge" title=${title}>${attribute.name}</span>`;
  }
  return html`<div class="row attribute-list">
    ${entry.attributes?.map(renderAttribute)}
    ${canManage && html`<button class="small quiet" aria-label="Add an attribute to ${entry.name}" title="Add an attribute" onClick=${() => open(AttributeDialog)}>+</button>`}
  </div>`;
}

/** Render the terminology of the span type `entry`. `terminologies` has the available titles, and those in effect. */
function TerminologySelect({ entry: { name, terminology = "" }, terminologies, change }) {
  const automaticTitle = !terminology && terminologies?.labels[name];
  const titles = new Set([...(terminologies?.titles ?? []), terminology]).difference(new Set(["", NO_TERMINOLOGY]));
  return html`<select aria-label="Terminology of ${name}" value=${terminology} disabled=${!canManage} onChange=${({ target }) => change({ terminology: target.value })}>
    <option value="">Automatic${typeof automaticTitle === "string" ? `: ${automaticTitle}` : ""}</option>
    ${[...titles].map((title) => html`<option value=${title}>${title}</option>`)}
    <option value=${NO_TERMINOLOGY}>No codes</option>
  </select>`;
}

const SECTIONS = {
  spans: {
    title: "Span labels",
    empty: "Labels for stretches of text, such as problem or drug. An import adds those that it uses.",
    rulesPage: { path: "recognizers/", title: "Recognizers" },
    columns: [
      "Colour",
      html`<${Term} name="assertion" />`,
      html`<${Term} name="attribute">Attributes<//>`,
      html`<${Term} name="terminology" />`,
      html`<${Term} name="gold">In gold<//>`,
    ],
    name: ({ entry, schema }) =>
      html`<${LabelChip} label=${entry.name} colour=${getLabelColour(entry.name, schema)} />`,
    cells: (row) => [
      html`<input type="color" aria-label="Colour of ${row.entry.name}" value=${getLabelColour(row.entry.name, row.schema)} disabled=${!canManage}
        onChange=${({ target }) => row.change({ colour: target.value })} />`,
      renderCheckbox(`${row.entry.name} takes an assertion`, "takes_assertion", row),
      html`<${AttributeList} ...${row} />`,
      html`<${TerminologySelect} ...${row} />`,
      row.counts && formatNumber(row.counts[row.entry.name] ?? 0),
    ],
  },
  relations: {
    title: "Relation types",
    empty: "Connections from one span to another, such as treats or causes.",
    columns: [
      "Joins",
      html`<${Term} definition="It means the same in both directions, so it is drawn without an arrow.">Symmetric<//>`,
    ],
    name: ({ entry }) => html`${entry.name} <span class="muted small">${RELATION_MEANINGS.get(entry.name)}</span>`,
    cells: (row) => {
      const pairs = row.entry.pairs ?? [];
      const pairList =
        pairs
          .slice(0, MAX_LISTED_PAIRS)
          .map((pair) => pair.join(" → "))
          .join(", ") || "any two spans";
      const text =
        pairs.length > MAX_LISTED_PAIRS ? `${pairList} and ${pairs.length - MAX_LISTED_PAIRS} more` : pairList;
      return [
        canManage ? html`<button class="link" onClick=${() => row.open(PairsDialog)}>${text}</button>` : text,
        renderCheckbox(`${row.entry.name} is symmetric`, "symmetric", row),
      ];
    },
  },
  labels: {
    title: "Document labels",
    empty: "Judgments on a whole note, each with a fixed list of values, such as Diabetes: Y or N.",
    rulesPage: { path: "triggers/", title: "Triggers" },
    columns: ["Values"],
    cells: ({ entry, open }) => [
      html`<div class="row">
      ${entry.values.map((value) => html`<span class="badge">${value}</span>`)}
      ${canManage && html`<button class="small quiet" aria-label="Edit the values of ${entry.name}" onClick=${() => open(ValuesDialog)}>Edit</button>`}
    </div>`,
    ],
  },
};

function SchemaSection({ kind, schema, counts, terminologies, busy, open, change }) {
  const { title, empty, rulesPage, columns, name, cells } = SECTIONS[kind];
  const rows = (schema[kind] ?? []).map((entry) => ({
    entry,
    schema,
    counts,
    terminologies,
    open: (View, props) => open({ View, kind, entry, ...props }),
    change: (fields) => runWithErrorToast(() => change(kind, entry.name, (stored) => ({ ...stored, ...fields }))),
  }));
  return html`<section class="card flush" aria-label=${title}>
    <header><h2>${title}</h2>
      ${rulesPage && rows.length > 0 && html`<a class="small" href=${buildProjectUrl(rulesPage.path)}>${rulesPage.title}</a>`}
      ${canManage && html`<button class="small" onClick=${() => open({ View: AddDialog, kind })}>Add a ${NOUNS[kind]}</button>`}</header>
    ${
      rows.length === 0
        ? html`<${Empty} title="None yet"><p>${empty}</p><//>`
        : html`<table class="schema">
      <thead><tr><th>Name</th>${columns.map((column) => html`<th>${column}</th>`)}${canManage && html`<th><span class="visually-hidden">Actions</span></th>`}</tr></thead>
      <tbody>${rows.map(
        (row) => html`<tr key=${row.entry.name}>
        <th scope="row">${name?.(row) ?? row.entry.name}</th>
        ${cells(row).map((cell) => html`<td>${cell}</td>`)}
        ${
          canManage &&
          html`<td class="num">
          <button class="small quiet" disabled=${busy} aria-label="Rename or merge ${row.entry.name}" onClick=${() => row.open(RenameDialog)}>Rename or merge</button>
          <button class="small quiet danger" disabled=${busy} aria-label="Delete ${row.entry.name}" onClick=${() => row.open(DeleteDialog)}>Delete</button>
        </td>`
        }
      </tr>`,
      )}</tbody>
    </table>`
    }
  </section>`;
}

/** Return the palette colour that the fewest labels of `schema` use. */
function findLeastUsedColour(schema) {
  const labelsByColour = Map.groupBy(schema.spans ?? [], ({ name }) => getLabelColour(name, schema));
  return page.colours.toSorted(
    (a, b) => (labelsByColour.get(a)?.length ?? 0) - (labelsByColour.get(b)?.length ?? 0),
  )[0];
}

function SchemaPage() {
  const [schema, setSchema] = useState(page.schema);
  const [dialog, setDialog] = useState(null);
  const overview = useLoad("overview/");
  const terminologies = useLoad("lexicon/terminologies/");
  const saving = useRef(Promise.resolve());

  async function reloadSchema() {
    overview.reload();
    terminologies.reload();
    await runWithErrorToast(async () => setSchema(await api.get("schema/")));
  }
  const job = useJob(
    ({ result: { batch, changed, notes } }) => {
      const undo = { label: "Undo", run: () => undoBatch(batch).then(reloadSchema) };
      reloadSchema();
      job.follow(null);
      showToast(
        changed ? `Changed ${formatCount(changed, "annotation")} in ${formatCount(notes, "note")}.` : "Schema changed.",
        {
          action: undo,
        },
      );
    },
    { name: "corpus.rename_label" },
  );

  /** Apply `transform` to the stored entries of `kind`. Updates are serialized, and each reads the latest schema. */
  function updateEntries(kind, transform) {
    saving.current = saving.current
      .catch(() => {})
      .then(async () => {
        const stored = await api.get("schema/");
        setSchema(await api.put("schema/", { ...stored, [kind]: transform(stored[kind] ?? []) }));
        if (kind === "spans") terminologies.reload();
      });
    return saving.current;
  }
  const updateEntry = (kind, name, transform) =>
    updateEntries(kind, (entries) => entries.map((entry) => (entry.name === name ? transform(entry) : entry)));
  const addEntry = (entry) =>
    updateEntries(dialog.kind, (entries) => [
      ...entries,
      dialog.kind === "spans" ? { ...entry, colour: findLeastUsedColour(schema) } : entry,
    ]);

  const counts = overview.data?.layers.find(({ kind }) => kind === "gold")?.spans;
  return html`<div class="page schema-page">
    <header class="page-head"><div><h1>Schema</h1><p>The labels that this project uses. A rename, merge or deletion applies to every <${Term} name="layer">layer<//>.</p></div><${SchemaFileButtons} /></header>
    ${job.job && html`<div class="card pinned">${job.view}</div>`}
    ${Object.keys(SECTIONS).map((kind) => html`<${SchemaSection} kind=${kind} schema=${schema} counts=${counts} terminologies=${terminologies.data} busy=${job.busy} open=${setDialog} change=${updateEntry} />`)}
    ${
      dialog &&
      html`<${dialog.View} ...${dialog} schema=${schema} onJob=${job.follow} onAdd=${addEntry}
      onChange=${(transform) => updateEntry(dialog.kind, dialog.entry.name, transform)} onClose=${() => setDialog(null)} />`
    }
  </div>`;
}

mountPage(SchemaPage);
