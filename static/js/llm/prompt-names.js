// Names the versions of a prompt.

import { html } from "../lib/index.js";

export const formatPromptName = (number) => (number ? `Prompt ${number}` : "Built-in prompt");

/** Render an `<option>` for each prompt in `status`, except the one numbered `excludedNumber`. */
export function PromptOptions({ status, excludedNumber = null }) {
  return status.prompts
    .filter(({ number }) => number !== excludedNumber)
    .map(
      ({ number, user }) =>
        html`<option value=${number}>${formatPromptName(number)}${user && `, by ${user}`}${number === status.active_prompt && " (in use)"}</option>`,
    );
}
