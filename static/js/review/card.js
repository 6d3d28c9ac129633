// Shows the current finding: its change, reason, context and supporting occurrences.

import { canReview, formatNumber, html, Key, useDebounced, useLoad } from "../lib/index.js";
import { ignoreRepeats } from "./repeat-guards.js";
import {
  BeforeAndAfter,
  buildRangeUrl,
  formatAssertionNames,
  formatLikelihood,
  KindBadge,
  LabelOrNone,
  OccurrenceLine,
  Passage,
  RemovalWarning,
} from "./change.js";
import { Opinion } from "./second-opinion.js";
import { TriggerTerms } from "./terms.js";

export const buildFindingUrl = (item, list) => buildRangeUrl(item, item.layer, list.against);

function SupportingOccurrences({ item, onPhrase }) {
  const id = useDebounced(item.id, 120);
  const request = useLoad(item.places > 0 && id === item.id ? `findings/${id}/places/` : null);
  const occurrences = request.loading ? [] : (request.data?.results ?? []);
  return (
    (item.places > 0 || onPhrase) &&
    html`<section class="card flush backing" aria-label="Evidence">
    <header>
      <h2>${item.places ? "How other places are annotated" : "In the other notes"}</h2>
      ${onPhrase && html`<button class="small" onClick=${onPhrase}>Every place of these words <${Key} name="w" /></button>`}
    </header>
    <ul class="list preview">${occurrences.map(
      (occurrence) => html`<li>
      <span>
        <${OccurrenceLine} item=${occurrence} contextLengths=${[38, 46]} />
        ${item.task !== "concepts" && occurrence.label && html` <strong class="value">${formatAssertionNames(occurrence.label)}</strong>`}
      </span>
      <a class="small truncate" href=${buildRangeUrl(occurrence, item.layer)}>${occurrence.note}</a>
    </li>`,
    )}</ul>
  </section>`
  );
}

/** Render the proposed fix of `item` and its alternatives. `selected` is null for the proposed fix. */
function FixSelector({ item, selected, onSelect }) {
  return html`<div class="row fixes" role="group" aria-label="Fixes">
    <span class="muted small">Other fixes <${Key} name="r" /></span>
    ${[null, ...item.alternatives].map(
      (
        alternative,
      ) => html`<button class="small" aria-pressed=${alternative === selected} onClick=${ignoreRepeats(() => onSelect(alternative))}>
      ${formatAssertionNames((alternative ?? item).action)}
    </button>`,
    )}
  </div>`;
}

/** Render the finding `item`. `alternative` is the fix that is previewed and accepted, or null for the proposed one. */
export function FindingCard({ item, alternative, list, actions, stoppingScore }) {
  const renderButton = (run, name, key, style = "", title = null) =>
    html`<button class=${style} title=${title} onClick=${ignoreRepeats(run)}>${name} <${Key} name=${key} /></button>`;
  const { action, before, after, takes } = alternative ?? item;
  const previewed = { ...item, before, after, takes };
  return html`<div class="stack">
    <article class="card finding" data-finding=${item.id} aria-label="Current possible error">
      <header>
        <div class="row"><${KindBadge} item=${item} /><${LabelOrNone} label=${item.label} /><a href=${buildFindingUrl(item, list)}>${item.note}</a></div>
        ${item.score < stoppingScore && html`<span class="badge warn">Past the stopping point</span>`}
        <span class="muted" title="The estimated chance that this is an error, given your decisions so far">${formatLikelihood(item.score)} likely an error</span>
      </header>
      <div class="stack tight" aria-live="polite">
        <h2>${formatAssertionNames(action)}</h2>
        <p class="reason">${formatAssertionNames(item.reason)}</p>
      </div>
      <${BeforeAndAfter} item=${previewed} />
      <${RemovalWarning} item=${previewed} />
      <div class="row">
        ${actions.accept && renderButton(actions.accept, "Accept", "a", "primary", "Make the proposed change")}
        ${canReview && renderButton(actions.dismiss, "Dismiss", "d", "", "Keep the annotation as it is")}
        ${renderButton(actions.open, "Open note", "o")}
        ${canReview && renderButton(actions.dismissAsEngineError, "Text was misread", "e", "quiet", "Dismiss, and see how the program read these words, such as a misspelling or an abbreviation")}
        <span class="grow" />
        ${actions.pattern && renderButton(actions.pattern, `Review all ${formatNumber(item.alike)} like this`, "p", "alike")}
      </div>
      ${item.alternatives.length > 0 && html`<${FixSelector} item=${item} selected=${alternative} onSelect=${actions.selectFix} />`}
      ${item.opinion && !alternative && html`<${Opinion} opinion=${item.opinion} />`}
      ${item.topic && html`<${TriggerTerms} key=${item.key} item=${item} onAdded=${actions.dismissForTerm} />`}
      <${Passage} item=${item} />
    </article>
    <${SupportingOccurrences} item=${item} onPhrase=${actions.phrase} />
  </div>`;
}
