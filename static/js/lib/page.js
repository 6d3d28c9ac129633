// Provides the page data from the server, and builds URLs within the project.

import { html, render, useState } from "./preact.js";

/** The view's `page_data`: `project` (its name), `role`, `user`, `schema` and any fields that the view adds. */
export const page = JSON.parse(document.getElementById("page-data")?.textContent ?? "{}") || {};
page.schema = { spans: [], relations: [], labels: [], ...page.schema };

export const canManage = page.role === "manager";
export const canReview = canManage || page.role === "reviewer";

export function mountPage(Page) {
  render(html`<${Page} />`, document.getElementById("app"));
}

/** Encode `parameters` as "?a=1&b=2". Empty values are omitted, and an array repeats its name. */
export function buildQueryString(parameters = {}) {
  const pairs = Object.entries(parameters).flatMap(([name, value]) => [value].flat().map((item) => [name, item]));
  const nonEmptyPairs = pairs.filter(([, value]) => value != null && value !== "");
  const query = String(new URLSearchParams(nonEmptyPairs));
  return query && `?${query}`;
}

export function buildProjectUrl(path = "", parameters = {}, project = page.project) {
  return `/projects/${encodeURIComponent(project)}/${path}${buildQueryString(parameters)}`;
}

/**
 * Return the editor's URL for the note `id`. `start` and `end` select a range, and other options become query parameters.
 * @param {number} id
 * @param {Record<string, any>} [options]
 */
export function buildNoteUrl(id, { start, end, ...rest } = {}) {
  return buildProjectUrl(`notes/${id}/`, { at: start == null ? null : `${start}-${end}`, ...rest });
}

/**
 * Return the URL's query parameters over `defaults`, and a function that updates them. An update resets `page` unless
 * it sets it.
 */
export function useQuery(defaults = {}) {
  const readQuery = () => ({ ...defaults, ...Object.fromEntries(new URLSearchParams(location.search)) });
  const [query, setQuery] = useState(readQuery);
  function updateQuery(changes) {
    const entries = Object.entries({ ...readQuery(), page: null, ...changes });
    const nonDefaultEntries = entries.filter(([name, value]) => String(value) !== String(defaults[name]));
    history.replaceState(
      history.state,
      "",
      location.pathname + buildQueryString(Object.fromEntries(nonDefaultEntries)),
    );
    setQuery(readQuery());
  }
  return [query, updateQuery];
}

/** Download `text` as a file with this `name` and MIME `type`. */
export function saveFile(name, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}
