// The chart of D² and its limit, with the alarms and the times that were not judged.

import { verdictState } from "../cautions/labels.js";
import { paragraph } from "../dom.js";
import { formatNumber, formatTime, toSeconds } from "../format.js";
import { displayName, t } from "../text.js";
import { shadeAlarms, underlineAlarms, unlistedAlarms } from "./alarms.js";
import { hatchIntervals, unjudgedIntervals, unjudgedReadout } from "./intervals.js";
import { readoutRow } from "./legend.js";
import { createPlot } from "./plot.js";
import { clampToSpan, nearestVerdictRow, withGaps } from "./rows.js";
import { lineSeries } from "./series.js";

const EMPTY_RANGE = [0.1, 10];

// A log scale has no zero.
const positive = (value) => (value === null ? null : Math.max(value, 1e-12));

/** Draws a response of /verdicts. */
export const createStatisticChart = (parent, group) =>
  createPlot(parent, group, {
    kind: "monitor",
    prepare,
    readout,
    series: [lineSeries("ink"), lineSeries("muted", { dash: [6, 4], width: 1, points: { show: false } })],
    isLog: true,
    range: (_, __, { range = EMPTY_RANGE }) => range,
    yAxis: {
      splits: ({ data }, _, low, high) => (data[1].some(Boolean) ? logTicks(low, high) : []),
      filter: (_, splits) => splits,
    },
    under(painter, { view, unjudged }) {
      shadeAlarms(painter, view);
      hatchIntervals(painter, unjudged);
    },
    over(painter, { rows, view, unjudged }) {
      underlineAlarms(painter, view);
      if (!rows.length) return;
      for (const { from, to, state } of unjudged) {
        painter.label(state ? displayName(state) : t("Not monitored"), "muted", from, to);
      }
    },
  });

function prepare(response, pageView) {
  const { points = [], step_s } = response;
  const view = { ...pageView, alarms: [...unlistedAlarms(response, pageView), ...(pageView.alarms ?? [])] };
  const toRow = (point) => [toSeconds(point.time), positive(point.statistic), positive(point.limit), point];
  const rows = clampToSpan(withGaps(points.map(toRow), step_s), view.span);
  const peak = rows.reduce((best, row) => (row[1] > (best?.[1] ?? 0) ? row : best), null);
  const range = scaleRange(rows);
  // Values under the scale are drawn along its bottom, because a chart with no line would look broken.
  const floored = rows.map((row) => (row[1] ? row.with(1, Math.max(row[1], 1.3 * range[0])) : row));
  const texts = peak ? { summary: summary(peak, view) } : { empty: t("No results in this period") };
  return { rows: floored, view, unjudged: unjudgedIntervals(response, view), peak, range, ...texts };
}

function readout(cursor, shown) {
  const [time, , , point] = (cursor === null ? shown.peak : nearestVerdictRow(shown, cursor)) ?? [];
  if (!point) return unjudgedReadout(cursor, shown.view);
  const when = formatTime(time, shown.view.furnace);
  const states = [...new Set([verdictState(point), point.state])].filter((state) => state !== "normal");
  return [
    paragraph(cursor === null ? t("Peak, at {time}", { time: when }) : when, "note"),
    point.statistic !== null && [
      readoutRow("D²", formatNumber(point.statistic, 3), "line"),
      readoutRow(t("Limit R²"), formatNumber(point.limit, 3), "dashed", "muted"),
    ],
    states.map((state) => paragraph(displayName(state))),
    point.state === "alarm" && point.judged < point.steps && paragraph(t("Partly not monitored")),
  ];
}

function summary([time, , , point], { furnace }) {
  const [highest, limit] = [point.statistic, point.limit].map((value) => formatNumber(value, 3));
  const values = { highest, limit, time: formatTime(time, furnace) };
  return t("D² peaked at {highest} against a limit of {limit}, at {time}", values);
}

/** A range with room on both sides of the limit, and for labels above the peak. */
function scaleRange(rows) {
  const [values, limits] = [1, 2].map((column) => rows.map((row) => row[column]).filter(Boolean));
  if (!limits.length) return EMPTY_RANGE;
  const lowestLimit = Math.min(...limits);
  const low = Math.max(Math.min(...values, lowestLimit / 2), lowestLimit / 1000);
  const high = Math.max(...values, 2 * Math.max(...limits));
  return [low / 1.3, high * 2];
}

function logTicks(low, high) {
  let multiples = [1];
  if (high / low < 300) multiples = [1, 3];
  if (high / low < 30) multiples = [1, 2, 5];
  const values = [];
  for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power++) {
    values.push(...multiples.map((multiple) => multiple * 10 ** power));
  }
  return values.filter((value) => value >= low && value <= high);
}
