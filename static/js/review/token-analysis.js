// Shows the token analysis of a finding that was dismissed as an engine error, with a link to the lexicon.

import { buildProjectUrl, html, Key, useKeys, useLoad } from "../lib/index.js";

export const buildLexiconUrl = (words) => buildProjectUrl("lexicon/", { q: words });

export function TokenAnalysisPanel({ item }) {
  const tokens = useLoad(`findings/${item.id}/reading/`).data?.results ?? [];
  const unknownToken = tokens.find((token) => token.status === "unknown");
  const targetUrl = unknownToken ? buildProjectUrl("words/", { q: unknownToken.word }) : buildLexiconUrl(item.phrase);
  useKeys("Possible errors", [
    { keys: "l", label: "Explain the misread word to the program", run: () => open(targetUrl) },
  ]);
  return html`<aside class="toast blame" aria-label="How the text was read">
    ${
      tokens.length > 0 &&
      html`<span class="row">
      <span class="muted">The program read it as</span>
      ${tokens.map(
        ({ word, status, value }) => html`<span class="badge ${status === "unknown" ? "warn" : ""}">
        ${word}${status === "unknown" ? " (unknown)" : value && ` = ${value}`}
      </span>`,
      )}
    </span>`
    }
    <a class="button small" href=${targetUrl} target="_blank">Explain the word <${Key} name="l" /></a>
  </aside>`;
}
