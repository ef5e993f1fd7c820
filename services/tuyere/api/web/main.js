// The entry point. It draws the frame and one page from the URL and the API's responses.
//
// pages.js lists the pages, and page-host.js says what a page must provide.
// "/constants.js" is not a file: the server builds it from its own constants, in api/page_constants.py.

import { byId, link, paragraph, render } from "./dom.js";
import { renderAlarmStrip } from "./frame/alarm-strip.js";
import { renderBanner } from "./frame/banner.js";
import { renderHeading, renderTopBar } from "./frame/navigation.js";
import { describeState } from "./furnace-state.js";
import { liveState, refreshNow, startPolling } from "./live-state.js";
import { setMessageZone } from "./messages.js";
import { createPageHost } from "./page-host.js";
import { PAGES, findPage } from "./pages.js";
import "./print.js";
import { PREFERENCES, language, setPreference, systemDarkMode, theme } from "./preferences.js";
import { readRoute } from "./router.js";
import { hasRole, session } from "./session.js";
import { tagsOf } from "./tags.js";
import { displayName, joinWithDots, t } from "./text.js";

const modules = await Promise.all(PAGES.map(({ name }) => import(`./pages/${name}.js`)));
const showPage = createPageHost(getContext);

// The URL changes a moment before `hashchange` fires. Until then, the old page must not get the new page's route.
let shownRoute = readRoute();
let scrolledPath = shownRoute.path;

function getContext() {
  const { overview, disconnected, now } = liveState();
  const urlRoute = readRoute();
  const route = urlRoute.path === shownRoute.path ? urlRoute : shownRoute;
  const furnace = overview?.furnaces.find(({ id }) => id === route.furnace);
  const zone = (furnace ?? overview?.furnaces[0])?.time_zone ?? "UTC";
  return { route, overview, furnace, disconnected, now, zone, ...tagsOf(furnace?.id) };
}

/** The page to show. Sign-in replaces any page without a redirect, so the URL is still there afterwards. */
function choosePage({ route, overview, furnace, disconnected }) {
  const page = findPage(session() === null ? "sign-in" : route.name);
  if (!overview && page?.name !== "sign-in") return { name: "connecting", title: t("Connecting…"), mount: () => {} };
  if (!page) return errorPage("no-page", t("No such page"), t("There is no page at this address."));
  if (overview && route.furnace && !furnace) {
    return errorPage("no-furnace", t("No such furnace"), t("There is no furnace “{id}”.", { id: route.furnace }));
  }
  if (page.role && !hasRole(page.role)) {
    const role = displayName(page.role);
    return errorPage("no-role", page.title(route), t("This page needs the role {role}. Ask an admin.", { role }));
  }
  const isWaiting = furnace && !furnace.isComplete && !disconnected;
  if (isWaiting) return { name: "connecting", title: page.title(route), mount: () => {} };
  return { name: page.name, title: page.title(route), mount: modules[PAGES.indexOf(page)].default };
}

function errorPage(name, title, text) {
  return { name, title, mount: (root) => render(root, paragraph(text), link("#/", t("See all furnaces"))) };
}

/** When this key changes, the page loads again at once and does not wait for its timer. */
function reloadKey({ route, overview, furnace, disconnected }) {
  const alarms = overview?.alarms.map(({ id, state, condition }) => [id, state, condition]);
  const { monitor, status, hearth } = furnace ?? {};
  const lastOutputs = furnace?.outputs[route.kind]?.last;
  const states = [monitor?.state, monitor?.caution, status?.state, status?.last_hour?.time, lastOutputs?.time];
  return JSON.stringify([String(route.query), !disconnected, alarms, states, hearth]);
}

/** Hide a part that fails to draw. It would otherwise keep its last content, which may be NORMAL. */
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

/** Draw what is around every page: top bar, alarm strip, heading and banner. */
function renderFrame(context, page) {
  const state = context.furnace && describeState(context);
  document.body.classList.toggle("disconnected", Boolean(context.disconnected && session()));
  byId("main").dataset.page = page.name;
  renderTopBar(context, redraw);
  renderHeading(context, page);
  renderBanner(context, state);
  const urgent = renderAlarmStrip(context);
  document.title = joinWithDots(...new Set([urgent, state?.headline, context.furnace?.name, page.title, "Tuyere"]));
}

function redraw() {
  let context;
  let page;
  shownRoute = readRoute();
  drawOrHide("frame", () => {
    document.documentElement.lang = language() === "zh" ? "zh-CN" : "en";
    document.documentElement.dataset.theme = theme();
    context = getContext();
    setMessageZone(context.zone);
    page = choosePage(context);
    renderFrame(context, page);
  });
  const mountKey = [page.name, context.route.path, language(), theme(), session()?.name, session()?.role].join();
  drawOrHide("page", () => showPage(page.mount, mountKey, reloadKey(context)));
}

function onUrlChange() {
  const { path, query } = readRoute();
  for (const name of PREFERENCES) setPreference(name, query.get(name));
  redraw();
  if (path === scrolledPath) return;
  const { furnace } = getContext();
  if (furnace && !furnace.isComplete) refreshNow();
  scrolledPath = path;
  scrollTo(0, 0);
  if (!byId("main").contains(document.activeElement)) byId("main").focus({ preventScroll: true });
}

addEventListener("hashchange", onUrlChange);
systemDarkMode.addEventListener("change", redraw);
document.addEventListener("visibilitychange", () => {
  redraw();
  refreshNow({ checkSession: true });
});
setInterval(redraw, 1000);
startPolling(redraw);
onUrlChange();
