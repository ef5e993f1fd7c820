// Reads and builds the page's URLs. The view is kept in the URL, so that it can be shared.

import { PAGES } from "./pages.js";

const ROUTES = PAGES.map(({ name, path }) => ({
  name,
  pattern: new RegExp(`^${path.replace(/:(\w+)/g, "(?<$1>[\\w.%-]+)")}/?$`),
}));

/** The current route, with the named parts of its path. `name` is undefined if no page matches. */
export function readRoute() {
  const [, hashPath, search] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  const path = hashPath || "/";
  const route = ROUTES.find(({ pattern }) => pattern.test(path));
  const parts = route?.pattern.exec(path).groups ?? {};
  const furnace = parts.furnace?.toLowerCase();
  return { ...parts, furnace, name: route?.name, path, query: new URLSearchParams(search) };
}

/** Build a URL. In `change`, an array repeats a parameter and null removes it. `base` is the query to change. */
export function pageUrl(path, change = {}, base = "") {
  const query = new URLSearchParams(base);
  for (const [name, value] of Object.entries(change)) {
    query.delete(name);
    for (const each of [value].flat()) if (each != null) query.append(name, each);
  }
  return `#${path}${query.size ? "?" : ""}${String(query).replaceAll("%3A", ":")}`;
}

export const furnaceUrl = (id, page = "", query = {}) => pageUrl(`/furnace/${id}${page && "/"}${page}`, query);
export const alarmUrl = ({ furnace, id }) => furnaceUrl(furnace, `alarms/${encodeURIComponent(id)}`);

export function navigate(hash, { replace = false } = {}) {
  if (hash === location.hash) return;
  history[replace ? "replaceState" : "pushState"](null, "", hash);
  dispatchEvent(new Event("hashchange"));
}

/** Change the current query, as `pageUrl` does. With `{ replace: true }`, Back skips the current view. */
export function setQuery(change, options) {
  const { path, query } = readRoute();
  navigate(pageUrl(path, change, query), options);
}
