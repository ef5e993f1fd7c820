// What is being looked at, kept in the address so that it can be shared.

const ROUTES = {
  overview: "/",
  kpi: "/furnace/:furnace",
  history: "/furnace/:furnace/history",
  parameters: "/furnace/:furnace/parameters",
  faults: "/furnace/:furnace/faults",
  report: "/furnace/:furnace/report",
  alarm: "/furnace/:furnace/alarms/:alarm",
  models: "/furnace/:furnace/models",
  training: "/furnace/:furnace/models/train",
  version: "/furnace/:furnace/models/:model",
  alarms: "/alarms",
  health: "/health",
  "sign-in": "/sign-in",
  account: "/account",
  users: "/users",
  audit: "/audit",
};

const PATTERNS = Object.entries(ROUTES).map(([name, path]) => [
  name,
  new RegExp(`^${path.replace(/:(\w+)/g, "(?<$1>[\\w.-]+)")}/?$`),
]);

/** `name` is null for an address that leads nowhere. */
export function readRoute() {
  const [, path, search] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  const [name, pattern] = PATTERNS.find(([, pattern]) => pattern.test(path || "/")) ?? [null];
  const { furnace, alarm, model } = pattern?.exec(path)?.groups ?? {};
  return { name, path: path || "/", furnace: furnace?.toLowerCase(), alarm, model, query: new URLSearchParams(search) };
}

/** An array gives a parameter several times, and null leaves it out. */
export function pageUrl(path, change = {}, from = "") {
  const query = new URLSearchParams(from);
  for (const [name, value] of Object.entries(change)) {
    query.delete(name);
    for (const each of [value].flat()) if (each != null) query.append(name, each);
  }
  return `#${path}${query.size ? "?" : ""}${String(query).replaceAll("%3A", ":")}`;
}

export const furnaceUrl = (id, page = "", query = {}) => pageUrl(`/furnace/${id}${page && "/"}${page}`, query);
export const alarmUrl = ({ furnace, id }) => furnaceUrl(furnace, `alarms/${id}`);

export function navigate(hash, { replace = false } = {}) {
  if (hash === location.hash) return;
  history[replace ? "replaceState" : "pushState"](null, "", hash);
  dispatchEvent(new Event("hashchange"));
}

/** Change some of this page's parameters. With `replace`, Back skips the view that is left. */
export function setQuery(change, options) {
  const { path, query } = readRoute();
  navigate(pageUrl(path, change, query), options);
}
