// The chart of an hourly value and its forecasts. Each forecast is drawn as issued, at the time that it was made for.

import { GRADE_LIMITS } from "/constants.js";
import { HOUR, formatDuration, formatMinute, formatRange, toSeconds, wallClock } from "../format.js";
import { displayName, t } from "../text.js";
import { gradeName } from "../widgets.js";
import { hatchIntervals, mergeSteps } from "./intervals.js";
import { readoutRow, readoutTime } from "./legend.js";
import { labelLimit } from "./painter.js";
import { createPlot } from "./plot.js";
import { clampToSpan, hasValues, nearestRow, withGaps } from "./rows.js";
import { bandBetween, bandEdge, lineSeries, paintLoneBands, ringSeries } from "./series.js";
import { bandName, describeTarget } from "./targets.js";

const INDEX_SCALE = {
  range: (low, high) => [Math.min(-125, (low ?? 0) - 10), Math.max(100, (high ?? 0) + 10)],
  yAxis: { grid: { show: false }, incrs: [50, 100, 250, 500, 1e3, 1e4, 1e5, 1e6] },
};

/** Whether each point of a response covers several hours. */
export const isMerged = ({ step_s }) => step_s > HOUR;

/** Whether a late analysis changed a point by enough to show. */
export const isRevised = ({ value, first_value }, format) =>
  value != null && first_value != null && format(value) !== format(first_value);

/**
 * Draws a response of /index. If it has an `other` response, from `earlier` seconds before, that is drawn too.
 * A point with `joins` starts the line to the next forecast, however far away that is.
 */
export function createForecastChart(parent, group, target) {
  const limits = target === "index" ? Object.entries(GRADE_LIMITS) : [];
  return createPlot(parent, group, {
    kind: "status",
    prepare: (response, view) => prepare(target, response, view),
    readout,
    series: [
      ...Array.from({ length: 4 }, bandEdge),
      lineSeries("series-1", { dash: [6, 4] }),
      lineSeries("series-2", { dash: [1, 4], cap: "round", width: 2.5 }),
      ringSeries("ink"),
      lineSeries("ink", { width: 2 }),
    ],
    bands: [bandBetween(1, 2, "series-1"), bandBetween(3, 4)],
    ...(target === "index" && INDEX_SCALE),
    under(painter, { rows, ungraded }) {
      hatchIntervals(painter, ungraded);
      paintLoneBands(painter, rows, 1, "series-1");
      for (const [, value] of limits) painter.horizontalLine(value, "rule");
    },
    over(painter, { ungraded, response, view: { span, now } }) {
      for (const [grade, value] of limits) labelLimit(painter, gradeName(grade), value, span);
      for (const { from, to, state } of ungraded) painter.label(displayName(state), "muted", from, to);
      if (!span.live || now >= span.end - response.step_s / 2) return;
      painter.block(now, now, "edge", { minWidth: 1 });
      painter.label(t("Now"), "muted", now, span.end);
    },
  });
}

function prepare(target, response, view) {
  const { points = [], step_s } = response;
  const { name, text: format } = describeTarget(target, view);
  const rows = clampToSpan(toRows(response, format, view.zone), view.span);
  const ungraded = points.filter(({ state }) => state && state !== "graded");
  const isEmpty = rows.every((row) => row.slice(1, -1).every((value) => value == null));
  const empty = isEmpty && t("No values in this period");
  return { rows, format, ungraded: mergeSteps(ungraded, step_s), summary: summary(name, points, format), empty };
}

/** A row has the time, a value for each series, and last its `{ own, other }` points. */
function toRows(response, format, zone) {
  const merged = isMerged(response);
  const rows = alignPeriods(response, zone).map(([time, pair]) => {
    const { own = {}, other } = pair;
    // Merged hours get a band of their own range, because the band of many forecasts would be too wide to be useful.
    const bands = merged ? [null, null, own.low, own.high] : [own.forecast_low, own.forecast_high, null, null];
    const firstValue = !merged && isRevised(own, format) ? own.first_value : null;
    return [time, ...bands, own.forecast, other?.value, firstValue, own.value, pair];
  });
  return withGaps(rows, response.step_s).filter((row, i, all) => hasValues(row) || !all[i - 1].at(-1).own?.joins);
}

function readout(cursor, { rows, response, view, format }) {
  const latest = rows.findLast((row) => row.at(-1).own?.value != null);
  const row = cursor === null ? latest : nearestRow(rows, cursor, response.step_s);
  if (!row) return null;
  const { own = {}, other } = row.at(-1);
  function valueText({ value, state }) {
    if (value != null) return format(value);
    return state && state !== "graded" ? displayName(state) : "–";
  }
  const merged = isMerged(response);
  const name = merged ? t("Mean of {length}", { length: formatDuration(response.step_s) }) : t("Actual");
  const hasForecast = own.forecast != null && !own.joins;
  const band = hasForecast && !merged && formatRange(own.forecast_low, own.forecast_high, format);
  return [
    readoutTime(formatMinute(row[0], view.furnace), cursor),
    own.state && readoutRow(name, valueText(own), "line"),
    own.low < own.high && readoutRow(t("Range"), formatRange(own.low, own.high, format), "band", "muted"),
    isRevised(own, format) && readoutRow(t("First issued"), format(own.first_value), "ring"),
    hasForecast && readoutRow(t("Forecast"), format(own.forecast), "dashed", "series-1"),
    band && readoutRow(bandName(), band, "band", "series-1"),
    other && readoutRow(formatMinute(toSeconds(other.time), view.furnace), valueText(other), "dotted", "series-2"),
  ];
}

function summary(name, points, format) {
  const known = points.filter(({ value }) => value != null);
  if (!known.length) return name;
  const low = format(Math.min(...known.map((point) => point.low)));
  const high = format(Math.max(...known.map((point) => point.high)));
  return t("{name}: lowest {low}, highest {high}, last {last}", { name, low, high, last: format(known.at(-1).value) });
}

/** `[time, { own, other }]` in order of time. The other period's points move to the nearest step of this one. */
export function alignPeriods({ points = [], other, earlier, step_s }, zone) {
  if (!other) return points.map((own) => [toSeconds(own.time), { own }]);
  // Long steps follow the plant's clock, which may have changed between the periods.
  const stepNumber = (time) => Math.floor((step_s > HOUR ? wallClock(time, zone) : time) / step_s);
  const stepsLater = Math.round(earlier / step_s);
  const byStep = new Map(points.map((own) => [stepNumber(toSeconds(own.time)), [toSeconds(own.time), { own }]]));
  for (const point of other.points ?? []) {
    const number = stepNumber(toSeconds(point.time)) + stepsLater;
    const [time, pair] = byStep.get(number) ?? [toSeconds(point.time) + step_s * stepsLater];
    byStep.set(number, [time, { ...pair, other: point }]);
  }
  return [...byStep.values()].sort(([a], [b]) => a - b);
}
