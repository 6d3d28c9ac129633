import { html, render } from "./preact.js";

const host = Object.assign(document.createElement("div"), { className: "toasts", role: "status" });
document.body.append(host);
let visibleToasts = [];

function renderToasts(toasts) {
  visibleToasts = toasts;
  render(
    visibleToasts.map(
      (item) => html`<div class="toast ${item.kind}">
    <span>${item.message}</span>
    ${
      item.action &&
      html`<button class="small" onClick=${() => {
        dismissToast(item);
        item.action.run();
      }}>${item.action.label}</button>`
    }
    <button class="quiet small" aria-label="Dismiss" onClick=${() => dismissToast(item)}>✕</button>
  </div>`,
    ),
    host,
  );
}

function dismissToast(item) {
  renderToasts(visibleToasts.filter((other) => other !== item));
}

/** Show `message` briefly, replacing the last toast of its `kind` ("bad" for an error). `action` is `{label, run}`. */
export function showToast(message, { kind = "", action = null } = {}) {
  const item = { message, kind, action };
  renderToasts([...visibleToasts.filter((other) => other.kind !== kind), item]);
  setTimeout(() => dismissToast(item), kind === "bad" || action ? 10000 : 4000);
}

/** Return the awaited result of `callback`. If it throws, show the error in a toast and return undefined. */
export async function runWithErrorToast(callback) {
  try {
    return await callback();
  } catch (error) {
    showToast(error.message, { kind: "bad" });
    return undefined;
  }
}
