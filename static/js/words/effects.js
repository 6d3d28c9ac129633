// Estimates the number of rule predictions that a decision would change.

import { api, formatCount, formatNumber, html, useEffect, useState } from "../lib/index.js";

const PREVIEW_DELAY_MS = 120; // no request for a word that is decided or passed sooner

/**
 * Return a function from an action and its value to their effect on `variants`, for each of `options`.
 * It returns undefined until the server has answered. The effects are requested again when `version` changes.
 */
export function useEffects(variants, options, version = null) {
  const body = { words: variants.map(({ id }) => id), options };
  const requestKey = JSON.stringify(body);
  const [response, setResponse] = useState({ requestKey: null, effects: [] });
  useEffect(() => {
    if (!options.length) return undefined;
    const controller = new AbortController();
    const timer = setTimeout(async () => {
      const preview = await api.post("words/preview/", body, { signal: controller.signal }).catch(() => null);
      if (preview) setResponse({ requestKey, effects: preview.effects });
    }, PREVIEW_DELAY_MS);
    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  }, [requestKey, version]);
  const effects = response.requestKey === requestKey ? response.effects : [];
  return (action, value) => effects[options.findIndex((option) => option.action === action && option.value === value)];
}

export function EffectBadge({ count }) {
  if (!Number.isInteger(count)) return null;
  return html`<span class="badge effect" title="Would change about ${formatCount(count, "prediction")}">changes ${formatNumber(count)}</span>`;
}
