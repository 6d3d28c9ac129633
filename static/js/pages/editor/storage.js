// Local storage for this user and project. It never holds note text.

import { page } from "../../lib/index.js";

const KEY_PREFIX = `${JSON.stringify([page.user, page.project_key])} `;

export function readStorage(name, defaultValue = null) {
  return JSON.parse(localStorage.getItem(KEY_PREFIX + name)) ?? defaultValue;
}

export function readStorageByPrefix(prefix) {
  return Object.keys(localStorage)
    .filter((key) => key.startsWith(KEY_PREFIX + prefix))
    .map((key) => JSON.parse(localStorage.getItem(key)));
}

/** Store `value` under `name`, or delete the entry if `value` is null. */
export function writeStorage(name, value) {
  if (value === null) localStorage.removeItem(KEY_PREFIX + name);
  else localStorage.setItem(KEY_PREFIX + name, JSON.stringify(value));
}
