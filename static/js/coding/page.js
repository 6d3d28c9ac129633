// The coding page: a layer's distinct phrases by frequency, each of which is coded once.

import {
  api,
  buildProjectUrl,
  canReview,
  Empty,
  formatCount,
  formatNumber,
  formatPercent,
  html,
  KeyHelpButton,
  Loaded,
  mountPage,
  Pager,
  runWithErrorToast,
  showToast,
  useDebounced,
  useEffect,
  useKeys,
  useLayoutEffect,
  useLoad,
  useQuery,
  useRef,
  useState,
} from "../lib/index.js";
import { describeSharingProjects } from "../lexicon/sharing.js";
import { PhrasePanel } from "./phrase.js";

const PAGE_SIZE = 25;
const STATES = { open: "Open", decided: "Decided", incomplete: "Decided, with uncoded mentions" };

const getPhraseId = ({ label, phrase }) => JSON.stringify([label, phrase]);

function CodingPage() {
  const [query, setQuery] = useQuery({ layer: "", label: "", state: "open", q: "", page: 1 });
  const state = Object.hasOwn(STATES, query.state) ? query.state : "open";
  const q = useDebounced(query.q);
  const listing = useLoad("coding/phrases/", { ...query, state, q, page_size: PAGE_SIZE });
  const lexicon = useLoad("lexicon/").data;
  const [decisions, setDecisions] = useState([]); // the undo stack, which outlasts the queue's reloads
  const { data } = listing;
  useEffect(() => {
    if (data?.pending_note_count) listing.reload();
  }, [data]);

  function renderContent() {
    if (data.pending_note_count) {
      return html`<section class="card stack tight"><strong>Reading the notes…</strong>
        <progress aria-label="Notes read" value=${data.note_count - data.pending_note_count} max=${data.note_count} /></section>`;
    }
    return html`
      <${Coverage} coverage=${data.coverage} heldOutCount=${data.held_out_note_count} />
      <div class="tabs">${Object.entries(STATES).map(
        ([name, title]) => html`<button aria-pressed=${name === state} onClick=${() => setQuery({ state: name })}>
          ${title} <span class="muted">${formatNumber(data.coverage.phrase_counts[name])}</span></button>`,
      )}</div>
      <${PhraseQueue} ...${{ listing, state, decisions, setDecisions }} canDecide=${canReview && Boolean(lexicon) && !lexicon.read_only}
        onPage=${(page) => setQuery({ page })} />`;
  }
  return html`<div class="page coding">
    <header class="page-head">
      <div><h1>Coding</h1>
        <p>Code each phrase once. ${lexicon && html`Decisions go into the lexicon <a href=${buildProjectUrl("lexicon/", { kind: "code" })}>${lexicon.name}</a>, and later predictions follow them. ${describeSharingProjects(lexicon)}`}</p></div>
      <${KeyHelpButton} />
    </header>
    ${canReview && lexicon?.read_only && html`<p class="notice warn">${lexicon.read_only}</p>`}
    <div class="row">
      <input type="search" class="grow" aria-label="Filter phrases" placeholder="Filter phrases" value=${query.q}
        onInput=${({ target }) => setQuery({ q: target.value })} />
      <select aria-label="Label" value=${query.label} onChange=${({ target }) => setQuery({ label: target.value })}>
        <option value="">All labels</option>
        ${Object.entries(data?.terminologies ?? {}).map(([label, title]) => html`<option value=${label}>${label} (${title})</option>`)}
      </select>
      <select aria-label="Layer" value=${data?.layer ?? ""} onChange=${({ target }) => setQuery({ layer: target.value })}>
        ${!data && html`<option value="">Default layer</option>`}
        ${data?.layers.map((name) => html`<option value=${name}>Layer ${name}</option>`)}
      </select>
    </div>
    <${Loaded} from=${listing}>${renderContent}<//>
  </div>`;
}

function Coverage({ coverage, heldOutCount }) {
  const { mention_count: total, decided_count: decidedCount, linked_count: linkedCount } = coverage;
  return html`<section class="card coverage" aria-label="Coverage">
    <div class="stat"><strong>${formatPercent(decidedCount / (total || 1))}</strong> of mentions are decided</div>
    <div class="stack tight grow">
      <progress aria-label="Mentions decided" value=${decidedCount} max=${total || 1} />
      <span class="muted small">${formatNumber(decidedCount)} of ${formatCount(total, "mention")}.${
        heldOutCount > 0 && ` A locked test split keeps ${formatCount(heldOutCount, "note")} out of this page.`
      }</span>
    </div>
    <div class="stat"><strong>${formatPercent(linkedCount / (total || 1))}</strong> have a code</div>
  </section>`;
}

