// The index and its forecast as they stand. An old figure is only ever given in a sentence about the past.

import {
  baselineForecasts,
  currentForecast,
  forecastHorizon,
  statusState,
  validationScores,
} from "../../charts/targets.js";
import { div, element, paragraph } from "../../dom.js";
import { HOUR, formatAge, formatDuration, formatIndex, formatMinute, largestFirst, toSeconds } from "../../format.js";
import { currentGradeChip, predatesAlarmText } from "../../furnace-state.js";
import { displayName, formatList, t } from "../../text.js";
import { chip, gradeName, panel } from "../../widgets.js";

// Hot metal is analysed at every cast, so this is more than one cast missed.
export const OLD_ANALYSIS = 4 * HOUR;

/** Why there is no figure. */
export const noValueText = (state) =>
  state === "stale" ? t("No current value") : state === "graded" ? t("Not issued") : displayName(state);

/** A current forecast is due within a day, so it needs no date. */
export const dueTime = ({ due_at }, { furnace }) => formatMinute(toSeconds(due_at), furnace).slice(-5);

const figure = (value, grade, { furnace }) =>
  element(
    "p",
    { className: "figure" },
    element("strong", {}, formatIndex(value)),
    " ",
    currentGradeChip(grade, furnace),
  );

export function indexTile(context) {
  const { furnace } = context;
  const state = statusState(context);
  const hour = furnace.status.last_hour;
  const graded = state === "graded";
  const note = graded && t("Hour to {time}", { time: formatMinute(toSeconds(hour.time), furnace) });
  const content = graded
    ? [figure(hour.index, hour.grade, context), revision(hour, context), lacking(hour, context), oldest(hour, context)]
    : [
        paragraph(noValueText(state), "absent"),
        state === "incomplete" && lacking(hour, context),
        state === "stale" && past(context),
      ];
  return panel({ title: t("Status index"), note, className: "tile index-now" }, content);
}

function past({ furnace, disconnected, now }) {
  const { last_hour: hour, stale_because } = furnace.status;
  const time = toSeconds(hour?.time);
  const was = hour?.grade && {
    index: formatIndex(hour.index),
    grade: gradeName(hour.grade).toLowerCase(),
    time: formatMinute(time, furnace),
    age: formatAge(time, now),
  };
  const silent = !disconnected && furnace.source !== "replay" && ["old_result", "service_down"].includes(stale_because);
  return [
    silent && element("p", {}, chip(t("? STALE: the status service is silent"), "blind")),
    was && paragraph(t("Was {index} ({grade}) at {time}, {age}", was)),
  ];
}

const revision = ({ revised_at, first_index }, { furnace }) =>
  revised_at &&
  paragraph(
    t("Revised from {index} at {time}", {
      index: formatIndex(first_index),
      time: formatMinute(toSeconds(revised_at), furnace),
    }),
    "caveat",
  );

function lacking({ missing, completeness }, { label }) {
  if (!missing.length) return null;
  const tags = formatList(missing.map(label), 2);
  if (completeness === null) return paragraph(t("Lacks {tags}", { tags }));
  // Rounded down, so that an hour with something missing is never called 100% complete.
  return paragraph(t("{share}% complete: lacks {tags}", { share: Math.floor(100 * completeness + 1e-9), tags }));
}

function oldest({ ages_s }, { label }) {
  const [tag, age_s] = largestFirst(ages_s)[0] ?? [];
  return (
    age_s > OLD_ANALYSIS &&
    paragraph(t("Oldest analysis: {name}, {length}", { name: label(tag), length: formatDuration(age_s) }))
  );
}

export function forecastTile(context) {
  const made = currentForecast(context, "index");
  const hours = forecastHorizon(context, "index") / HOUR;
  const title = hours ? t("Forecast, {hours} h ahead", { hours }) : t("Forecast");
  const tile = (note, ...content) => panel({ title, note, className: "tile forecast-now" }, content);
  if (!made) return tile(null, paragraph(noValueText(statusState(context)), "absent"));
  const fact = (name, value) => div("", element("dt", {}, name), element("dd", {}, value));
  return tile(
    t("For {time}", { time: dueTime(made, context) }),
    figure(made.value, made.grade, context),
    element(
      "dl",
      {},
      fact(t("90% band"), t("{low} to {high}", { low: formatIndex(made.low), high: formatIndex(made.high) })),
      made.chance_poor !== null && fact(t("Chance of POOR or worse"), chance(made.chance_poor)),
    ),
    element(
      "dl",
      { className: "guesses" },
      baselineForecasts(made).map(([name, value]) => fact(name, formatIndex(value))),
    ),
    paragraph(predatesAlarmText(made, context.furnace), "caveat"),
    paragraph(doubt(made, validationScores(context.furnace.status.model, "index")), "caveat"),
  );
}

function doubt({ method }, { rmse, no_change_rmse, trailing_mean_rmse }) {
  if (method === "no_change") return t("Assumes “no change”: no model did better");
  if (method === "trailing_mean") return t("Assumes the recent mean: no model did better");
  if (rmse > no_change_rmse) return t("In validation it did worse than “no change”");
  return rmse > trailing_mean_rmse && t("In validation it did worse than the recent mean");
}

/** No forecast is certain, so none is rounded to 0% or 100%. */
const chance = (share) => (share < 0.01 ? "<1%" : share > 0.99 ? ">99%" : `${Math.round(100 * share)}%`);
