// The word queue page: unknown words, ambiguous acronyms and uncovered phrases, ordered by effect.

import {
  buildProjectUrl,
  canReview,
  Empty,
  formatCount,
  formatNumber,
  formatPercent,
  formatRelativeTime,
  html,
  KeyHelpButton,
  Loaded,
  mountPage,
  useEffect,
  useJob,
  useKeys,
  useLayoutEffect,
  useLoad,
  useMemo,
  useQuery,
  useState,
} from "../lib/index.js";
import { describeSharingProjects } from "../lexicon/sharing.js";
import { Acronym } from "./acronym.js";
import { getGroupId, WordQueue } from "./queue.js";
import { UnknownWord } from "./unknown.js";

const QUEUES = { all: "All", unknown: "Unknown words", acronyms: "Ambiguous acronyms", phrases: "Phrases" };
const STATES = { open: "Open", skipped: "Skipped", name: "Names", settled: "Settled" };
const ITEM_KINDS = { unknown: "word", acronyms: "acronym", phrases: "phrase" };

function countWaiting({ waiting }, queueName, state) {
  const counts = queueName === "all" ? Object.values(waiting) : [waiting[queueName]];
  return counts.reduce((total, byState) => total + byState[state], 0);
}

function WordsPage() {
  const [query, setQuery] = useQuery({ queue: "all", state: "open", q: "" });
  const name = Object.hasOwn(QUEUES, query.queue) ? query.queue : "all";
  const [, rerender] = useState();
  const queue = useMemo(
    () => new WordQueue({ queue: name, state: query.state, q: query.q }, () => rerender({})),
    [name, query.state, query.q],
  );
  const lexicon = useLoad("lexicon/").data;
  const scanJob = useJob(() => queue.reload());
  const { coverage } = queue;
  useEffect(() => {
    if (queue.job) scanJob.follow(queue.job);
  }, [queue.job?.id]);
  useEffect(() => {
    const preventUnload = (event) =>
      queue.saving && queue.decisions.some(({ undo }) => !undo) && event.preventDefault();
    addEventListener("beforeunload", preventUnload);
    return () => removeEventListener("beforeunload", preventUnload);
  }, [queue]);

  const renderScanButton = (text, style) =>
    canReview &&
    html`<button class=${style} disabled=${scanJob.busy} onClick=${() => scanJob.start("words/scan/")}>${text}</button>`;
  return html`<div class="page words" aria-busy=${queue.saving}>
    <header class="page-head">
      <div><h1>Word queue</h1>
        <p>Say what unknown words and abbreviations mean. ${lexicon && html`Decisions go into the lexicon <a href=${buildProjectUrl("lexicon/")}>${lexicon.name}</a>. ${describeSharingProjects(lexicon)} `}Names and contexts stay in this project.</p></div>
      <${KeyHelpButton} />
      ${coverage?.scanned && renderScanButton("Scan again", "")}
    </header>
    ${canReview && lexicon?.read_only && html`<p class="notice warn">${lexicon.read_only}</p>`}
    ${scanJob.unfinished && html`<section class="card">${scanJob.view}</section>`}
    <${Loaded} from=${{ data: lexicon && queue.groups, error: queue.error, reload: () => queue.reload() }}>${() => html`
      ${coverage.scanned && html`<${Coverage} coverage=${coverage} decided=${queue.decisions.length} />`}
      <div class="row between">
        <div class="tabs">${Object.entries(QUEUES).map(
          ([key, title]) => html`<button aria-pressed=${key === name}
          onClick=${() => setQuery({ queue: key, state: "open" })}>${title} <span class="muted">${formatNumber(countWaiting(coverage, key, "open"))}</span></button>`,
        )}</div>
        ${query.q && html`<span>Words with <strong>${query.q}</strong> <button class="small" onClick=${() => setQuery({ q: "" })}>Show all</button></span>`}
        <div class="segmented">${Object.entries(STATES).map(
          ([state, title]) => html`<button class="small" aria-pressed=${state === query.state}
          onClick=${() => setQuery({ state })}>${title} ${formatNumber(countWaiting(coverage, name, state))}</button>`,
        )}</div>
      </div>
      ${
        coverage.scanned || queue.groups.length || queue.decisions.length
          ? html`<${QueueView} queue=${queue} lexicon=${lexicon} />`
          : html`<section class="card"><${Empty} title="The notes have not been scanned yet">
            <p>A scan lists unknown words, ambiguous acronyms and clinical phrases that match no term. Those that would change the most predictions come first.</p>${renderScanButton("Scan the notes", "primary")}
          <//></section>`
      }`}<//>
  </div>`;
}

