// Which page answers an address.

import { link, paragraph, render } from "./dom.js";
import account from "./pages/account.js";
import alarm from "./pages/alarm.js";
import alarms from "./pages/alarms.js";
import audit from "./pages/audit.js";
import faults from "./pages/faults.js";
import health from "./pages/health.js";
import history from "./pages/history.js";
import kpi from "./pages/kpi.js";
import models from "./pages/models.js";
import overview from "./pages/overview.js";
import parameters from "./pages/parameters.js";
import report from "./pages/report.js";
import signIn from "./pages/sign-in.js";
import training from "./pages/training.js";
import users from "./pages/users.js";
import version from "./pages/version.js";
import { hasRole, session } from "./session.js";
import { displayName, t } from "./text.js";

const pages = () => ({
  overview: { title: t("Furnaces"), mount: overview },
  kpi: { title: t("KPI"), mount: kpi },
  history: { title: t("History"), mount: history },
  parameters: { title: t("Parameters"), mount: parameters },
  faults: { title: t("Faults"), mount: faults },
  report: { title: t("Shift report"), mount: report },
  alarm: { title: t("Alarm"), mount: alarm },
  models: { title: t("Models"), mount: models },
  training: { title: t("Train a model"), mount: training, role: "engineer" },
  version: { title: t("Model"), mount: version },
  alarms: { title: t("Alarms"), mount: alarms },
  health: { title: t("Data health"), mount: health },
  account: { title: t("Account"), mount: account },
  audit: { title: t("Audit trail"), mount: audit, role: "engineer" },
  users: { title: t("Users"), mount: users, role: "admin" },
});

const notice = (name, title, text) => ({
  name,
  title,
  mount: (root) => render(root, paragraph(text), link("#/", t("See all furnaces"))),
});

/** Signing in takes the place of any page, so that the address asked for is still there afterwards. */
export function pageFor({ route, overview, furnace }) {
  if (route.name === "sign-in" || session() === null) return { name: "sign-in", title: t("Sign in"), mount: signIn };
  if (!overview) return { name: "connecting", title: t("Connecting…"), mount: () => {} };
  const page = pages()[route.name];
  if (!page) return notice("no-page", t("No such page"), t("Nothing has this address."));
  if (route.furnace && !furnace) {
    return notice("no-furnace", t("No such furnace"), t("There is no furnace “{id}”.", { id: route.furnace }));
  }
  if (page.role && !hasRole(page.role)) {
    return notice(
      "no-role",
      page.title,
      t("This page needs the role {role}. Ask an admin.", { role: displayName(page.role) }),
    );
  }
  return { name: route.name, ...page };
}
