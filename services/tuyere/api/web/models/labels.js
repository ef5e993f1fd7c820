// What every screen calls a model, and where it is found.

import { PUBLISHED_METHODS } from "/constants.js";
import { div, element, link } from "../dom.js";
import { formatDateTime, toSeconds } from "../format.js";
import { furnaceUrl } from "../router.js";
import { t } from "../text.js";
import { chip } from "../widgets.js";

export const KINDS = ["monitor", "status"];

export const modelsUrl = (furnace) => furnaceUrl(furnace.id, "models");
export const versionUrl = (furnace, id) => furnaceUrl(furnace.id, `models/${id}`);
export const trainingUrl = (furnace, query) => furnaceUrl(furnace.id, "models/train", query);
export const modelsLink = (furnace) => link(modelsUrl(furnace), t("Open Models"), "button");

export const candidatesOf = (furnace) => KINDS.filter((kind) => furnace[kind].candidate);

export const kindName = (kind) => (kind === "monitor" ? t("Fault monitor model") : t("Status model"));
export const versionName = ({ number }) => t("Version {number}", { number });
export const fullName = ({ kind, number }) => t("{kind}, version {number}", { kind: kindName(kind), number });
export const authorName = (by) => (by === "(trainer)" ? "Tuyere" : by);

export const isPublished = (model) => PUBLISHED_METHODS.includes(model?.method);

export const isUnfit = (model) => model?.validation.fit_to_use === 0;
export const unfitChip = (model) => isUnfit(model) && chip(`! ${t("MODEL NOT FIT TO USE")}`, "amber");

export function standingChip({ standing }) {
  const names = { candidate: t("Candidate"), active: t("Active"), retired: t("Retired"), dismissed: t("Dismissed") };
  return chip(names[standing], { active: "firm", candidate: "" }[standing] ?? "quiet");
}

export function methodName(kind, method) {
  const monitor = {
    adaptive: t("adaptive"),
    linear: t("linear (adaptive without its GRU)"),
    paper: "GRU-SVDD",
    lstm: "LSTM",
    pca: "PCA",
  };
  const status = { directed: t("directed (each parameter counts the way that is better)"), paper: t("as published") };
  return (kind === "monitor" ? monitor : status)[method] ?? method;
}

/** Why a model was made. */
export const reasonText = (reason) =>
  ({
    asked: t("An engineer asked for it."),
    imported: t("It was made elsewhere, and imported."),
    first: t("There was enough data for a first model."),
    age: t("The model before it was due for its regular refit."),
    drift: t("The furnace had drifted from what the model before it learned."),
    false_alarms: t("The model before it raised too many false alarms."),
    much_alarm: t("The model before it alarmed too often or for too long."),
    learned_fault: t("The model before it had learned a fault as normal."),
    forecast_error: t("The model before it forecast worse than “no change”."),
    more_data: t("The first model had little data to learn from."),
    misses_chills: t("The model before it could miss a cold hearth."),
    narrow_band: t("The 90% band of the model before it held too few outcomes."),
  })[reason] ?? reason;

/** These take the API's times. */
export const timeText = (time, zone) => formatDateTime(toSeconds(time), zone).slice(0, -3);
export const dayText = (time, zone) => formatDateTime(toSeconds(time), zone).slice(0, 10);
export const periodText = (start, end, zone) =>
  t("{from} to {to}", { from: timeText(start, zone), to: timeText(end, zone) });

/** What must not be overlooked. */
export const warning = (text, ...more) =>
  text && div("warning", element("span", { ariaHidden: "true" }, "!"), element("p", {}, text), more);
