// Describes the source of a scored layer, and selects its primary scores.

import { formatMethod } from "../../training/names.js";
import { canReview, html, useJob } from "../index.js";

export const EXCLUSION_REASON = "the model learned from them, from the same patients or from near-copies";

/** Return the scores and note counts of `evaluation` on unassisted notes, or on all notes if none was assisted. */
export const getPrimaryScores = (evaluation) => evaluation.unassisted ?? evaluation;

/** Describe the source of `task` in the evaluated `layer`, as in "model 12 (trained on gold revision 3)". */
export function describeSource({ layer, kind, models, folds, is_borrowed: isBorrowed }, task) {
  if (kind !== "model") return `the ${kind} layer ${layer}`;
  const model = models[task];
  if (!model) return "the built-in rules";
  if (folds) return `${formatMethod(model.method)}, cross-validated in ${folds} folds on gold ${model.gold}`;
  if (model.name) return `the language model ${model.name}`;
  if (model.id === null) return `the method “${formatMethod(model.method)}”`;
  return `${isBorrowed ? "another project's " : ""}model ${model.id} (trained on gold ${model.gold})`;
}

/** Render a warning if the predictions in `evaluation` were not made by the active models. */
export function OutdatedNotice({ evaluation }) {
  const prediction = useJob(evaluation.reload, { name: "training.predict" });
  const { layer, given, models = {}, is_outdated: isOutdated } = evaluation.data ?? {};
  const canRepeat = canReview && !Object.values(models).some((model) => model.method === "llm");
  return (
    isOutdated &&
    html`<div class="notice warn stack tight">
    <div class="row">
      <span class="grow">The layer “${layer}” predates the models now in use, so these are not their scores.</span>
      ${canRepeat && html`<button class="small" disabled=${prediction.busy} onClick=${() => prediction.start("predict/", { layer, given })}>Predict again</button>`}
    </div>
    ${prediction.unfinished && prediction.view}
  </div>`
  );
}
