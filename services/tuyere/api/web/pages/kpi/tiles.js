// The tiles of the current index and forecast. An old value is only shown as "Was …", never as the current one.

import {
  bandName,
  baselineForecasts,
  currentForecast,
  forecastHorizon,
  validationScores,
} from "../../charts/targets.js";
import { element, paragraph, strong } from "../../dom.js";
import {
  HOUR,
  formatAge,
  formatChance,
  formatDuration,
  formatIndex,
  formatMinute,
  formatRange,
  toSeconds,
} from "../../format.js";
import { currentGradeChip, noValueText, predatesAlarmText, statusState } from "../../furnace-state.js";
import { largestFirst } from "../../math.js";
import { formatList, t } from "../../text.js";
import { chip, definition, gradeName, panel } from "../../widgets.js";

// Hot metal is analysed at every cast, so this means that more than one cast was missed.
export const OLD_ANALYSIS_S = 4 * HOUR;

/** A current forecast is due within a day, so its time needs no date. */
export const dueTime = ({ due_at }, { furnace }) => formatMinute(toSeconds(due_at), furnace).slice(-5);

const bigIndex = (value, grade, { furnace }) =>
  paragraph([strong(formatIndex(value)), " ", currentGradeChip(grade, furnace)], "figure");

export function indexTile(context) {
  const { furnace } = context;
  const state = statusState(context);
  const hour = furnace.status.last_hour;
  const header = { title: t("Status index"), className: "tile index-now" };
  if (state !== "graded") {
    const missing = state === "incomplete" && paragraph(missingText(hour, context));
    return panel(header, paragraph(noValueText(state), "absent"), missing, state === "stale" && staleLines(context));
  }
  return panel(
    { ...header, note: t("Hour ending {time}", { time: formatMinute(toSeconds(hour.time), furnace) }) },
    bigIndex(hour.index, hour.grade, context),
    paragraph(revisionText(hour, context), "caveat"),
    paragraph(missingText(hour, context)),
    paragraph(oldAnalysisText(hour, context)),
  );
}

function staleLines({ furnace, disconnected, now }) {
  const { last_hour: hour, stale_because } = furnace.status;
  const time = toSeconds(hour?.time);
  const was = hour?.grade && {
    index: formatIndex(hour.index),
    grade: gradeName(hour.grade).toLowerCase(),
    time: formatMinute(time, furnace),
    age: formatAge(time, now),
  };
  const isDown = !disconnected && furnace.source !== "replay" && ["old_result", "service_down"].includes(stale_because);
  return [
    isDown && paragraph(chip(t("? STALE: the status service is not responding"), "unknown")),
    was && paragraph(t("Was {index} ({grade}) at {time}, {age}", was)),
  ];
}

function revisionText({ revised_at, first_index }, { furnace }) {
  if (!revised_at) return null;
  const time = formatMinute(toSeconds(revised_at), furnace);
  return t("Revised from {index} at {time}", { index: formatIndex(first_index), time });
}

function missingText({ missing, completeness }, { label }) {
  if (!missing.length) return null;
  const tags = formatList(missing.map(label), 2);
  if (completeness === null) return t("Missing: {tags}", { tags });
  // Rounded down, so that an hour with something missing never shows as 100% complete.
  return t("{share}% complete. Missing: {tags}", { share: Math.floor(100 * completeness + 1e-9), tags });
}

function oldAnalysisText({ ages_s }, { label }) {
  const [tag, age] = largestFirst(ages_s)[0] ?? [];
  const isOld = age > OLD_ANALYSIS_S;
  return isOld && t("Oldest analysis: {name}, {length}", { name: label(tag), length: formatDuration(age) });
}

export function forecastTile(context) {
  const forecast = currentForecast(context, "index");
  const hours = forecastHorizon(context, "index") / HOUR;
  const title = hours ? t("Forecast, {hours} h ahead", { hours }) : t("Forecast");
  const header = { title, className: "tile forecast-now" };
  if (!forecast) return panel(header, paragraph(noValueText(statusState(context)), "absent"));
  const { value, grade, low, high, chance_poor } = forecast;
  const band = definition(bandName(), formatRange(low, high, formatIndex));
  const chance = chance_poor !== null && definition(t("Chance of POOR or worse"), formatChance(chance_poor));
  const baselines = baselineForecasts(forecast).map(([name, index]) => definition(name, formatIndex(index)));
  return panel(
    { ...header, note: t("For {time}", { time: dueTime(forecast, context) }) },
    bigIndex(value, grade, context),
    element("dl", {}, band, chance),
    element("dl", { className: "baselines" }, baselines),
    paragraph(predatesAlarmText(forecast, context.furnace), "caveat"),
    paragraph(accuracyCaveat(forecast, validationScores(context.furnace.status.model, "index")), "caveat"),
  );
}

function accuracyCaveat({ method }, { rmse, no_change_rmse, trailing_mean_rmse }) {
  if (method === "no_change") return t("Assumes “no change”: no model did better");
  if (method === "trailing_mean") return t("Assumes the recent mean: no model did better");
  if (rmse > no_change_rmse) return t("In validation it did worse than “no change”");
  return rmse > trailing_mean_rmse && t("In validation it did worse than the recent mean");
}
