// The cues page: the phrases that make a problem absent, possible, conditional, hypothetical or someone else's.

import {
  api,
  Empty,
  formatCount,
  html,
  Key,
  Loaded,
  mountPage,
  requestConfirmation,
  runWithErrorToast,
  Term,
  useKeys,
  useLoad,
  useQuery,
  useRef,
  useState,
} from "../../lib/index.js";
import { announceChange } from "../changes.js";
import {
  applyCueDefaults,
  ASSERTION_NAMES,
  ClassBadge,
  CueDialog,
  CuePhrase,
  describeReach,
  matchesCue,
} from "./cue.js";
import { CuePreview } from "./preview.js";

function CuePage() {
  const request = useLoad("cues/");
  return html`<div class="page"><${Loaded} from=${request}>${(cueList) => html`<${CueList} cueList=${cueList} request=${request} />`}<//></div>`;
}

function CueList({ cueList, request }) {
  const [query, setQuery] = useQuery({ q: "", label: "", reach: "" });
  const [editing, setEditing] = useState(null);
  const search = useRef();
  const openCueDialog = cueList.read_only ? null : (old = null) => setEditing({ old });
  useKeys("Cues", [
    { keys: "n", label: "New cue", run: () => openCueDialog?.() },
    { keys: "/", label: "Find a cue", run: () => search.current.focus() },
  ]);

  async function applyChange(pendingResponse, message) {
    const response = await pendingResponse;
    request.setData(response);
    if (response.change) announceChange(message, response.change, request.reload);
  }
  async function restoreDefaultCues() {
    const message =
      "Cues that were added, changed or removed go back to the starter list. The lexicon's history can undo this.";
    if (await requestConfirmation({ title: "Restore the starter cues?", message, action: "Restore" })) {
      runWithErrorToast(() => applyChange(api.delete("cues/"), "Starter cues restored."));
    }
  }
  const visibleCues = cueList.cues
    .map(applyCueDefaults)
    .filter(
      (cue) =>
        matchesCue(cue, query.q) && ["label", "reach"].every((field) => !query[field] || cue[field] === query[field]),
    );
  const renderFilter = (
    field,
    name,
    choices,
  ) => html`<select aria-label=${name} value=${query[field]} onChange=${(event) => setQuery({ [field]: event.target.value })}>
    <option value="">Any ${name.toLowerCase()}</option>${choices.map(([value, text]) => html`<option value=${value}>${text}</option>`)}
  </select>`;

  return html`
    <header class="page-head">
      <div><h1>Cues</h1><p>The words that set a problem's <${Term} name="assertion">assertion<//>, in the lexicon “${cueList.lexicon}”. Rules use a change at the next
        prediction, and trained models once they are trained again.</p></div>
      ${
        openCueDialog &&
        html`<div class="row">
        ${!cueList.is_starter && html`<button onClick=${restoreDefaultCues}>Restore the starter cues</button>`}
        <button class="primary" onClick=${() => openCueDialog()}>New cue <${Key} name="n" /></button>
      </div>`
      }
    </header>
    ${cueList.read_only && html`<p class="notice">${cueList.read_only}</p>`}
    <${CuePreview} cues=${cueList.cues} onEdit=${openCueDialog} />
    <section class="card flush">
      <header>
        <h2>${formatCount(visibleCues.length, "cue")}</h2>
        <input ref=${search} type="search" aria-label="Find a cue" placeholder="Find a cue" value=${query.q} onInput=${(event) => setQuery({ q: event.target.value })} />
        ${renderFilter("label", "Assertion", Object.entries(ASSERTION_NAMES))}
        ${renderFilter(
          "reach",
          "Direction",
          Object.keys(cueList.reaches).map((name) => [name, describeReach(name)]),
        )}
      </header>
      ${
        visibleCues.length
          ? html`<table class="cues">
        <thead><tr><th>Phrase</th><th>Assertion</th><th>Applies to</th>${openCueDialog && html`<th><span class="visually-hidden">Actions</span></th>`}</tr></thead>
        <tbody>${visibleCues.map(
          (cue) => html`<tr key=${JSON.stringify(cue)}>
          <td><${CuePhrase} text=${cue.phrase} /></td>
          <td>${cue.reach !== "ignore" && html`<${ClassBadge} label=${cue.label} />`}</td>
          <td class="nowrap" title=${cueList.reaches[cue.reach]}>${describeReach(cue.reach)}${cue.limit > 0 && html`<span class="muted">, ${formatCount(cue.limit, "word")}</span>`}</td>
          ${
            openCueDialog &&
            html`<td class="nowrap num">
            <button class="quiet small" onClick=${() => openCueDialog(cue)}>Edit</button>
            <button class="quiet small" onClick=${() => runWithErrorToast(() => applyChange(api.post("cues/", { old: cue }), "Cue removed."))}>Remove</button>
          </td>`
          }
        </tr>`,
        )}</tbody>
      </table>`
          : html`<${Empty} title="No cue matches">${openCueDialog && html`<button onClick=${() => openCueDialog()}>Add one</button>`}<//>`
      }
    </section>
    ${
      editing &&
      html`<${CueDialog} originalCue=${editing.old} phrase=${query.q} reaches=${cueList.reaches} onClose=${() => setEditing(null)}
      onSave=${(cue) => applyChange(api.post("cues/", { old: editing.old, new: cue }), "Cue saved.")} />`
    }`;
}

mountPage(CuePage);
