// The page Possible errors, which the code and the URL call the inbox.

import {
  canReview,
  formatNumber,
  formatRelativeTime,
  html,
  KeyHelpButton,
  mountPage,
  TASKS,
  Term,
  useEffect,
  useJob,
  useKeys,
  useLoad,
  useQuery,
  useState,
} from "../lib/index.js";
import { preventKeyRepeat } from "./repeat-guards.js";
import { TokenAnalysisPanel } from "./token-analysis.js";
import { getKindName } from "./change.js";
import { EncoderCheckDialog } from "./encoder-check.js";
import { Findings, LastDecision } from "./findings.js";
import { announceDecision, History, undoDecision } from "./history.js";
import { CompareDialog, CorrectedCopyNotice, findCheckableLayer, GOLD, ListChoice } from "./lists.js";
import { NoFindings } from "./no-findings.js";
import { PatternDialog, Patterns } from "./patterns.js";
import { PhraseDialog } from "./phrase.js";
import { Progress } from "./progress.js";
import { useQueue } from "./queue.js";
import { SecondOpinionDialog, useSecondOpinion } from "./second-opinion.js";

const TABS = { findings: "To review", patterns: "Groups", history: "Decided", progress: "Progress" };
const NO_FILTERS = { task: "", kind: "", label: "", note: "" };
const STAGES = {
  checks: "from the basic checks",
  quick: "from a quick check",
  full: "from a full check",
  comparison: "between the two layers",
};
const POLL_INTERVAL_MS = 1500;

function Filter({ name, all: allLabel, counts = {}, formatValue = String, query, setQuery }) {
  const values = Object.entries({ ...(query[name] && { [query[name]]: 0 }), ...counts });
  return html`<select aria-label=${allLabel} value=${query[name]} onChange=${({ target }) => {
    setQuery({ [name]: target.value });
    target.blur();
  }}>
    <option value="">${allLabel}</option>
    ${values.map(([value, count]) => html`<option value=${value}>${formatValue(value)} (${formatNumber(count)})</option>`)}
  </select>`;
}

/** Render the switch between substantive and cosmetic findings, with their counts from `summary`. */
function ScopeChoice({ summary, scope, onChoose }) {
  const renderButton = (value, name, count, title) =>
    html`<button title=${title} aria-pressed=${scope === value} onClick=${(event) => {
      event.currentTarget.blur();
      onChoose(value);
    }}>${name} <span class="num">${formatNumber(count)}</span></button>`;
  return html`<div class="segmented" role="group" aria-label="What the fixes change">
    ${renderButton("meaning", "Affects meaning", summary?.substantive, "Fixes that change what is annotated")}
    ${renderButton("cosmetic", "Minor", summary?.cosmetic, "Fixes to spaces, punctuation, “a” or “the”, and duplicates")}
  </div>`;
}

/** Render the number of open findings in `summary`, with the likely ones, which the overview counts. */
function ListSize({ summary: { substantive, cosmetic, likely } }) {
  const unlikelyCount = substantive + cosmetic - likely;
  if (unlikelyCount === 0) return `${formatNumber(likely)} to review`;
  return html`${formatNumber(likely)} <${Term} name="likelyError">likely<//> and ${formatNumber(unlikelyCount)} unlikely`;
}