function PhraseQueue({ listing, state, decisions, setDecisions, canDecide, onPage }) {
  const { data } = listing;
  const entries = data.phrases.results;
  const [selectedId, setSelectedId] = useState(null);
  const [writeCount, setWriteCount] = useState(0);
  const [isBusy, setIsBusy] = useState(false);
  const isWriting = useRef(false); // `isBusy` changes only at the next render, which a second key press can precede
  const current = entries.find((entry) => getPhraseId(entry) === selectedId) ?? entries[0];
  const currentIndex = entries.indexOf(current);
  const lastDecision = decisions.at(-1);

  /** POST `body` to `path`, pass the response to `onSuccess`, and reload the list. Ignore calls during a write. */
  async function sendWrite(path, body, onSuccess) {
    if (isWriting.current) return;
    isWriting.current = true;
    setIsBusy(true);
    const response = await runWithErrorToast(() => api.post(path, body));
    if (response) onSuccess(response);
    isWriting.current = false;
    setIsBusy(false);
    setWriteCount((count) => count + 1);
    listing.reload();
  }
  function decidePhrase(concept, options) {
    const { label, phrase } = current;
    const body = { layer: data.layer, label, phrase, code: concept?.id ?? "", ...options };
    sendWrite("coding/decisions/", body, ({ undo, changed_count: changedCount }) => {
      const summary = `“${phrase}” is ${concept ? `${concept.id} ${concept.name}` : "not coded"}: ${formatCount(changedCount, "mention")} changed`;
      if (undo.change || undo.batch) setDecisions([...decisions, { undo, summary, phraseId: getPhraseId(current) }]);
      setSelectedId(getPhraseId(entries[currentIndex + 1] ?? current));
      if (state === "open") {
        const results = entries.filter((entry) => entry !== current);
        listing.setData({ ...data, phrases: { ...data.phrases, results } });
      }
    });
  }
  function undoDecision() {
    if (isWriting.current) return;
    setDecisions(decisions.slice(0, -1));
    sendWrite("coding/undo/", lastDecision.undo, ({ skipped_note_count: skippedCount }) => {
      setSelectedId(lastDecision.phraseId);
      showToast(skippedCount ? `Undone, except in ${formatCount(skippedCount, "note")} changed since.` : "Undone.");
    });
  }
  useKeys("Phrases", [
    {
      keys: ["j", "k"],
      label: "Next, previous phrase",
      when: current,
      run: (_, isBack) => setSelectedId(getPhraseId(entries[currentIndex + (isBack ? -1 : 1)] ?? current)),
    },
    { keys: ["u", "Mod+z"], label: "Undo", when: lastDecision, run: undoDecision },
  ]);
  useLayoutEffect(
    () => document.querySelector(".phrases .current")?.scrollIntoView({ block: "nearest" }),
    [selectedId],
  );

  const undoLine = html`<p class="row muted last-decision" role="status">
    ${lastDecision && html`${lastDecision.summary} <button class="small quiet" onClick=${undoDecision}>Undo <kbd>u</kbd></button>`}</p>`;
  const pager = html`<${Pager} data=${data.phrases} onPage=${onPage} />`;
  if (!current) {
    return html`${undoLine}<section class="card">
      ${listing.loading ? html`<p class="loading">Loading…</p>` : html`<${NoPhrases} data=${data} />`}${pager}</section>`;
  }
  return html`<div class="split left" aria-busy=${isBusy || listing.loading}>
    <div class="card flush"><ol class="plain phrases" aria-label="Phrases">${entries.map(
      (entry) => html`<li key=${getPhraseId(entry)}>
      <button class="quiet ${entry === current ? "current" : ""}" aria-current=${entry === current} onClick=${() => setSelectedId(getPhraseId(entry))}>
        <span class="truncate">${entry.phrase}</span>
        <span class="muted small grow truncate">${entry.decision === "" ? "not coded" : entry.decision}</span>
        <span class="num">${formatNumber(entry.count)}</span>
      </button></li>`,
    )}</ol>${pager}</div>
    <div class="stack tight">${undoLine}
      <${PhrasePanel} key=${JSON.stringify([data.layer, state, current.label, current.phrase])} entry=${current} layer=${data.layer}
        isPrediction=${data.is_prediction} keepsByDefault=${state === "incomplete"} writeCount=${writeCount} onDecide=${canDecide && decidePhrase} />
    </div>
  </div>`;
}

function NoPhrases({ data }) {
  if (data.coverage.mention_count) return html`<${Empty} title="No phrase is waiting here" />`;
  if (data.note_count && !Object.keys(data.terminologies).length) {
    return html`<${Empty} title="No span label has a terminology">
      <p>Choose one for a label in <a href=${buildProjectUrl("schema/")}>the schema</a>, or import one into <a href=${buildProjectUrl("lexicon/")}>the lexicon</a>.</p><//>`;
  }
  return html`<${Empty} title="This layer has no mentions to code">
    <p>Annotate some notes, or predict from <a href=${buildProjectUrl()}>the overview</a>.</p><//>`;
}

mountPage(CodingPage);
