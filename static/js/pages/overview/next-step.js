// Recommends the next step for the project to a reviewer or manager.

import { buildProjectUrl, canManage, formatCount, html, page } from "../../lib/index.js";
import { openUsefulNote } from "../useful-notes.js";
import { countSpans } from "./layers.js";

/**
 * Return the next step for `overview` and `models`: `{title, reason, action}`, with the `href` of a page or the `job`
 * to start.
 */
function recommendNextStep({ overview: { notes, likely_findings: findings, validated, layers }, models }) {
  const gold = layers.find(({ kind }) => kind === "gold");
  const otherLayers = layers.filter(({ kind, notes: noteCount }) => kind !== "gold" && noteCount > 0);
  const hasPredictions = layers.some(({ kind }) => kind === "model");
  // In a span project, a note that has only document labels counts as not started.
  const annotatesSpans = countSpans(gold) > 0 || (page.schema.spans.length > 0 && !validated && models.length === 0);
  const labelsOnlyCount = annotatesSpans ? gold.labels_only : 0;
  const [startedCount, doneCount] = [gold.notes - labelsOnlyCount, gold.done - labelsOnlyCount];
  const openNotesUrl = buildProjectUrl("notes/", { status: labelsOnlyCount ? "spans-open" : "open" });
  if (notes === 0) {
    return {
      title: "Import your notes",
      reason: canManage
        ? "Bring raw notes or annotated ones: a file, a folder or a zip."
        : "Ask a manager of this project to import them.",
      action: "Import",
      href: buildProjectUrl("import/"),
      allowed: canManage,
    };
  }
  if (startedCount === 0 && otherLayers.length === 0) {
    return {
      title: "Let the rules suggest annotations",
      reason: "They mark this project's labels in every note, for you to take or reject. This needs no training.",
      action: "Suggest annotations",
      job: "predict/",
    };
  }
  if (doneCount === 0) {
    const reason = `Only notes marked done are learned from.${startedCount === 0 ? " You can also check a layer below for errors, or copy it to gold." : ""}`;
    return { title: "Annotate some notes and mark them done", reason, action: "Open the notes", href: openNotesUrl };
  }
  if (!validated) {
    return {
      title: "Check the annotations for errors",
      reason: "The check learns from the notes that are done, and shows where they contradict each other.",
      action: "Start the check",
      job: "validate/",
    };
  }
  if (findings > 0) {
    return {
      title: `Review ${formatCount(findings, "likely error")}`,
      reason: "The likeliest come first, each with a reason and a fix that takes one key.",
      action: "Review them",
      href: buildProjectUrl("inbox/"),
    };
  }
  if (models.length === 0)
    return {
      title: "Train a model",
      reason: `It learns from the ${formatCount(doneCount, "note")} marked done.`,
      action: "Train a model",
      job: "train/",
    };
  if (doneCount < notes) {
    return hasPredictions
      ? {
          title: `Finish ${formatCount(notes - doneCount, "more note")}`,
          reason: "The model's predictions are drawn beside gold in each.",
          action: "Open the notes",
          href: openNotesUrl,
        }
      : {
          title: "Predict the remaining notes",
          reason: "Correcting predictions is quicker than starting from nothing.",
          action: "Predict them",
          job: "predict/",
        };
  }
  return {
    title: "Export the annotations",
    reason: "Every note is done and no likely error is left.",
    action: "Export",
    href: buildProjectUrl("export/"),
  };
}

export function NextStep({ start, busy, overview, models }) {
  const { title, reason, action, href, job, allowed = true } = recommendNextStep({ overview, models });
  const hasOpenNotes = overview.layers.find(({ kind }) => kind === "gold").done < overview.notes;
  return html`<section class="card next-step" aria-label="Next step">
    <div class="grow"><h2>${title}</h2><p>${reason}</p></div>
    ${hasOpenNotes && html`<button title="Open the unfinished note that would teach a model the most" onClick=${() => openUsefulNote()}>Most useful note next</button>`}
    ${allowed && (href ? html`<a class="button primary" href=${href}>${action}</a>` : html`<button class="primary" disabled=${busy(job)} onClick=${() => start(job)}>${action}</button>`)}
  </section>`;
}
