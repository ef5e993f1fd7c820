// The page's title. On a furnace's pages: its name, its tabs, and a menu of the other furnaces.

import { byId, element, render } from "../dom.js";
import { PAGES, findPage } from "../pages.js";
import { furnaceUrl, navigate, pageUrl } from "../router.js";
import { hasRole } from "../session.js";
import { t } from "../text.js";
import { select, sourceBadge } from "../widgets.js";
import { navLink } from "./top-bar.js";

const tabUrl = ({ path }, id, kind) => `#${path.replace(":furnace", id).replace(":kind", kind)}`;

function tabLinks(tab, isCurrent, { route, furnace }) {
  // The page of one alarm needs an id, so its tab leads to the list.
  if (tab.name === "alarm") return navLink(pageUrl("/alarms", { furnace: furnace.id }), t("Furnace alarms"), isCurrent);
  if (!tab.kinds) return navLink(tabUrl(tab, furnace.id), tab.title(), isCurrent);
  return tab.kinds().map((kind) => navLink(tabUrl(tab, furnace.id, kind), tab.title({ kind }), kind === route.kind));
}

export function renderHeading({ route, furnace, overview }, page) {
  if (!furnace) return render(byId("heading"), page.title && element("h1", {}, page.title));
  const current = findPage(findPage(route.name).parent ?? route.name);
  const tabs = PAGES.filter(({ menu, role }) => menu === "furnace" && (!role || hasRole(role)));
  const links = tabs.map((tab) => tabLinks(tab, tab === current, { route, furnace }));

  function onchange({ target }) {
    navigate(current.name === "alarm" ? furnaceUrl(target.value) : tabUrl(current, target.value, route.kind));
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
