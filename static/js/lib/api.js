// The REST client. A path such as "notes/" is relative to this project, and "/jobs/3/" to /api. Paths that start with
// "/api/" and absolute URLs are used unchanged.

import { buildQueryString, page } from "./page.js";

export class ApiError extends Error {
  /** Create an error from the HTTP `status` (0 if the server is unreachable) and the response body `data`. */
  constructor(status, data) {
    super(describeError(status, data));
    this.status = status;
    this.data = data;
  }
}

/** Return the message for an HTTP `status` and the response body `data`. */
function describeError(status, data) {
  if (status === 0) return "The server cannot be reached.";
  if (status === 401) return "Your session has ended. Sign in again.";
  if (typeof data?.detail === "string") return data.detail;
  if (!data || status >= 500) return `The server could not do that (error ${status}).`;
  return flattenErrors(data.detail ?? data);
}

/** Join the nested validation `errors` of a response into one message. */
function flattenErrors(errors) {
  if (typeof errors !== "object" || errors === null) return String(errors);
  const isUnnamed = (name) => Array.isArray(errors) || name === "non_field_errors";
  return Object.entries(errors)
    .map(([name, value]) => (isUnnamed(name) ? "" : `${name}: `) + flattenErrors(value))
    .join(" ");
}

/** Resolve `path` to an API URL with the query `parameters`. */
export function buildApiUrl(path, parameters) {
  if (/^(\/api\/|https?:)/.test(path)) return path + buildQueryString(parameters);
  const root = path.startsWith("/") ? "/api" : `/api/projects/${encodeURIComponent(page.project)}/`;
  return root + path + buildQueryString(parameters);
}

/** Return the CSRF token. The cookie takes precedence, because a sign-in in another tab rotates it. */
function getCsrfToken() {
  return (
    document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1] ??
    document.querySelector("meta[name=csrf-token]").getAttribute("content")
  );
}

/** Send `body` to `url` and return the parsed JSON response. Throw `ApiError` if the request fails. */
async function sendRequest(method, url, body, options) {
  const headers = { Accept: "application/json", "X-CSRFToken": getCsrfToken() };
  if (body !== undefined && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  let response, text;
  try {
    response = await fetch(url, { method, headers, body, ...options });
    text = await response.text();
  } catch (error) {
    throw error.name === "AbortError" ? error : new ApiError(0, null);
  }
  const data = text && response.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : null;
  document.getElementById("session-ended")?.toggleAttribute("hidden", response.status !== 401);
  if (!response.ok) throw new ApiError(response.status, data);
  return data;
}

const createSender = (method) => (path, body, options) => sendRequest(method, buildApiUrl(path), body, options);

export const api = {
  get: (path, parameters, options) => sendRequest("GET", buildApiUrl(path, parameters), undefined, options),
  post: createSender("POST"),
  put: createSender("PUT"),
  patch: createSender("PATCH"),
  delete: createSender("DELETE"),
};
