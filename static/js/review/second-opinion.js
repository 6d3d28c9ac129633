// Asks the language model for a second opinion on findings, and shows its answers.

import {
  api,
  canReview,
  formatCount,
  formatNumber,
  FormDialog,
  html,
  showToast,
  useEffect,
  useJob,
  useLoad,
} from "../lib/index.js";

const ANSWERS = {
  accept: { name: "Would accept", tone: "good" },
  dismiss: { name: "Would dismiss", tone: "warn" },
  unsure: { name: "Is unsure", tone: "" },
};
const NO_ANSWER = { name: "No answer", tone: "bad" };
const ROW_COUNTS = [10, 20, 40];

export function OpinionBadge({ opinion }) {
  const { name, tone } = ANSWERS[opinion.answer] ?? NO_ANSWER;
  return html`<span class="badge ${tone}" title="The language model’s second opinion">${name}</span>`;
}

export function Opinion({ opinion }) {
  return html`<section class="opinion stack tight" aria-label="Second opinion">
    <p class="row"><span class="muted small">Second opinion from ${opinion.model}</span><${OpinionBadge} opinion=${opinion} /></p>
    <p>${opinion.answer ? opinion.reason : `Cause: ${opinion.reason}. You can ask again.`}</p>
  </section>`;
}

function announceResult({ answered, failed, skipped }) {
  const failures = Object.entries(failed).map(([cause, count]) => `No answer for ${formatNumber(count)}: ${cause}.`);
  const sentences = [
    `${formatCount(answered, "new second opinion")}.`,
    ...failures,
    skipped > 0 && `${formatNumber(skipped)} did not need asking.`,
  ];
  showToast(sentences.filter(Boolean).join(" "), failures.length ? { kind: "bad" } : {});
}

/** Return the language model's `host`, if the user can ask it, and the `job` of a request. It reloads `queue`. */
export function useSecondOpinion(queue) {
  const state = useLoad(canReview ? "second-opinions/" : null).data;
  const job = useJob(({ result }) => announceResult(result), canReview && { name: "review.ask_second_opinion" });
  useEffect(() => {
    if (job.job && job.job.status !== "queued") queue.reload();
  }, [job.job?.progress, job.job?.status]);
  return { host: state?.host, job };
}

/** Confirm that passages go to `host`, and ask about the `current` finding or the first of `rows`. */
export function SecondOpinionDialog({ host, rows, current, onStarted, onClose }) {
  const counts = [...new Set(ROW_COUNTS.map((count) => Math.min(count, rows.length)))];
  async function sendPassages({ count }) {
    const items = count ? rows.slice(0, Number(count)) : [current];
    onStarted(await api.post("second-opinions/", { host, findings: items.map(({ id }) => id) }));
  }
  return html`<${FormDialog} title="Ask for a second opinion" action="Send" onSubmit=${sendPassages} onClose=${onClose}>
    <p>This sends patient text to the language model at <strong>${host}</strong>: the passage around each possible error, or the note for a document label, with its annotations and your guidelines. The audit trail records each note.</p>
    <label class="field"><span>Ask about</span>
      <select name="count">
        ${counts.map((count) => html`<option value=${count}>The top ${count} on this page</option>`)}
        <option value="">Only the current one</option>
      </select>
      <small>Those that it has already answered are not sent again.</small>
    </label>
    <p class="muted">Its answers are advice: they change no annotation and no score. A model may side with annotations that it made itself.</p>
  <//>`;
}
