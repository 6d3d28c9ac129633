// The cohort's controls for the roll-up by patient and for the concept filter.

import { Dialog, formatCount, html, page, Picker, useDebounced, useLoad, useState } from "../lib/index.js";
import { DateOrderSelect } from "./query.js";

const ROLL_UPS = {
  ever: "Ever: the highest value",
  latest: "Latest note that mentions it",
  as_of: "As of a date",
  mixed: "Mixed if the notes differ",
};

export function RollUpControls({ query, setQuery, error }) {
  const usesDates = ["latest", "as_of"].includes(query.rollup);
  const { names, dates } = page.metadata;
  const bindValue = (name) => ({ value: query[name], onChange: ({ target }) => setQuery({ [name]: target.value }) });
  return html`<label class="field"><span>A patient's value</span><select ...${bindValue("rollup")}>
      ${Object.entries(ROLL_UPS).map(([value, title]) => html`<option value=${value}>${title}</option>`)}
    </select></label>
    ${query.rollup === "as_of" && html`<label class="field"><span>Up to and including</span><input type="date" ...${bindValue("as_of")} /></label>`}
    ${
      usesDates &&
      html`<label class="field"><span>Date field</span><select ...${bindValue("date_field")}>
      <option value="">${dates[0] ?? "Choose a field"}</option>
      ${names.filter((name) => name !== dates[0]).map((name) => html`<option value=${name}>${name}</option>`)}
    </select></label>
    <${DateOrderSelect} value=${query.date_order} error=${error} onChange=${(order) => setQuery({ date_order: order })} />`
    }`;
}

/** `concept` describes the concept of `query`, once it has loaded. */
export function ConceptFilter({ query, setQuery, concept }) {
  const [isChoosing, setIsChoosing] = useState(false);
  const renderCheckbox = (name, title) => html`<label><input type="checkbox" checked=${query[name] === "true"}
    onChange=${({ target }) => setQuery({ [name]: String(target.checked) })} />${title}</label>`;
  function pickConcept({ id }) {
    setQuery({ concept: id });
    setIsChoosing(false);
  }
  return html`<div class="row">
    <button aria-haspopup="dialog" onClick=${() => setIsChoosing(true)}>${query.concept ? `Code: ${query.concept} ${concept?.name ?? ""}` : "Filter by code"}</button>
    ${concept?.descendants > 0 && renderCheckbox("descendants", `With its ${formatCount(concept.descendants, "narrower code")}`)}
    ${query.concept && renderCheckbox("affirmed", "Only where the patient has it")}
    ${query.concept && html`<button class="quiet" onClick=${() => setQuery({ concept: "" })}>Any code</button>`}
    ${isChoosing && html`<${ConceptDialog} layer=${query.layer} onPick=${pickConcept} onClose=${() => setIsChoosing(false)} />`}
  </div>`;
}

function ConceptDialog({ layer, onPick, onClose }) {
  const [text, setText] = useState("");
  const { data, error, loading } = useLoad("cohort/concepts/", { layer, q: useDebounced(text) });
  const options = (data ?? []).map(({ id, name }) => ({ id, name: `${id} ${name}` }));
  const emptyMessage = text ? "Nothing matches." : "No span has a code yet.";
  return html`<${Dialog} title="Filter by code" onClose=${onClose}>
    <${Picker} label="Code or name" options=${options} onPick=${onPick} onType=${setText} onClose=${onClose}
      empty=${error?.message ?? (loading ? "Searching…" : emptyMessage)} />
  <//>`;
}
