// The chart of the caution level, with the cautions marked.

import { CAUTION_LIMIT } from "/constants.js";
import { CAUTION_SIGN, causeNames, levelText, verdictState } from "../cautions/labels.js";
import { paragraph } from "../dom.js";
import { formatTime, toSeconds } from "../format.js";
import { displayName, t } from "../text.js";
import { alarmSpan, underlineAlarms } from "./alarms.js";
import { hatchIntervals, mergeSteps, unjudgedIntervals, unjudgedReadout } from "./intervals.js";
import { readoutRow, readoutTime } from "./legend.js";
import { createPlot } from "./plot.js";
import { clampToSpan, nearestVerdictRow, withGaps } from "./rows.js";
import { lineSeries } from "./series.js";

// The scale always reaches this level, so that a calm furnace's small changes look small.
const MIN_SCALE_TOP = 1.6;

const levelOf = ({ judged, caution_level }) => (judged > 0 ? caution_level : null);

/** Whether a response of /verdicts has any caution level. The published methods give none. */
export const hasLevels = ({ points = [] }) => points.some((point) => levelOf(point) != null);

/** Draws a response of /verdicts, and labels the view's `cautions`. */
export const createCautionChart = (parent, group) =>
  createPlot(parent, group, {
    kind: "monitor",
    prepare,
    readout,
    series: [lineSeries("ink")],
    range: (_, high) => [0, Math.max(MIN_SCALE_TOP, 1.3 * (high ?? 0))],
    yAxis: { grid: { show: false }, incrs: [0.5, 1, 2, 5, 10, 20, 50, 100, 1e3, 1e6] },
    under(painter, { cautionIntervals, response, view }) {
      for (const { from, to } of cautionIntervals) painter.block(from, to, "band");
      hatchIntervals(painter, unjudgedIntervals(response, view));
      painter.horizontalLine(CAUTION_LIMIT, "edge");
    },
    over(painter, { cautionIntervals, view }) {
      underlineAlarms(painter, view);
      for (const caution of view.cautions ?? []) {
        const { start, end } = alarmSpan(caution, view.furnace);
        painter.label(`${CAUTION_SIGN} ${causeNames(caution.reasons)}`, "amber-ink", start, end);
      }
      for (const { from, to } of cautionIntervals) painter.topStrip(from, to, "amber-ink");
    },
  });

function prepare(response, view) {
  const { points = [], step_s } = response;
  const levels = points.map((point) => [toSeconds(point.time), levelOf(point), point]);
  const rows = clampToSpan(withGaps(levels, step_s), view.span);
  const inCaution = points.filter(({ caution_share }) => caution_share > 0);
  const texts = hasLevels(response) ? { summary: summary(rows, view) } : { empty: t("No values in this period") };
  return { rows, cautionIntervals: mergeSteps(inCaution, step_s), ...texts };
}

const withLevel = (rows) => rows.filter(([, level]) => level != null);

/** A point has the highest level of its step, but the last value shown must match the gauge. */
function lastLevel(rows, view) {
  const [time, level] = withLevel(rows).at(-1);
  const verdict = view.furnace.monitor.last_verdict;
  return verdict && toSeconds(verdict.time) <= time ? (verdict.caution_level ?? level) : level;
}

function readout(cursor, shown) {
  const { rows, view } = shown;
  const [time, level, point] = (cursor === null ? withLevel(rows).at(-1) : nearestVerdictRow(shown, cursor)) ?? [];
  if (!point) return unjudgedReadout(cursor, view);
  const state = verdictState(point);
  return [
    readoutTime(formatTime(time, view.furnace), cursor),
    level != null && [
      readoutRow(t("Level"), levelText(cursor === null ? lastLevel(rows, view) : level), "line"),
      readoutRow(t("Caution limit"), String(CAUTION_LIMIT), "line", "edge"),
    ],
    state !== "normal" && paragraph(displayName(state)),
  ];
}

function summary(rows, view) {
  const high = levelText(Math.max(...withLevel(rows).map(([, level]) => level)));
  return t("Caution level: highest {high}, last {last}", { high, last: levelText(lastLevel(rows, view)) });
}