function Coverage({ coverage, decided }) {
  const { words, known, known_at_scan: knownAtScan, notes, scanned, predictions_changed: changedCount } = coverage;
  return html`<section class="card coverage" aria-label="Coverage">
    <div class="stat"><strong>${formatPercent(words ? known / words : 1, words > 100_000 ? 3 : 1)}</strong> of ${formatCount(words, "word")} are known</div>
    <div class="stack tight grow">
      <progress aria-label="Share of the unknown occurrences that is decided" value=${known - knownAtScan} max=${words - knownAtScan || 1} />
      <span class="muted small">${formatNumber(known - knownAtScan)} of ${formatCount(words - knownAtScan, "unknown occurrence")} decided since ${formatCount(notes, "note")} ${notes === 1 ? "was" : "were"} scanned, ${formatRelativeTime(scanned)}</span>
    </div>
    <div class="stat"><strong>${formatNumber(decided)}</strong> decided on this visit</div>
    <div class="stat" title="Estimated from a sample of each word's occurrences"><strong>${formatNumber(changedCount)}</strong> rule predictions changed so far</div>
  </section>`;
}

function QueueView({ queue, lexicon }) {
  const { groups, current } = queue;
  const lastDecision = queue.decisions.at(-1);
  useKeys("Queue", [
    {
      keys: ["j", "k", "ArrowDown", "ArrowUp"],
      displayKeys: ["j", "k"],
      label: "Next, previous word",
      when: current,
      run: (_, index) => queue.selectIndex(groups.indexOf(current) + (index % 2 ? -1 : 1)),
    },
    { keys: ["u", "Mod+z"], label: "Undo", permitted: canReview, run: () => queue.undo() },
  ]);
  useLayoutEffect(() => document.querySelector(".waiting .current")?.scrollIntoView({ block: "nearest" }), [current]);
  const undoLine = html`<p class="row muted last" role="status">
    ${lastDecision && html`${lastDecision.summary}${lastDecision.effect > 0 && `: about ${formatCount(lastDecision.effect, "prediction")} changed`} <button class="small quiet" onClick=${() => queue.undo()}>Undo <kbd>u</kbd></button>`}</p>`;
  if (!current) {
    return html`<section class="card">${
      queue.saving
        ? html`<p class="loading">Loading…</p>`
        : html`<${Empty} title="Nothing is waiting here">
      ${queue.filters.q && html`<p>It may be newer than the last scan. <a href=${buildProjectUrl("lexicon/", { q: queue.filters.q })}>Add it to the lexicon</a>.</p>`}
      <p>Rules use your decisions the next time you predict, and models once they are <a href=${buildProjectUrl()}>trained again</a>.</p><//>`
    }</section>${undoLine}`;
  }
  const View = current.queue === "acronyms" ? Acronym : UnknownWord;
  return html`<div class="split left">
    <div class="card flush"><p class="row between muted small waiting-head"><span>Word</span><span>Predictions to change</span></p>
    <ol class="plain waiting" aria-label="Waiting words">${groups.map(
      (group, index) => html`<li key=${getGroupId(group)}>
      <button class="quiet ${group === current ? "current" : ""}" aria-current=${group === current} onClick=${() => queue.selectIndex(index)}>
        <span class="truncate">${group.variants[0].word}${group.variants.length > 1 && html` <span class="muted small">+${group.variants.length - 1}</span>`}</span>
        <span class="muted small grow kind">${ITEM_KINDS[group.queue]}</span>
        <span class="num" title="Occurs ${formatCount(group.count, "time")}">${formatNumber(group.effect || null)}</span>
      </button></li>`,
    )}</ol></div>
    <div class="stack"><${View} key=${getGroupId(current)} queue=${queue} group=${current} lexicon=${lexicon} />${undoLine}</div>
  </div>`;
}

mountPage(WordsPage);
