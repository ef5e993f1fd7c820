// The names, links and chips that pages use for models.

import { PUBLISHED_METHODS, TRAINER } from "/constants.js";
import { bandName } from "../charts/targets.js";
import { div, link, paragraph } from "../dom.js";
import { formatDateMinute, formatDateTime, toSeconds } from "../format.js";
import { actorText } from "../messages.js";
import { furnaceUrl } from "../router.js";
import { joinSentences, t } from "../text.js";
import { chip, icon } from "../widgets.js";
import { kindTitle } from "./kinds.js";

export const modelsUrl = (furnace) => furnaceUrl(furnace.id, "models");
export const versionUrl = (furnace, id) => furnaceUrl(furnace.id, `models/${id}`);
export const trainingUrl = (furnace, query) => furnaceUrl(furnace.id, "models/train", query);
export const modelsLink = (furnace) => link(modelsUrl(furnace), t("Open Models"), "button");

export const versionName = ({ number }) => t("Version {number}", { number });
export const fullName = ({ kind, number }) => t("{kind}, version {number}", { kind: kindTitle(kind), number });
export const authorName = (by) => (by === TRAINER ? "Tuyere" : actorText(by));

export const isPublished = (model) => PUBLISHED_METHODS.includes(model?.method);

export const isUnfit = (model) => model?.validation.fit_to_use === 0;
export const unfitChip = (model) => isUnfit(model) && chip(`! ${t("MODEL NOT FIT TO USE")}`, "amber");

export function standingChip({ standing }, isTakingOver = false) {
  if (isTakingOver) return chip(t("Taking over"), "quiet");
  const names = { candidate: t("Candidate"), active: t("Active"), retired: t("Retired"), dismissed: t("Dismissed") };
  return chip(names[standing], { active: "firm", candidate: "" }[standing] ?? "quiet");
}

/** What is wrong with a model, for each reason to train a new one. */
export const concernText = (reason) =>
  ({
    age: t("It is due for its regular refit."),
    drift: t("The furnace has drifted from what it learned."),
    false_alarms: t("It has recently raised at least one false alarm a day."),
    much_alarm: t("It has recently raised many or long alarms, with no confirmed fault."),
    learned_fault: t("It was trained over a fault that has since been confirmed, and may take that for normal."),
    forecast_error: t("Its forecast of the index has been worse than “no change”."),
    more_data: t("It is the first model, and there is now enough data for a better one."),
    misses_chills: t("It is from an older version, and can miss a cold hearth."),
    narrow_band: t("Too few of the outcomes were within its {band}.", { band: bandName() }),
  })[reason] ?? reason;

/** Why a model was made. */
export const reasonText = (reason) =>
  ({
    asked: t("An engineer asked for it."),
    imported: t("It was made elsewhere, and imported."),
    first: t("There was enough data for a first model."),
  })[reason] ?? t("The health check of the previous model said: {concern}", { concern: concernText(reason) });

/** These three take times as the API's text. */
export const timeText = (time, zone) => formatDateMinute(toSeconds(time), zone);
export const dayText = (time, zone) => formatDateTime(toSeconds(time), zone).slice(0, 10);
export const periodText = (start, end, zone) =>
  t("{from} to {to}", { from: timeText(start, zone), to: timeText(end, zone) });

/** A missing figure is shown as unknown, because a zero would look good. */
export const orUnknown = (value, format) => (value == null ? t("Unknown") : format(value));

/** An amber box, or nothing if there is no text. */
export const warning = (text, ...more) => text && div("warning", icon("!"), paragraph(text), more);

export const originText = ({ created_at, created_by, reason }, zone) =>
  joinSentences(
    reasonText(reason),
    t("Added at {time} by {name}.", { time: timeText(created_at, zone), name: authorName(created_by) }),
  );
