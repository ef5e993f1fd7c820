// The top bar: the main menu, the plant's clock, the user's preferences and their account.

import { button, byId, div, element, inline, link, render, strong } from "../dom.js";
import { formatDateTime } from "../format.js";
import { modelsUrl } from "../models/labels.js";
import { PAGES } from "../pages.js";
import { getPreference, language, setPreference } from "../preferences.js";
import { setQuery } from "../router.js";
import { hasRole, session } from "../session.js";
import { displayName, t } from "../text.js";
import { select } from "../widgets.js";

export const navLink = (href, text, isCurrent) => element("a", { href, ariaCurrent: isCurrent ? "page" : null }, text);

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
  const pages = PAGES.filter(({ menu, role }) => menu === "top" && (!role || hasRole(role)));
  const links = pages.map(({ name, path, title }) => navLink(`#${path}`, title(), name === current));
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
