// The form fields that choose an encoder, and how it is combined with the standard model.

import { html, page, Term } from "../lib/index.js";
import { ENCODER_DEFINITION } from "./names.js";

/** Render the fields. `onEncoderChange` receives the name of each newly selected encoder. */
export function EncoderFields({ offersWeight = true, onEncoderChange = null }) {
  return html`
    <label class="field"><span><${Term} definition=${ENCODER_DEFINITION}>Encoder<//></span>
      <select name="encoder" onChange=${({ target }) => onEncoderChange?.(target.value)}>
        ${page.encoders.names.map((name) => html`<option>${name}</option>`)}
      </select></label>
    ${
      offersWeight &&
      html`<div class="stack tight" role="radiogroup" aria-label="Combination">
      <label class="row"><input type="radio" name="encoder_weight" value="" defaultChecked />
        <span class="grow">Average it with the standard model <span class="muted small">The mix is chosen by its score on a held-out tenth of the gold.</span></span></label>
      <label class="row"><input type="radio" name="encoder_weight" value="1" /> The encoder alone</label>
    </div>`
    }`;
}

/** Return the API's settings for the submitted `fields` of `EncoderFields`. */
export function readEncoderFields({ encoder, encoder_weight: weight }) {
  return { encoder, encoder_weight: weight ? Number(weight) : null };
}
