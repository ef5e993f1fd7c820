// Wiring: the address and the API's answers go in, and the frame and one page are drawn from them.
//
// A page is a module in pages/, at an address in router.js. Its default export is
//
//   mount(root, { getContext, go, reload, hurry }) => { update, load, leave, refreshS }     each part optional
//
//   mount                once the overview is known, and the furnace if the address names one. It is mounted anew
//                        when the path, the language or the theme changes, but not for a change of query.
//   update(scene)        every second, and after every overview, load and change of query. Draw with `fill`, which
//                        keeps focus, scroll and typed text. While `scene.lost`, show nothing as current.
//   load(scene, signal)  async. After mounting, every `refreshS` (5; Infinity for never), and at once on `reload()`
//                        or when the query, a state, an alarm or the last hour changes. Pass `signal` to `get`: an
//                        overtaken load is aborted. Let a failure out; the frame says so and dims the page.
//   leave()              release charts and listeners.
//   go(change, { replace })  changes the query: null removes a parameter, and an array repeats it.
//   hurry()              asks for the overview now, as after a change.
//
// A scene is { route: { name, path, furnace, alarm, model, query }, overview, furnace, lost, now, zone, tags,
// label(tag), unit(tag) }. Times are seconds since 1970; `now` is the server's. `tags` is a Map, filled before the
// first load.
//
// To build with: api.js (get, getAll, send), dom.js (element, fill, keep), widgets.js (panel, table, chips, fields),
// text.js (t, named), format.js (numbers, ages, plant time, parseTime), router.js (furnaceAddress, alarmAddress),
// tokens.css (colours of both themes) and base.css (panels, tables, buttons, forms, dialogs).

import { byId } from "./dom.js";
import { renderFrame } from "./frame/frame.js";
import { liveState, refreshNow, startPolling } from "./live-state.js";
import { createPageHost } from "./page-host.js";
import { pageFor } from "./pages.js";
import { PREFERENCES, language, setPreference, systemDarkMode, theme } from "./preferences.js";
import { readRoute, setQuery } from "./router.js";
import { session } from "./session.js";
import { tagsOf } from "./tags.js";

// The address changes a moment before `hashchange`. Until then the page in view must not be handed the next one's.
let inView = readRoute();

function getContext() {
  const asked = readRoute();
  const { overview, disconnected, now } = liveState();
  const route = asked.path === inView.path ? asked : inView;
  const furnace = overview?.furnaces.find(({ id }) => id === route.furnace);
  const zone = (furnace ?? overview?.furnaces[0])?.time_zone ?? "UTC";
  return { route, overview, furnace, disconnected, now, zone, ...tagsOf(furnace?.id) };
}

/** What a page should not wait for its next turn to hear of. */
function news({ route, overview, furnace, disconnected }) {
  const alarms = overview?.alarms.map(({ id, state, condition }) => [id, state, condition]);
  const { monitor, status } = furnace ?? {};
  const states = [monitor?.state, monitor?.caution, status?.state, status?.last_hour?.time];
  return JSON.stringify([String(route.query), !disconnected, alarms, states]);
}

/** What cannot be drawn is taken off the screen, since it would otherwise stay as it last was, perhaps NORMAL. */
function drawOrHide(part, draw) {
  let isDrawn = false;
  try {
    draw();
    isDrawn = true;
  } finally {
    document.body.classList.toggle(`broken-${part}`, !isDrawn);
    if (!isDrawn) document.title = "? Tuyere";
  }
}

function show() {
  let current;
  let page;
  inView = readRoute();
  drawOrHide("frame", () => {
    document.documentElement.lang = language() === "zh" ? "zh-CN" : "en";
    document.documentElement.dataset.theme = theme();
    current = getContext();
    page = pageFor(current);
    renderFrame(current, page, show);
  });
  const key = [page.name, current.route.path, language(), theme(), session()?.name, session()?.role].join();
  drawOrHide("page", () => showPage(page.mount, key, news(current)));
}

let path = readRoute().path;

function arrive() {
  const route = readRoute();
  for (const name of PREFERENCES) setPreference(name, route.query.get(name));
  show();
  if (route.path === path) return;
  path = route.path;
  scrollTo(0, 0);
  if (!byId("main").contains(document.activeElement)) byId("main").focus({ preventScroll: true });
}

const showPage = createPageHost(getContext, { setQuery, refreshNow });

addEventListener("hashchange", arrive);
systemDarkMode.addEventListener("change", show);
document.addEventListener("visibilitychange", () => {
  show();
  refreshNow({ who: true });
});
setInterval(show, 1000);
startPolling(show);
arrive();
