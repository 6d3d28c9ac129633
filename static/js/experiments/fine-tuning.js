// Shows the expected time of an experiment's fine-tunings before they start.

import { api, requestConfirmation, runWithErrorToast } from "../lib/index.js";
import { ENCODER_METHOD } from "../training/names.js";

const findEncoderEntry = ({ settings }) => Object.entries(settings).find(([, { method }]) => method === ENCODER_METHOD);

async function confirmEstimate(title, loadEstimate) {
  const estimate = await runWithErrorToast(loadEstimate);
  return Boolean(estimate) && requestConfirmation({ title, message: estimate.message, action: "Fine-tune" });
}

/** Resolve to whether the experiment `design` may start on `gold`. Only one with an encoder needs confirmation. */
export async function confirmExperimentFineTuning(design, gold) {
  if (!findEncoderEntry(design)) return true;
  return confirmEstimate("Fine-tune an encoder for each fold?", () =>
    api.post("experiments/estimate/", { design, gold }),
  );
}

/** Resolve to whether the run `candidate` may be trained again on `gold`. Only an encoder needs confirmation. */
export async function confirmRunFineTuning(candidate, gold) {
  const [task, settings] = findEncoderEntry(candidate) ?? [];
  if (!task) return true;
  const query = { task, encoder: settings.encoder, epochs: settings.epochs, version: gold };
  return confirmEstimate("Fine-tune this run's encoder again?", () => api.get("train/estimate/", query));
}
