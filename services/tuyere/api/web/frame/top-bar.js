// The top bar: where to go, the plant's time, the reader's choices and who they are.

import { button, byId, div, element, link, render } from "../dom.js";
import { formatDateTime } from "../format.js";
import { candidatesOf, modelsUrl } from "../models/labels.js";
import { getPreference, language, setPreference } from "../preferences.js";
import { setQuery } from "../router.js";
import { hasRole, session } from "../session.js";
import { displayName, t } from "../text.js";
import { select } from "../widgets.js";

export const navLink = (href, text, isCurrent) => element("a", { href, ariaCurrent: isCurrent ? "page" : null }, text);

export function renderTopBar(context, redraw) {
  const { route } = context;
  const who = session();
  const to = (name, text) => navLink(`#/${name}`, text, route.name === name);

  function set(name, value) {
    setPreference(name, value);
    // The address would otherwise undo the choice.
    if (route.query.has(name)) setQuery({ [name]: value }, { replace: true });
    redraw();
  }

  const [other, otherName] = language() === "zh" ? ["en", "English"] : ["zh", "中文"];
  const themes = [
    ["system", t("System theme")],
    ["light", t("Light")],
    ["dark", t("Dark")],
  ];
  const sounds = getPreference("sound") === "on";
  render(
    byId("top"),
    button(t("Skip to content"), () => byId("main").focus(), { className: "skip" }),
    element("a", { href: "#/", className: "brand" }, "Tuyere"),
    who &&
      element(
        "nav",
        { ariaLabel: t("Pages") },
        navLink("#/", t("Furnaces"), route.name === "overview" || route.furnace),
        to("alarms", t("Alarms")),
        to("health", t("Data health")),
        hasRole("engineer") && to("audit", t("Audit trail")),
        hasRole("admin") && to("users", t("Users")),
      ),
    candidates(context),
    clock(context),
    div(
      "tools",
      who &&
        button(sounds ? t("Sound on") : t("Sound off"), () => set("sound", sounds ? "off" : "on"), {
          dataset: { key: "sound" },
        }),
      button(otherName, () => set("lang", other), { lang: other, dataset: { key: "language" } }),
      select(
        { ariaLabel: t("Theme"), onchange: ({ target }) => set("theme", target.value) },
        themes,
        getPreference("theme"),
      ),
      who &&
        element(
          "a",
          { href: "#/account", className: "button who", title: displayName(who.role) },
          element("span", { className: "name" }, who.name),
        ),
    ),
  );
}

/** It is no alarm, so it keeps out of the strip and has no colour. It leads to this furnace's first, if it has any. */
function candidates({ overview, furnace }) {
  if (!hasRole("engineer") || !overview) return null;
  const waiting = overview.furnaces.flatMap((each) => candidatesOf(each).map(() => each));
  const text = t("Models to review: {count}", { count: waiting.length });
  return waiting.length > 0 && link(modelsUrl(waiting.includes(furnace) ? furnace : waiting[0]), text, "review");
}

function clock({ overview, disconnected, now, zone }) {
  // A ticking clock would make a page that has lost its server look alive.
  const [day, time] = overview && !disconnected ? formatDateTime(now, zone).split(" ") : ["", "––:––:––"];
  const shown = overview && [
    element("span", { className: "note" }, day),
    element("strong", {}, time),
    element("span", { className: "note" }, zone),
  ];
  return element("p", { id: "clock" }, shown);
}
