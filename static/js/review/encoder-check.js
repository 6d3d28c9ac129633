// The dialog that starts a check which also fine-tunes an encoder.

import { api, FormDialog, html, Loaded, useLoad, useState } from "../lib/index.js";

export function EncoderCheckDialog({ layer, encoders, onStarted, onClose }) {
  const [encoder, setEncoder] = useState(encoders[0]);
  const estimate = useLoad("validate/", { layer, encoder });
  const startCheck = async () => onStarted(await api.post("validate/", { layer, encoder }));
  return html`<${FormDialog} title="Check with an encoder" action="Check" onSubmit=${startCheck} onClose=${onClose}>
    <p>An encoder is a neural network that has learned English from a large amount of text. This check also trains one on your notes, to find more missed and wrong spans. No note leaves your installation.</p>
    <label class="field"><span>Encoder</span>
      <select value=${encoder} onChange=${({ target }) => setEncoder(target.value)}>${encoders.map((name) => html`<option value=${name}>${name}</option>`)}</select>
    </label>
    <${Loaded} from=${estimate}>${(data) => html`<p class="notice">${data.expected_time} You can review a first list in the meantime.</p>`}<//>
  <//>`;
}
