// The queue page: the notes that this user has to annotate or adjudicate.

import {
  buildNoteUrl,
  Empty,
  formatCount,
  formatNumber,
  html,
  Key,
  Loaded,
  mountPage,
  Pager,
  requestConfirmation,
  showToast,
  undoBatch,
  useJob,
  useKeys,
  useLoad,
  useQuery,
} from "../lib/index.js";

function QueuePage() {
  const [query, setQuery] = useQuery({ page: 1 });
  const queue = useLoad("queue/", query);
  const isAdjudicating = queue.data?.purpose === "adjudicate";
  const buildQueueUrl = (note) => buildNoteUrl(note.id, { queue: 1 });
  const firstNote = queue.data?.notes.results[0];
  const acceptJob = useJob(
    ({ result }) => {
      const undoAccept = () => undoBatch(result.batch).then(queue.reload);
      const parts = [
        `${formatCount(result.settled, "note")} had no dispute and went to gold.`,
        result.disputed > 0 && `Left to decide: ${formatNumber(result.disputed)}.`,
        result.single > 0 && `With a task that only one annotator did: ${formatNumber(result.single)}.`,
      ];
      showToast(parts.filter(Boolean).join(" "), {
        action: result.changed ? { label: "Undo", run: undoAccept } : undefined,
      });
      queue.reload();
    },
    { name: "team.accept_all_agreed" },
  );
  async function acceptSingle() {
    const isConfirmed = await requestConfirmation({
      title: "Accept work that only one annotator did?",
      message:
        "It goes to gold without a second opinion, along with all that is agreed. Disputed notes stay here. You can undo this.",
      action: "Accept",
    });
    if (isConfirmed) acceptJob.start("accept-agreed/", { include_single: true });
  }
  useKeys("Queue", [
    {
      keys: "n",
      label: "Open the next note",
      when: Boolean(firstNote),
      run: () => location.assign(buildQueueUrl(firstNote)),
    },
  ]);

  return html`<div class="page narrow">
    <header class="page-head">
      <div><h1>My queue</h1>${queue.data && html`<p>${describeQueue(queue.data)}</p>`}</div>
      ${
        firstNote &&
        html`<div class="row">
        ${
          isAdjudicating &&
          html`<button disabled=${acceptJob.busy} onClick=${() => acceptJob.start("accept-agreed/")}>Accept all that is agreed</button>
          <button disabled=${acceptJob.busy} onClick=${acceptSingle}>Accept single work too…</button>`
        }
        <a class="button primary" href=${buildQueueUrl(firstNote)}>Next note <${Key} name="n" /></a>
      </div>`
      }
    </header>
    ${acceptJob.unfinished && html`<div class="card">${acceptJob.view}</div>`}
    <${Loaded} from=${queue}>${({ notes }) =>
      notes.results.length
        ? html`<section class="card flush">
      <ul class="list">${notes.results.map(
        (note) => html`<li class="row between" key=${note.id}>
        <a href=${buildQueueUrl(note)}>${note.name}</a>${note.seeded_from && html`<span class="badge">pre-annotated</span>`}
      </li>`,
      )}</ul>
    </section>
    <${Pager} data=${notes} onPage=${(page) => setQuery({ page })} />`
        : html`<div class="card"><${Empty} title="Nothing waits for you">
      ${isAdjudicating ? "A note comes here once all its annotators have marked it done." : "A manager can assign you more notes."}
    <//></div>`}<//>
  </div>`;
}

function describeQueue({ purpose, finished, notes }) {
  const remainingText = `${formatCount(notes.count, "note")}${notes.count_is_exact ? "" : " and more"}`;
  return purpose === "adjudicate"
    ? `${remainingText} on which to settle the annotators' disagreements.`
    : `${remainingText} to annotate, and ${formatNumber(finished)} finished.`;
}

mountPage(QueuePage);
