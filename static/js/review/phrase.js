// The dialog that lists every occurrence of a phrase and applies one change to all of them.

import {
  api,
  ASSERTION_TYPE,
  canReview,
  Dialog,
  formatAttribute,
  formatCount,
  formatNumber,
  html,
  listClosedAttributes,
  Loaded,
  page,
  runWithErrorToast,
  useLoad,
  useState,
} from "../lib/index.js";
import { ignoreRepeats } from "./repeat-guards.js";
import { BulkChangePreview, createDialogKeyHandler, useCheckedItems } from "./preview.js";

const UNLABELLED = "none";
const REMOVE = "remove";
const MAX_LISTED_OCCURRENCES = 2000; // one long note can hold many more

const encodeAttributeChange = ({ name, value }) => `@${JSON.stringify([name, value])}`;

/** Return `{name, value}` for each distinct attribute value in `schema`. One without a default can also be cleared. */
function listAttributeChanges(schema) {
  const changes = schema.spans
    .flatMap((spanType) => [...listClosedAttributes(spanType), ...(spanType.takes_assertion ? [ASSERTION_TYPE] : [])])
    .flatMap((type) =>
      [...type.values.filter(Boolean), ...(type.default ? [] : [null])].map((value) => ({ name: type.name, value })),
    );
  return [...new Map(changes.map((change) => [encodeAttributeChange(change), change])).values()];
}

/** Return the query parameters and the title of `change`, a value of the select, for `phrase`. */
function parseChange(change, phrase) {
  if (change.startsWith("="))
    return { parameters: { to: change.slice(1) }, title: `Label “${phrase}” as ${change.slice(1)}` };
  if (change === REMOVE) return { parameters: { remove: true }, title: `Remove the label from “${phrase}”` };
  if (!change) return { parameters: {}, title: "" };
  const [attribute, value] = JSON.parse(change.slice(1));
  return { parameters: { attribute, value }, title: `Set “${phrase}” to ${formatAttribute(attribute, value)}` };
}

/**
 * Render the occurrences of `phrase` in `layer`, and propose `label`, or `attribute` as `{name, value}`. `onFixed`
 * receives the decision, which `decisions/ID/undo/` reverses.
 */
export function PhraseDialog({
  phrase,
  layer = "gold",
  label = "",
  attribute = null,
  onlyDone = false,
  onFixed,
  onClose,
}) {
  const [stateFilter, setStateFilter] = useState("");
  const initialChange = attribute ? encodeAttributeChange(attribute) : label && `=${label}`;
  const [change, setChange] = useState(canReview ? initialChange : "");
  const [busy, setBusy] = useState(false);
  const [after, setAfter] = useState(0);
  const { parameters, title } = parseChange(change, phrase);
  const request = useLoad("places/", { q: phrase, layer, ...parameters, done: onlyDone, after });
  const occurrences = request.data?.results ?? [];
  const getLabelState = (item) => (item.label ? `=${item.label}` : UNLABELLED);
  const matching = occurrences
    .filter((item) => !stateFilter || getLabelState(item) === stateFilter)
    .sort((a, b) => Math.sign(b.edits.length) - Math.sign(a.edits.length));
  const items = matching.slice(0, MAX_LISTED_OCCURRENCES);
  const selection = useCheckedItems(items);
  const isReady = !busy && !request.loading && selection.checked.length > 0;

  async function applyChange() {
    setBusy(true);
    const places = selection.checked.map((item) => ({
      note: item.note_id,
      edits: item.edits,
      takes: item.takes.length,
    }));
    const decision = await runWithErrorToast(() => api.post("fixes/", { title, places, layer }));
    setBusy(false);
    if (!decision) return request.reload();
    onFixed?.(decision);
    if (matching[MAX_LISTED_OCCURRENCES]?.edits.length) return request.reload();
    return request.data.next ? setAfter(request.data.next) : onClose();
  }
  const renderFilterButton = (
    state,
    name,
    count,
  ) => html`<button aria-pressed=${stateFilter === state} onClick=${() => setStateFilter(state)}>
    ${name} <span class="muted">${formatNumber(count)}</span>
  </button>`;
  return html`<div onKeyDown=${createDialogKeyHandler({ a: isReady && applyChange })}>
    <${Dialog} wide title=${`Every place of “${phrase}”`} onClose=${onClose}>
      <link rel="stylesheet" href=${new URL("../../css/review.css", import.meta.url)} />
      <div class="row between">
        <div class="segmented row-wrap">
          ${renderFilterButton("", "All", occurrences.length)}
          ${[...Map.groupBy(occurrences, getLabelState)].map(([state, group]) => renderFilterButton(state, group[0].label || "Not labelled", group.length))}
        </div>
        ${
          canReview &&
          html`<label>Change to
          <select value=${change} onChange=${(event) => setChange(event.target.value)}>
            <option value="">Choose…</option>
            ${page.schema.spans.map(({ name }) => html`<option value=${`=${name}`}>${name}</option>`)}
            <option value=${REMOVE}>No label</option>
            ${listAttributeChanges(page.schema).map((item) => html`<option value=${encodeAttributeChange(item)}>${formatAttribute(item.name, item.value)}</option>`)}
          </select>
        </label>`
        }
      </div>
      <${Loaded} from=${request}>${({ next, within }) => html`
        ${occurrences.length ? html`<${BulkChangePreview} items=${items} layer=${layer} selection=${selection} isEditable=${Boolean(change)} />` : html`<p class="empty">These words do not stand alone in these notes.</p>`}
        ${matching.length > items.length && html`<p class="notice">These are the first ${formatNumber(items.length)} of ${formatCount(matching.length, "place")}. The rest follow once these are applied.</p>`}
        ${within > 0 && html`<p class="muted small">Left out: ${formatCount(within, "place")} that ${within === 1 ? "overlaps" : "overlap"} a different span.</p>`}
        ${
          next &&
          html`<p class="notice row between">
          More notes follow these. <button class="small" onClick=${() => setAfter(next)}>Skip to the next ones</button>
        </p>`
        }`}
      <//>
      <div class="row end">
        <button onClick=${onClose}>Close <kbd>Esc</kbd></button>
        ${canReview && html`<button class="primary" disabled=${!isReady} onClick=${ignoreRepeats(applyChange)}>Apply to ${formatCount(selection.checked.length, "place")} <kbd>a</kbd></button>`}
      </div>
    <//>
  </div>`;
}
