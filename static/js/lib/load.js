import { api, buildApiUrl } from "./api.js";
import { html, useEffect, useLayoutEffect, useState } from "./preact.js";

/**
 * Fetch `path` with `parameters`, and again whenever either changes. A null `path` fetches nothing. `data` keeps the
 * previous response while the next one loads, so that lists do not flicker.
 */
export function useLoad(path, parameters) {
  const url = path === null ? null : buildApiUrl(path, parameters);
  const [state, setState] = useState({ data: null, error: null, url: null, reloadCount: 0 });
  const [reloadCount, setReloadCount] = useState(0);
  useLayoutEffect(() => {
    if (url === null) return undefined;
    const controller = new AbortController();
    api.get(url, {}, { signal: controller.signal }).then(
      (data) => controller.signal.aborted || setState({ data, error: null, url, reloadCount }),
      (error) => controller.signal.aborted || setState({ data: null, error, url, reloadCount }),
    );
    return () => controller.abort();
  }, [url, reloadCount]);
  return {
    data: url === null ? null : state.data,
    error: url === null ? null : state.error,
    loading: url !== null && (state.url !== url || state.reloadCount !== reloadCount),
    reload: () => setReloadCount((count) => count + 1),
    setData: (data) =>
      setState((previous) => ({ ...previous, data: typeof data === "function" ? data(previous.data) : data })),
  };
}

/**
 * POST `body` to the read-only endpoint `path` whenever `body` or `extraDependency` changes. `data` keeps the last
 * successful response, even when `error` is set.
 */
export function usePreview(path, body, extraDependency = null) {
  const [state, setState] = useState({ data: null, error: null, loading: true });
  useEffect(() => {
    const controller = new AbortController();
    const finishRequest = (changes) =>
      controller.signal.aborted || setState((previous) => ({ ...previous, error: null, loading: false, ...changes }));
    setState((previous) => ({ ...previous, loading: true }));
    api.post(path, body, { signal: controller.signal }).then(
      (data) => finishRequest({ data }),
      (error) => finishRequest({ error }),
    );
    return () => controller.abort();
  }, [path, JSON.stringify(body), extraDependency]);
  return state;
}

/** Render `children(data)` once `from`, a result of `useLoad`, has loaded. Until then, render its status or error. */
export function Loaded({ from, children }) {
  if (from.error) {
    return html`<div class="notice bad row" role="alert">
      <span class="grow">${from.error.message}</span><button class="small" onClick=${from.reload}>Try again</button>
    </div>`;
  }
  return from.data === null ? html`<p class="loading" role="status">Loading…</p>` : children(from.data);
}

/** Return `value` once it has been unchanged for `delay` milliseconds. */
export function useDebounced(value, delay = 150) {
  const [debouncedValue, setDebouncedValue] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setDebouncedValue(value), delay);
    return () => clearTimeout(timer);
  }, [value, delay]);
  return debouncedValue;
}

export function Empty({ title, children }) {
  return html`<div class="empty"><strong>${title}</strong>${children}</div>`;
}
