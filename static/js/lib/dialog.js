import { html, render, useId, useLayoutEffect, useRef, useState } from "./preact.js";

/** Render a modal dialog. Escape and a click outside the dialog call `onClose`. */
export function Dialog({ title, onClose, wide = false, children }) {
  const dialog = useRef();
  const headingId = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element.showModal();
    return () => element.close();
  }, []);
  function closeIfOutside({ target, clientX: x, clientY: y }) {
    const box = dialog.current.getBoundingClientRect();
    if (target === dialog.current && (x < box.left || x > box.right || y < box.top || y > box.bottom)) onClose();
  }
  function handleCancel(event) {
    if (event.target === dialog.current) onClose();
  }
  return html`<dialog ref=${dialog} class=${wide ? "wide" : ""} aria-labelledby=${headingId} onCancel=${handleCancel} onMouseDown=${closeIfOutside}>
    <div class="stack"><h2 id=${headingId}>${title}</h2>${children}</div>
  </dialog>`;
}

/**
 * Render a form in a dialog. `onSubmit` receives the named fields. The dialog closes if it succeeds, and shows the
 * error otherwise.
 */
export function FormDialog({ title, action = "Save", danger = false, wide, onSubmit, onClose, children }) {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState(null);
  async function handleSubmit(event) {
    event.preventDefault();
    const fields = new FormData(event.target);
    setBusy(true);
    try {
      await onSubmit(Object.fromEntries(fields), fields);
      onClose();
    } catch (submitError) {
      setError(submitError.message);
      setBusy(false);
    }
  }
  return html`<${Dialog} title=${title} wide=${wide} onClose=${onClose}>
    <form class="stack" onSubmit=${handleSubmit}>
      ${children}
      ${error && html`<p class="notice bad" role="alert">${error}</p>`}
      <div class="row end dialog-actions">
        <button type="button" onClick=${onClose}>Cancel</button>
        <button class=${danger ? "primary danger" : "primary"} disabled=${busy}>${action}</button>
      </div>
    </form>
  <//>`;
}

/** Show `renderDialog(close)` outside the component tree, and resolve to the argument passed to `close`. */
export function showDialog(renderDialog) {
  const host = document.body.appendChild(document.createElement("div"));
  return new Promise((resolve) => {
    function closeDialog(result) {
      render(null, host);
      host.remove();
      resolve(result);
    }
    render(renderDialog(closeDialog), host);
  });
}

/** Show `message` in a confirmation dialog, and resolve to whether the user confirmed `action`. */
export async function requestConfirmation({ title, message, action = "Continue", danger = false }) {
  let isConfirmed = false;
  await showDialog(
    (closeDialog) => html`
    <${FormDialog} title=${title} action=${action} danger=${danger} onSubmit=${() => (isConfirmed = true)} onClose=${closeDialog}>
      <p>${message}</p>
    <//>`,
  );
  return isConfirmed;
}
