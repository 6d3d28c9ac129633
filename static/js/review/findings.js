// Lists the findings beside the current one, and binds the keys that decide it.

import { canManage, canReview, formatNumber, html, Key, Pager, useKeys, useState } from "../lib/index.js";
import { ignoreRepeats } from "./repeat-guards.js";
import { buildFindingUrl, FindingCard } from "./card.js";
import { formatAssertionNames, formatLikelihood, KindBadge, ResultLine } from "./change.js";
import { Verdict } from "./history.js";
import { scrollIntoView } from "./patterns.js";
import { PAGE_SIZE } from "./queue.js";
import { OpinionBadge } from "./second-opinion.js";

function FindingRow({ item, current, isGrouped, onChoose }) {
  const isPattern = isGrouped && item.alike > 1;
  return html`<li class=${current ? "current" : ""} ref=${current ? scrollIntoView : null}>
    <button aria-current=${current} tabindex=${current ? 0 : -1} onClick=${(event) => {
      event.currentTarget.blur();
      onChoose();
    }}>
      <span class="row">
        <${KindBadge} item=${item} />${isPattern && html`<span class="badge accent" title=${`${formatNumber(item.alike)} places need this same fix`}>×${formatNumber(item.alike)}</span>`}
        <span class="grow truncate small muted">${item.note}</span>
        ${item.opinion && html`<${OpinionBadge} opinion=${item.opinion} />`}
        <span class="small muted num">${formatLikelihood(item.score)}</span>
      </span>
      <span class="truncate">${item.task === "concepts" ? html`<${ResultLine} item=${item} contextLengths=${[16, 40]} />` : formatAssertionNames(item.action)}</span>
    </button>
  </li>`;
}

/** Render the findings of `queue`. `stoppingScore`, if set, is the score below which stopping is recommended. */
export function Findings({ queue, list, stoppingScore, onPattern, onPhrase }) {
  const item = queue.current;
  // The selected fix is identified by its edits, because a new run may reorder a finding's alternatives.
  const getFixKey = (fix) => JSON.stringify([item.key, fix?.edits]);
  const [selectedKey, setSelectedKey] = useState(null);
  const alternative = item.alternatives.find((fix) => getFixKey(fix) === selectedKey) ?? null;
  // A key can arrive before the next finding is rendered, when `item` is no longer the current one.
  const createDecisionHandler = (verdict) => () =>
    queue.current &&
    queue.decideFinding(verdict, verdict === "accepted" && queue.current === item ? alternative : null);
  const actions = {
    accept: (item.kind === "schema" ? canManage : canReview) && createDecisionHandler("accepted"),
    dismiss: createDecisionHandler("dismissed"),
    dismissAsEngineError: createDecisionHandler("engine"),
    selectFix: (fix) => setSelectedKey(getFixKey(fix)),
    dismissForTerm: ({ key }) => queue.current?.key === key && queue.decideFinding("dismissed"),
    open: () => queue.runAfterSaving(() => location.assign(buildFindingUrl(item, list))),
    pattern: item.alike > 1 && (() => queue.runAfterSaving(() => onPattern(item))),
    phrase: item.phrase && !list.against && (() => queue.runAfterSaving(() => onPhrase(item))),
  };
  useKeys("Possible errors", [
    {
      keys: "a",
      label: "Accept the change",
      permitted: canReview,
      when: Boolean(actions.accept),
      run: ignoreRepeats(actions.accept),
    },
    {
      keys: "r",
      label: "Preview the next other fix",
      when: item.alternatives.length > 0,
      run: () => actions.selectFix(item.alternatives[item.alternatives.indexOf(alternative) + 1]),
    },
    { keys: "d", label: "Dismiss: the annotation is right", permitted: canReview, run: ignoreRepeats(actions.dismiss) },
    {
      keys: "e",
      label: "Dismiss: the program misread the text",
      permitted: canReview,
      run: ignoreRepeats(actions.dismissAsEngineError),
    },
    { keys: ["o", "Enter"], label: "Open the note", run: actions.open },
    { keys: "p", label: "Review all like this", when: Boolean(actions.pattern), run: actions.pattern },
    { keys: "w", label: "Every place of these words", when: Boolean(actions.phrase), run: actions.phrase },
    { keys: ["j", "ArrowDown"], label: "Next possible error", run: () => queue.moveSelection(1) },
    { keys: ["k", "ArrowUp"], label: "Previous possible error", run: () => queue.moveSelection(-1) },
  ]);
  const { rows, pageNumber, count, more } = queue;
  const stoppingIndex = rows.findLastIndex((row) => !(row.score < stoppingScore)) + 1;
  return html`<div class="inbox">
    <div class="card flush queue">
      <ol aria-label="Possible errors, likeliest first">
        ${rows.flatMap((row, index) => [
          index === stoppingIndex &&
            html`<li key="stop" class="stopping-point">Stopping point: under ${formatLikelihood(stoppingScore)} of those below are real errors</li>`,
          html`<${FindingRow} key=${row.key} item=${row} current=${index === queue.index} isGrouped=${queue.isGrouped} onChoose=${() => queue.moveSelection(index - queue.index)} />`,
        ])}
      </ol>
      ${
        (more || pageNumber > 1) &&
        html`<footer>
        <${Pager} data=${{ page: pageNumber, page_size: PAGE_SIZE, count, results: rows.slice(0, PAGE_SIZE), has_next: more }} onPage=${(nextPage) => queue.openPage(nextPage)} />
      </footer>`
      }
    </div>
    <${FindingCard} ...${{ item, alternative, list, actions, stoppingScore }} />
  </div>`;
}

/** Render the last decision of `queue`, with an Undo button. */
export function LastDecision({ queue }) {
  const lastDecision = queue.decided.at(-1);
  useKeys("Possible errors", [
    {
      keys: ["u", "Mod+z"],
      label: "Undo the last decision",
      permitted: canReview,
      when: Boolean(lastDecision),
      run: ignoreRepeats(() => queue.undo()),
    },
  ]);
  return html`<div class="row last-decision" role="status" aria-busy=${queue.saving}>
    ${
      lastDecision &&
      html`
      <${Verdict} verdict=${lastDecision.verdict} /><span class="truncate muted" title=${formatAssertionNames(lastDecision.title)}>${formatAssertionNames(lastDecision.title)}</span>
      <button class="small" onClick=${ignoreRepeats(() => queue.undo())}>Undo <${Key} name="u" /></button>`
    }
  </div>`;
}
