// Injected into a page by test_every_control.py. Operates each distinct control once.

const CONTROLS = "button, summary, select, input[type=checkbox], input[type=radio], input[type=search]";
const SPINNERS = ".loading, [aria-busy=true]";
const SPINNER_TIMEOUT_MS = 30000;

const appearanceIndexes = new Map();
let pendingRequestCount = 0;
const nativeFetch = window.fetch;
window.fetch = async (...parameters) => {
  pendingRequestCount++;
  try {
    const response = await nativeFetch(...parameters);
    // The crawler's input is arbitrary, so a 400 is a failure only if it shows a page's bug or a decoder's raw message.
    const message = response.status === 400 ? await response.clone().text() : "";
    if (/unknown field|Expected `/.test(message)) await window.reportFailure(`${response.url}: ${message}`);
    return response;
  } finally {
    pendingRequestCount--;
  }
};

// A control's navigation is cancelled, so that it cannot race with the test's own.
window.needsReload = false;
navigation.addEventListener("navigate", (event) => {
  if (event.destination.sameDocument) return;
  event.preventDefault();
  window.needsReload = true;
});

const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Resolve once no request is pending and no spinner is shown, in two consecutive checks. */
window.waitUntilSettled = async () => {
  const deadline = Date.now() + SPINNER_TIMEOUT_MS;
  for (let idleCount = 0; idleCount < 2 && !window.needsReload;) {
    await sleep(12);
    idleCount = pendingRequestCount || document.querySelector(SPINNERS) ? 0 : idleCount + 1;
    if (Date.now() > deadline)
      throw new Error(`A spinner never ended: ${location.pathname}, after ${window.nextControl?.outerHTML}`);
  }
};

/** Controls that are repeated in each row of a list share a signature. */
function getSignature(control, dialog) {
  const row = control.closest("tbody tr, li");
  const name = row
    ? `${row.parentElement.className} ${[...row.querySelectorAll(CONTROLS)].indexOf(control)} ${control.className}`
    : (control.ariaLabel ?? (control.labels?.[0] ?? control).textContent);
  const dialogTitle = dialog?.querySelector("h2")?.textContent.split(" ")[0] ?? "";
  return `${dialogTitle}/${control.tagName}/${name
    .replace(/[\d\s.,]+/g, " ")
    .trim()
    .slice(0, 40)}`;
}

/** Controls that hide others sort last. */
function getPriority(control) {
  if (control.matches(".tabs button") || /^(Cancel|Close)$/.test(control.textContent.trim())) return 3;
  if (control.matches(".danger, dialog .primary")) return 2;
  return control.matches("select, input") ? 1 : 0;
}

/** Return the signature of the next control that is not in `usedSignatures`, or null, and remember the control. */
window.findNextControl = (usedSignatures) => {
  const dialog = [...document.querySelectorAll("dialog[open]")].at(-1);
  const controls = [...(dialog ?? document.querySelector("main")).querySelectorAll(CONTROLS)].filter(
    (control) =>
      !control.disabled && control.checkVisibility() && !usedSignatures.includes(getSignature(control, dialog)),
  );
  const getAppearanceIndex = (control) =>
    appearanceIndexes.getOrInsert(getSignature(control, dialog), usedSignatures.length);
  controls.forEach(getAppearanceIndex);
  // Depth first: controls that the last action revealed come before the earlier ones.
  [window.nextControl] = controls.toSorted(
    (first, second) =>
      getAppearanceIndex(second) - getAppearanceIndex(first) || getPriority(first) - getPriority(second),
  );
  return window.nextControl ? getSignature(window.nextControl, dialog) : null;
};

async function setValue(control, value) {
  control.value = value;
  for (const type of ["input", "change"]) control.dispatchEvent(new Event(type, { bubbles: true }));
  await window.waitUntilSettled();
}

/** Operate the remembered control. A filter is returned to its value afterwards, so that it hides nothing. */
window.useNextControl = async () => {
  const control = window.nextControl;
  if (control.matches("select, input[type=search]")) {
    const initialValue = control.value;
    const values = control.options ? [...control.options].map((option) => option.value) : ["fever"];
    await setValue(control, values.findLast((value) => value !== initialValue) ?? initialValue);
    await setValue(control, initialValue);
    return;
  }
  for (const field of control.form?.querySelectorAll("input[required]:not([type=file])") ?? []) {
    if (!field.value) await setValue(field, field.type === "number" ? "2" : "sample2");
  }
  // A checkbox outside a dialog is a filter or a view option.
  const clickCount = control.matches("input[type=checkbox]:not(dialog *)") ? 2 : 1;
  for (let index = 0; index < clickCount; index++) {
    control.click();
    await window.waitUntilSettled();
  }
};
