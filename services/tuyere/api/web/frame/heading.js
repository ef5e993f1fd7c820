// The page's title or, on a furnace's pages, its name, its tabs and where its data comes from.

import { byId, element, render } from "../dom.js";
import { furnaceUrl, navigate } from "../router.js";
import { t } from "../text.js";
import { select } from "../widgets.js";
import { navLink } from "./top-bar.js";

// Where a tab leads, and where a page leads on another furnace, if not to the path of its own name.
const PLACES = { kpi: "", alarm: "", training: "models", version: "models" };

export function sourceBadge({ source }) {
  const text = { simulated: t("SIMULATED"), replay: t("REPLAYED") }[source];
  return text && element("span", { className: "badge" }, text);
}

export function renderHeading({ route, furnace, overview }, page) {
  if (!furnace) return render(byId("heading"), page.title && element("h1", {}, page.title));
  const tabs = [
    ["kpi", t("KPI")],
    ["history", t("History")],
    ["parameters", t("Parameters")],
    ["faults", t("Faults")],
    ["report", t("Shift report")],
  ];
  const address = (id, name) => furnaceUrl(id, PLACES[name] ?? name);
  const chooser = {
    ariaLabel: t("Go to furnace"),
    dataset: { key: furnace.id },
    onchange: ({ target }) => {
      navigate(address(target.value, route.name));
      byId("heading").querySelector("select").focus();
    },
  };
  render(
    byId("heading"),
    element("h1", { className: "name" }, furnace.name),
    sourceBadge(furnace),
    element(
      "nav",
      { ariaLabel: t("This furnace") },
      tabs.map(([name, text]) => navLink(address(furnace.id, name), text, route.name === name)),
      navLink(`#/alarms?furnace=${furnace.id}`, t("Furnace alarms"), route.name === "alarm"),
      navLink(address(furnace.id, "models"), t("Models"), (PLACES[route.name] ?? route.name) === "models"),
    ),
    overview.furnaces.length > 1 &&
      select(
        chooser,
        overview.furnaces.map(({ id, name }) => [id, name]),
        furnace.id,
      ),
  );
}