function InboxPage() {
  const [query, setQuery] = useQuery({ tab: "findings", layer: "", against: "", scope: "", ...NO_FILTERS });
  const list = { layer: query.layer, against: query.against };
  const { task, kind, label, note } = query;
  const filters = { ...list, task, kind, label, note, cosmetic: query.scope === "cosmetic" };
  const [round, setRound] = useState(0);
  const [dialog, setDialog] = useState(null);
  const reloadSummary = () => setRound((count) => count + 1);
  const queue = useQueue(filters, reloadSummary);
  const summaryState = useLoad("findings/summary/", { ...filters, round });
  const summary = summaryState.data;
  const validationJob = useJob(() => {
    reloadSummary();
    queue.reload();
  });
  const secondOpinion = useSecondOpinion(queue);
  const checkedLayer = list.against ? null : findCheckableLayer(summary, list.layer);
  const editedLayer = checkedLayer?.corrected ?? (list.layer || GOLD);
  const loadError = queue.error ?? summaryState.error;
  const isPolling = validationJob.busy || Boolean(summary?.retraining);

  useEffect(() => {
    if (summary?.job) validationJob.follow(summary.job);
  }, [summary?.job?.id]);
  useEffect(() => {
    if (summary?.run && round > 0) queue.reload();
  }, [summary?.run?.id]);
  useEffect(() => {
    const timer = isPolling && setInterval(reloadSummary, POLL_INTERVAL_MS);
    return () => clearInterval(timer);
  }, [isPolling]);
  // With no choice made yet, do not open on an empty list.
  useEffect(() => {
    const hasOnlyCosmetic = summary?.substantive === 0 && summary.cosmetic > 0;
    if (hasOnlyCosmetic && !query.scope && queue.decided.length === 0) setQuery({ scope: "cosmetic" });
  }, [summary]);
  useKeys("Possible errors", [
    {
      keys: ["1", "2", "3", "4"],
      displayKeys: "1–4",
      label: "Change tab",
      run: (_, index) => setQuery({ tab: Object.keys(TABS)[index] }),
    },
  ]);

  function handleDecision(decision) {
    queue.recordDecision(decision);
    announceDecision(decision, () => undoDecision(decision).then(() => queue.handleExternalUndo(decision)));
  }
  function startCheck() {
    if (list.against) return validationJob.start("comparisons/", list);
    setQuery({ scope: "meaning" });
    return validationJob.start("validate/", { layer: editedLayer });
  }
  const closeDialog = () => setDialog(null);
  const showPattern = ({ pattern, title }) =>
    setDialog(
      html`<${PatternDialog} ...${{ list, pattern, title }} onDecided=${handleDecision} onClose=${closeDialog} />`,
    );
  const showPhrase = ({ phrase }) =>
    setDialog(
      html`<${PhraseDialog} phrase=${phrase} layer=${editedLayer} onlyDone onFixed=${handleDecision} onClose=${closeDialog} />`,
    );
  const chooseList = (selectedList) => setQuery({ ...selectedList, ...NO_FILTERS, scope: "" });
  function followCheck(selectedList, job) {
    chooseList(selectedList);
    validationJob.follow(job);
    reloadSummary();
  }
  const showCompareDialog = () => setDialog(html`<${CompareDialog} onStarted=${followCheck} onClose=${closeDialog} />`);
  const showEncoderDialog = () =>
    setDialog(html`<${EncoderCheckDialog} layer=${editedLayer} encoders=${summary.encoders}
      onStarted=${(job) => followCheck(list, job)} onClose=${closeDialog} />`);
  const showOpinionDialog = () =>
    setDialog(html`<${SecondOpinionDialog} host=${secondOpinion.host} rows=${queue.rows} current=${queue.current}
      onStarted=${secondOpinion.job.follow} onClose=${closeDialog} />`);
  const isFiltered = Object.keys(NO_FILTERS).some((name) => query[name]);
  const lastDecision = queue.decided.at(-1);
  const filterProps = { query, setQuery };
  const chooseScope = (scope) => setQuery({ scope });

  const panels = {
    findings() {
      if (queue.current)
        return html`<${Findings} queue=${queue} list=${list} stoppingScore=${summary?.advice?.min_score} onPattern=${showPattern} onPhrase=${showPhrase} />`;
      if (!queue.items || queue.count > 0 || !summary || (summaryState.loading && !isPolling))
        return !loadError && html`<p class="loading" role="status">Loading…</p>`;
      return html`<section class="card"><${NoFindings} summary=${summary} layer=${list.layer || GOLD} isFiltered=${isFiltered} onClear=${() => setQuery(NO_FILTERS)} onScope=${chooseScope} onList=${chooseList} /></section>`;
    },
    patterns: () => html`<${Patterns} filters=${filters} round=${round} onOpen=${showPattern} />`,
    history: () => html`<${History} round=${round} onUndone=${(decision) => queue.handleExternalUndo(decision)} />`,
    progress: () => html`<${Progress} key=${editedLayer} layer=${editedLayer} round=${round} />`,
  };
  return html`<div class="page review" onKeyDown=${preventKeyRepeat}>
    <header class="page-head">
      <div class="row headline">
        <h1>Possible errors</h1>
        <p>${summary?.run && html`<${ListSize} summary=${summary} />, ${STAGES[summary.run.stage]}, ${formatRelativeTime(summary.run.at)}`}</p>
        ${summary?.retraining && html`<span class="badge accent" role="status" title="The rest of the list is put in a new order when this ends">Learning from your fixes</span>`}
      </div>
      <${KeyHelpButton} />
      ${summary && html`<${ListChoice} list=${list} summary=${summary} onChoose=${chooseList} />`}
      ${
        canReview &&
        html`
        ${secondOpinion.host && html`<button disabled=${!queue.current || secondOpinion.job.busy} onClick=${showOpinionDialog}>Second opinion…</button>`}
        <button onClick=${showCompareDialog}>Compare layers</button>
        ${!list.against && summary?.encoders.length > 0 && html`<button disabled=${isPolling} onClick=${showEncoderDialog}>With an encoder…</button>`}
        <button class=${queue.current ? "" : "primary"} disabled=${isPolling} onClick=${startCheck}>
          ${list.against ? "Compare again" : "Check for errors"}
        </button>`
      }
    </header>
    ${validationJob.unfinished && html`<div class="card">${validationJob.view}</div>`}
    ${secondOpinion.job.unfinished && html`<div class="card">${secondOpinion.job.view}</div>`}
    ${checkedLayer?.corrected && html`<${CorrectedCopyNotice} ...${checkedLayer} />`}
    <div class="row toolbar">
      <div class="tabs">${Object.entries(TABS).map(
        ([tab, name]) => html`
        <button aria-pressed=${query.tab === tab} onClick=${({ target }) => {
          setQuery({ tab });
          target.blur();
        }}>${name}</button>`,
      )}
      </div>
      ${
        ["findings", "patterns"].includes(query.tab) &&
        html`
        <${ScopeChoice} summary=${summary} scope=${query.scope || "meaning"} onChoose=${chooseScope} />
        <${Filter} name="task" all="All tasks" counts=${summary?.tasks} formatValue=${(task) => TASKS[task] ?? task} ...${filterProps} />
        <${Filter} name="kind" all="All kinds" counts=${summary?.kinds} formatValue=${getKindName} ...${filterProps} />
        <${Filter} name="label" all="All labels" counts=${summary?.labels} ...${filterProps} />
        ${query.note && html`<button aria-pressed="true" onClick=${() => setQuery({ note: "" })}>One note only ✕</button>`}`
      }
      <${LastDecision} queue=${queue} />
    </div>
    ${
      loadError &&
      html`<div class="notice bad row" role="alert">
      <span class="grow">${loadError.message}</span><button class="small" onClick=${() => queue.refresh()}>Try again</button>
    </div>`
    }
    ${(panels[query.tab] ?? panels.findings)()}
    ${query.tab === "findings" && lastDecision?.verdict === "engine" && lastDecision.item && html`<${TokenAnalysisPanel} key=${lastDecision.item.id} item=${lastDecision.item} />`}
    ${dialog}
  </div>`;
}

mountPage(InboxPage);
