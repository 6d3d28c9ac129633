// Checks the passages of a random sample, one at a time. Findings are hidden, so that they cannot bias the check.

import {
  api,
  canReview,
  formatCount,
  formatNumber,
  html,
  indexCodePoints,
  Key,
  LabelChip,
  Loaded,
  runWithErrorToast,
  Snippet,
  useKeys,
  useLoad,
  useState,
} from "../lib/index.js";
import { ignoreRepeats } from "./repeat-guards.js";
import { buildRangeUrl, formatAssertionNames } from "./change.js";

const INSTRUCTIONS = {
  concepts: "Tick each span that has the wrong label, is too long or short, or should not be there.",
  assertions: "Tick each assertion that is wrong.",
  attributes: "Tick each attribute that is wrong.",
  links: "Tick each code that is wrong.",
  relations: "Tick each relation that is wrong. A relation belongs to the passage of its earlier span.",
  labels: "Tick each value that is wrong.",
};

/** Render the passage at `firstIndex` of the summaries `passages`. After each check, open the next unchecked one. */
export function PassageChecker({ layer, task, passages, firstIndex, onClose }) {
  const [index, setIndex] = useState(firstIndex);
  const [checkedIds, setCheckedIds] = useState(passages.filter(({ errors }) => errors !== null).map(({ id }) => id));
  const detail = useLoad(`quality/passages/${passages[index].id}/`);
  useKeys("Sample", [
    { keys: "k", label: "Previous passage", when: index > 0, run: () => setIndex(index - 1) },
    { keys: "Escape", label: "Leave the sample", run: onClose },
  ]);

  function openNextPassage() {
    const ids = [...new Set([...checkedIds, passages[index].id])];
    const nextIndex = passages.findIndex(({ id }) => !ids.includes(id));
    setCheckedIds(ids);
    if (nextIndex < 0) onClose();
    else setIndex(nextIndex);
  }
  return html`<section class="card" aria-label="Sampled passage">
    <header>
      <h2>Passage ${formatNumber(index + 1)} of ${formatNumber(passages.length)}</h2>
      <button class="small" disabled=${index === 0} onClick=${() => setIndex(index - 1)}>Previous <${Key} name="k" /></button>
      <button class="small" onClick=${onClose}>Leave <${Key} name="Escape" /></button>
    </header>
    <progress aria-label="Passages checked" value=${checkedIds.length} max=${passages.length} />
    <${Loaded} from=${detail}>${(passage) => html`
      <${PassageForm} key=${`${passage.id}:${passage.version}`} ...${{ layer, task, passage }} isLoading=${detail.loading} onSaved=${openNextPassage} onRefused=${detail.reload} />`}
    <//>
  </section>`;
}

function PassageText({ passage, wrong }) {
  const points = indexCodePoints(passage.text);
  const marks = passage.items.flatMap(({ id, label, ranges }) =>
    ranges.map(([start, end]) => ({ start, end, label, kind: wrong.includes(id) ? "removed" : "" })),
  );
  const renderPart = (className, start, end) => html`<span class=${className}><${Snippet}
    text=${points.slice(start - passage.offset, end - passage.offset)} offset=${start} marks=${marks} /></span>`;
  return html`<p class="passage sampled" tabindex="0">
    ${renderPart("outside", passage.offset, passage.start)}${renderPart("inside", passage.start, passage.end)}${renderPart("outside", passage.end, passage.offset + points.length)}
  </p>`;
}

function PassageForm({ layer, task, passage, isLoading, onSaved, onRefused }) {
  const [wrong, setWrong] = useState(passage.wrong);
  const [missing, setMissing] = useState(passage.missing);
  const [isSaving, setIsSaving] = useState(false);
  const isReady = canReview && !isLoading && !isSaving;
  const errorCount = wrong.length + Object.values(missing).reduce((sum, count) => sum + count, 0);

  async function saveCheck() {
    setIsSaving(true);
    const saved = await runWithErrorToast(() =>
      api.put(`quality/passages/${passage.id}/`, { version: passage.version, wrong, missing }),
    );
    setIsSaving(false);
    if (saved) onSaved();
    else onRefused();
  }
  useKeys("Sample", [{ keys: "n", label: "Save the check and go on", when: isReady, run: ignoreRepeats(saveCheck) }]);

  const points = indexCodePoints(passage.text);
  const quoteItem = ({ ranges }) =>
    ranges.map(([start, end]) => points.slice(start - passage.offset, end - passage.offset)).join(" ");
  const toggleWrong = ({ id }) => setWrong(wrong.includes(id) ? wrong.filter((other) => other !== id) : [...wrong, id]);
  const missingCounts = new Map(Object.entries(missing));
  const addMissing = (label, change) => setMissing({ ...missing, [label]: (missingCounts.get(label) ?? 0) + change });
  return html`<div class="progress-layout">
    <div class="stack tight">
      <${PassageText} passage=${passage} wrong=${wrong} />
      <p class="muted small">
        <a href=${buildRangeUrl(passage, layer)} target="_blank">${passage.note}</a>, as annotated when the sample was drawn.
        ${task !== "labels" && " Grey text is only context."}
      </p>
    </div>
    <fieldset class="stack" disabled=${!canReview}>
      <div class="row">
        <button class="primary" disabled=${!isReady} onClick=${ignoreRepeats(saveCheck)}>
          ${errorCount ? `Record ${formatCount(errorCount, "error")}` : "No errors"} <${Key} name="n" />
        </button>
      </div>
      <p class="muted">${passage.items.length ? INSTRUCTIONS[task] : "This passage has no annotations."}</p>
      <div class="sample-items">${passage.items.map(
        (item) => html`<label>
        <input type="checkbox" checked=${wrong.includes(item.id)} onChange=${() => toggleWrong(item)} />
        ${task !== "relations" && quoteItem(item)} <${LabelChip} label=${item.label} />
        ${item.value && html`<strong>${formatAssertionNames(item.value)}</strong>`}
      </label>`,
      )}</div>
      ${
        passage.missable_labels.length > 0 &&
        html`<p class="muted">Click a label once for each annotation that is missing.</p>
      <div class="row" role="group" aria-label="Missing annotations">${passage.missable_labels.map(
        (label) => html`<span class="row tight">
        <button class="small" aria-pressed=${missingCounts.get(label) > 0} onClick=${() => addMissing(label, 1)}>+ ${label}${missingCounts.get(label) > 0 && ` ×${missingCounts.get(label)}`}</button>
        ${missingCounts.get(label) > 0 && html`<button class="small quiet" aria-label=${`One fewer missing ${label}`} onClick=${() => addMissing(label, -1)}>−</button>`}
      </span>`,
      )}</div>`
      }
    </fieldset>
  </div>`;
}
