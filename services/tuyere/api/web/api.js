// Asking the API. Paths are under /api/v1.

import { t } from "./text.js";

/** The API answered, and said no. Any other error means that asking again may help. */
export class RefusedError extends Error {
  constructor(detail, status) {
    super(detail);
    this.status = status;
  }
}

/** The API answered, but could not read its stores. */
export class OutageError extends Error {}

let csrf = null;

/** Send this proof of the session with every change. */
export const setCsrfToken = (token) => (csrf = token);

async function request(path, options, { signal, timeoutS = 60 } = {}) {
  const signals = [AbortSignal.timeout(timeoutS * 1000), signal].filter(Boolean);
  const response = await fetch(`/api/v1${path}`, { ...options, signal: AbortSignal.any(signals) });
  const body =
    response.headers.get("Content-Type")?.includes("json") && response.status !== 204 ? await response.json() : null;
  if (response.ok && (body !== null || options.method)) return body;
  // Without a `detail` it is not the API that speaks, but a proxy in front of it.
  if (!body?.detail) throw new TypeError(`HTTP ${response.status}`);
  throw response.status >= 500 ? new OutageError(body.detail) : new RefusedError(body.detail, response.status);
}

/** Parameters that are null are left out. A request that hangs fails after `patience` seconds. */
export function get(path, query = {}, { signal, timeoutS } = {}) {
  const asked = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value != null)));
  return request(asked ? `${path}?${asked}` : path, {}, { signal, timeoutS });
}

/** Up to `most` items of a paged list, and whether there are `more`. */
export async function getAll(path, query = {}, { signal, maxItems = 10_000 } = {}) {
  const items = [];
  let cursor = null;
  do {
    const page = await get(path, { ...query, cursor, limit: Math.min(1000, maxItems - items.length) }, { signal });
    items.push(...page.items);
    cursor = page.next;
  } while (cursor && items.length < maxItems);
  return { items, more: Boolean(cursor) };
}

const headersFor = (type) => ({ ...(type && { "Content-Type": type }), ...(csrf && { "X-CSRF-Token": csrf }) });

export function send(method, path, body) {
  const headers = headersFor(body && "application/json");
  return request(path, { method, headers, body: body && JSON.stringify(body) }, { timeoutS: 15 });
}

export const upload = (path, file) =>
  request(path, { method: "POST", headers: headersFor("application/octet-stream"), body: file }, { timeoutS: 300 });

/** Why a request failed, for the reader. */
export function errorMessage(error) {
  if (error instanceof RefusedError) return error.message;
  return error instanceof OutageError ? t("The server cannot read its database.") : t("The server does not answer.");
}

/** Whether an error came of asking, and not of a mistake in this code. */
export const isRequestError = (error) =>
  error instanceof RefusedError ||
  error instanceof OutageError ||
  error instanceof DOMException ||
  (error instanceof TypeError && /fetch|network|load failed|^HTTP/i.test(error.message));
