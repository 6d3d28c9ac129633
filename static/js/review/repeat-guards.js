// Prevents one gesture from deciding two items. After a decision, the next item appears at the same screen position.

/** Wrap the key or click `handler` so that it ignores auto-repeat and all but the first of multiple clicks. */
export const ignoreRepeats = (handler) => (event) => {
  if (event.repeat || event.detail > 1) return;
  if (event.detail === 1) event.currentTarget.blur(); // or Enter would press the button again
  handler();
};

/** Cancel the keydown `event` of a held Enter key, which would otherwise click a button repeatedly. */
export function preventKeyRepeat(event) {
  if (event.repeat && event.key === "Enter") event.preventDefault();
}
