// The top bar, with the main menu, clock and preferences, and the heading, with a furnace's name and tabs.

import { button, byId, div, element, inline, link, render, strong } from "../dom.js";
import { formatDateTime, toIso } from "../format.js";
import { modelsUrl } from "../models/labels.js";
import { shownSpan } from "../page-host.js";
import { PAGES, findPage } from "../pages.js";
import { getPreference, language, setPreference } from "../preferences.js";
import { furnaceUrl, navigate, pageUrl, setQuery } from "../router.js";
import { hasRole, session } from "../session.js";
import { displayName, t } from "../text.js";
import { fixedEnd, spanQuery, toApiSpan } from "../timespan/url.js";
import { select, sourceBadge } from "../widgets.js";

const navLink = (href, text, isCurrent) => element("a", { href, ariaCurrent: isCurrent ? "page" : null }, text);

const pagesIn = (name) => PAGES.filter(({ menu, role }) => menu === name && (!role || hasRole(role)));

export function renderTopBar(context, redraw) {
  const user = session();
  const account = user && { href: "#/account", className: "button who", title: displayName(user.role) };
  render(
    byId("top"),
    button(t("Skip to content"), () => byId("main").focus(), { className: "skip" }),
    link("#/", "Tuyere", "brand"),
    user && mainMenu(context),
    candidatesLink(context),
    clock(context),
    div("tools", preferenceControls(context, redraw), user && element("a", account, inline("name", user.name))),
  );
}

function mainMenu({ route }) {
  const current = route.furnace ? "overview" : route.name;
  const links = pagesIn("top").map(({ name, path, title }) => navLink(`#${path}`, title(), name === current));
  return element("nav", { ariaLabel: t("Pages") }, links);
}

function preferenceControls({ route }, redraw) {
  function set(name, value) {
    setPreference(name, value);
    // The URL would otherwise undo the choice.
    if (route.query.has(name)) setQuery({ [name]: value }, { replace: true });
    redraw();
  }

  const isSoundOn = getPreference("sound") === "on";
  const toggleSound = () => set("sound", isSoundOn ? "off" : "on");
  const lang = language() === "zh" ? "en" : "zh";
  const themes = Object.entries({ system: t("System theme"), light: t("Light"), dark: t("Dark") });
  const onchange = ({ target }) => set("theme", target.value);
  return [
    session() && button(isSoundOn ? t("Sound on") : t("Sound off"), toggleSound, { dataset: { key: "sound" } }),
    button(lang === "en" ? "English" : "中文", () => set("lang", lang), { lang, dataset: { key: "language" } }),
    select({ ariaLabel: t("Theme"), onchange }, themes, getPreference("theme")),
  ];
}

/** A link to the candidate models, this furnace's first. They are not alarms, so it has no colour. */
function candidatesLink({ overview, furnace }) {
  if (!hasRole("engineer") || !overview) return null;
  const waiting = overview.furnaces.flatMap((each) => Object.keys(each.candidates).map(() => each));
  const text = t("Models to review: {count}", { count: waiting.length });
  return waiting.length > 0 && link(modelsUrl(waiting.includes(furnace) ? furnace : waiting[0]), text, "review");
}

function clock({ overview, disconnected, now, zone }) {
  // A running clock would make a disconnected page look alive.
  const [day, time] = overview && !disconnected ? formatDateTime(now, zone).split(" ") : ["", "––:––:––"];
  return element("p", { id: "clock" }, overview && [inline("note", day), strong(time), inline("note", zone)]);
}

/** Between the tabs that show a period, it stays the same. */
function tabQuery(tab, { route, zone }) {
  const current = findPage(route.name);
  const end = current.period && fixedEnd(route.query, zone);
  if (tab.name === "report") return end ? { at: toIso(end - 1) } : {};
  if (!tab.period) return {};
  if (current.period) return spanQuery(route.query);
  return shownSpan() ? toApiSpan(shownSpan()) : {};
}

const tabUrl = (tab, context, id, kind) =>
  pageUrl(tab.path.replace(":furnace", id).replace(":kind", kind), tabQuery(tab, context));

function tabLinks(tab, isCurrent, context) {
  const { route, furnace } = context;
  // The page of one alarm needs an id, so its tab leads to the list.
  if (tab.name === "alarm") return navLink(pageUrl("/alarms", { furnace: furnace.id }), t("Furnace alarms"), isCurrent);
  const urlOf = (kind) => tabUrl(tab, context, furnace.id, kind);
  if (!tab.kinds) return navLink(urlOf(), tab.title(), isCurrent);
  return tab.kinds().map((kind) => navLink(urlOf(kind), tab.title({ kind }), kind === route.kind));
}

export function renderHeading(context, page) {
  const { route, furnace, overview, tags } = context;
  if (!furnace) return render(byId("heading"), page.title && element("h1", {}, page.title));
  const current = findPage(findPage(route.name).parent ?? route.name);
  const tabs = pagesIn("furnace").filter((tab) => tab === current || (tab.shown?.({ furnace, tags }) ?? true));
  const links = tabs.map((tab) => tabLinks(tab, tab === current, context));

  function onchange({ target }) {
    navigate(current.name === "alarm" ? furnaceUrl(target.value) : tabUrl(current, context, target.value, route.kind));
    byId("heading").querySelector("select").focus();
  }

  const options = overview.furnaces.map(({ id, name }) => [id, name]);
  const menu = select({ ariaLabel: t("Go to furnace"), dataset: { key: furnace.id }, onchange }, options, furnace.id);
  render(
    byId("heading"),
    element("h1", { className: "name" }, furnace.name),
    sourceBadge(furnace),
    element("nav", { ariaLabel: t("This furnace") }, links),
    options.length > 1 && menu,
  );
}
