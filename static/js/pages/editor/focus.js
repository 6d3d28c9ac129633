// Move the keyboard focus to the note's text.
export function focusNote() {
  /** @type {HTMLElement} */ (document.querySelector(".note")).focus({ preventScroll: true });
}
