// The Recognizers page: how each span label and relation type is found without training.

import {
  buildProjectUrl,
  canReview,
  Empty,
  html,
  KeyHelpButton,
  Loaded,
  mountPage,
  requestConfirmation,
  showToast,
  useJob,
  useKeys,
  useLoad,
  useQuery,
  useState,
} from "../lib/index.js";
import { hasSources, RecognizerForm, RelationForm } from "./forms.js";

function RecognizersPage() {
  const overview = useLoad("recognizers/");
  const [query, setQuery] = useQuery({ kind: "spans" });
  const [unsaved, setUnsaved] = useState(false);
  const prediction = useJob(() => showToast("The notes are pre-annotated, in the layer predicted."), {
    name: "training.predict",
  });

  async function selectEntry({ kind, name }) {
    const confirmation = {
      title: "Leave these recognizers unsaved?",
      message: "Your changes will be lost.",
      action: "Discard changes",
      danger: true,
    };
    if (!unsaved || (await requestConfirmation(confirmation))) setQuery({ kind, name });
  }
  const renderBody = (data) =>
    data.spans.length
      ? html`<${RuleEditor} overview=${data} query=${query} onSelect=${selectEntry} onSaved=${overview.setData} onUnsaved=${setUnsaved} />`
      : html`<section class="card"><${Empty} title="This project has no span labels">
        <p>Add them on the <a href=${buildProjectUrl("schema/")}>Schema</a> page, then choose here how each is found.</p>
      <//></section>`;

  return html`<div class="page recognizers">
    <header class="page-head">
      <div><h1>Recognizers</h1><p>How each label is found without training. A trained model takes over a label once it scores higher.</p></div>
      <${KeyHelpButton} />
      ${
        canReview &&
        overview.data?.spans.length > 0 &&
        html`<button disabled=${prediction.busy || unsaved} title=${unsaved ? "Save the recognizers first" : null}
        onClick=${() => prediction.start("predict/", {})}>Predict all notes</button>`
      }
    </header>
    ${prediction.job && html`<section class="card">${prediction.view}</section>`}
    <${Loaded} from=${overview}>${renderBody}<//>
  </div>`;
}

function getBadge({ predicted_by: predictedBy, recognizers, nearest }) {
  if (predictedBy === "model") return html`<span class="badge accent">model</span>`;
  return (recognizers ? hasSources(recognizers) : nearest !== "off") ? null : html`<span class="badge">none</span>`;
}

function RuleEditor({ overview, query, onSelect, ...handlers }) {
  const entries = ["spans", "relations"].flatMap((kind) => overview[kind].map((entry) => ({ ...entry, kind })));
  const selected = entries.find(({ kind, name }) => kind === query.kind && name === query.name) ?? entries[0];
  const selectEntry = (entry) => entry && entry !== selected && onSelect(entry);
  useKeys("Recognizers", [
    {
      keys: ["j", "k"],
      label: "Next or previous label",
      run: (_, isBack) => selectEntry(entries[entries.indexOf(selected) + (isBack ? -1 : 1)]),
    },
  ]);
  const renderGroup = (title, kind) =>
    overview[kind].length > 0 &&
    html`<span class="muted small group-title">${title}</span>${entries
      .filter((entry) => entry.kind === kind)
      .map(
        (entry) => html`<button aria-current=${entry === selected} onClick=${() => selectEntry(entry)}>
        <span class="truncate grow" title=${entry.name}>${entry.name}</span>${getBadge(entry)}
      </button>`,
      )}`;
  const Form = selected.kind === "spans" ? RecognizerForm : RelationForm;
  const formKey = JSON.stringify([selected.kind, selected.name, selected.recognizers ?? selected.nearest]);
  return html`<div class="rule-editor">
    <nav class="card flush" aria-label="Labels">${renderGroup("Span labels", "spans")}${renderGroup("Relation types", "relations")}</nav>
    <${Form} key=${formKey} entry=${selected} overview=${overview} ...${handlers} />
  </div>`;
}

mountPage(RecognizersPage);
