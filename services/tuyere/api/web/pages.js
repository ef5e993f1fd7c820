// Every page, in the order of the menus. To add one, write pages/NAME.js (see page-host.js) and add a line here.
//
//   path     its URL after the `#`. A part such as `:furnace` becomes `route.furnace`. The first match wins.
//   menu     lists it in the "top" bar or in the "furnace" tabs
//   parent   the tab to mark, for a page that has no tab of its own
//   period   says that it shows a period, which is kept on the way to another such tab
//   kinds    gives it a tab for each of these model kinds, as `:kind`
//   role     the lowest role that may open it
//   shown    says from the context whether this furnace has the tab

import { kindTitle, kindsWithOutputs } from "./models/kinds.js";
import { hasPicture } from "./picture/places.js";
import { t } from "./text.js";

export const PAGES = [
  { name: "overview", path: "/", title: () => t("Furnaces"), menu: "top" },
  { name: "alarms", path: "/alarms", title: () => t("Alarms"), menu: "top" },
  { name: "health", path: "/health", title: () => t("Data health"), menu: "top" },
  { name: "audit", path: "/audit", title: () => t("Audit trail"), menu: "top", role: "engineer" },
  { name: "users", path: "/users", title: () => t("Users"), menu: "top", role: "admin" },
  { name: "account", path: "/account", title: () => t("Account") },
  { name: "sign-in", path: "/sign-in", title: () => t("Sign in") },
  { name: "kpi", path: "/furnace/:furnace", title: () => t("KPI"), menu: "furnace" },
  { name: "hearth", path: "/furnace/:furnace/hearth", title: () => t("Hearth"), menu: "furnace", period: true },
  { name: "picture", path: "/furnace/:furnace/picture", title: () => t("Picture"), menu: "furnace", shown: hasPicture },
  { name: "history", path: "/furnace/:furnace/history", title: () => t("History"), menu: "furnace", period: true },
  {
    name: "parameters",
    path: "/furnace/:furnace/parameters",
    title: () => t("Parameters"),
    menu: "furnace",
    period: true,
  },
  { name: "analysis", path: "/furnace/:furnace/analysis", title: () => t("Analysis"), menu: "furnace", period: true },
  { name: "faults", path: "/furnace/:furnace/faults", title: () => t("Faults"), menu: "furnace", period: true },
  {
    name: "outputs",
    path: "/furnace/:furnace/outputs/:kind",
    title: ({ kind }) => kindTitle(kind),
    menu: "furnace",
    period: true,
    kinds: kindsWithOutputs,
  },
  { name: "logbook", path: "/furnace/:furnace/logbook", title: () => t("Logbook"), menu: "furnace", period: true },
  { name: "entry", path: "/furnace/:furnace/logbook/:entry", title: () => t("Entry"), parent: "logbook" },
  { name: "report", path: "/furnace/:furnace/report", title: () => t("Reports"), menu: "furnace" },
  { name: "alarm", path: "/furnace/:furnace/alarms/:alarm", title: () => t("Alarm"), menu: "furnace" },
  { name: "models", path: "/furnace/:furnace/models", title: () => t("Models"), menu: "furnace" },
  {
    name: "training",
    path: "/furnace/:furnace/models/train",
    title: () => t("Train a model"),
    parent: "models",
    role: "engineer",
  },
  { name: "version", path: "/furnace/:furnace/models/:model", title: () => t("Model"), parent: "models" },
];

export const findPage = (name) => PAGES.find((page) => page.name === name);
