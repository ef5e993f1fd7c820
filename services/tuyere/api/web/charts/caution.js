// The chart of the caution level, with the cautions marked.

import { CAUTION_SIGN, causeNames, levelText, verdictState } from "../cautions/labels.js";
import { paragraph } from "../dom.js";
import { formatTime, toSeconds } from "../format.js";
import { displayName, t } from "../text.js";
import { alarmSpan, underlineAlarms } from "./alarms.js";
import { hatchIntervals, mergeSteps, unjudgedIntervals, unjudgedReadout } from "./intervals.js";
import { readoutRow, readoutTime } from "./legend.js";
import { createPlot } from "./plot.js";
import { clampToSpan, lineSeries, nearestVerdictRow, withGaps } from "./series.js";

// The scale always reaches this level, so that a calm furnace's small changes look small.
const MIN_SCALE_TOP = 1.6;

const levelOf = ({ judged, caution_level }) => (judged > 0 ? caution_level : null);

/** Whether a response of /verdicts has any caution level. The published methods give none. */
export const hasLevels = ({ points = [] }) => points.some((point) => levelOf(point) != null);

/** Draws a response of /verdicts, and labels the view's `cautions`. */
export function createCautionChart(parent, group) {
  let shown; // { rows, step, view, unjudged, cautionIntervals }

  const plot = createPlot(parent, group, {
    kind: "monitor",
    readout: (cursor) => readout(shown, cursor),
    series: [lineSeries("ink")],
    y: { range: (_, __, high) => [0, Math.max(MIN_SCALE_TOP, 1.3 * (high ?? 0))] },
    yAxis: { grid: { show: false }, space: 18, incrs: [0.5, 1, 2, 5, 10, 20, 50, 100, 1e3, 1e6] },
    under(painter) {
      for (const { from, to } of shown.cautionIntervals) painter.block(from, to, "band");
      hatchIntervals(painter, shown.unjudged);
      painter.horizontalLine(1, "edge");
    },
    over(painter) {
      underlineAlarms(painter, shown.view);
      for (const caution of shown.view.cautions ?? []) {
        const { start, end } = alarmSpan(caution, shown.view.furnace);
        painter.label(`${CAUTION_SIGN} ${causeNames(caution.reasons)}`, "amber-ink", start, end);
      }
      for (const { from, to } of shown.cautionIntervals) painter.topStrip(from, to, "amber-ink");
    },
  });

  function draw(response, view) {
    const { points = [], step_s: step, refused } = response;
    const levels = points.map((point) => [toSeconds(point.time), levelOf(point), point]);
    const rows = clampToSpan(withGaps(levels, step), view.span);
    const inCaution = points.filter(({ caution_share }) => caution_share > 0);
    const cautionIntervals = mergeSteps(inCaution, step);
    shown = { rows, step, view, unjudged: unjudgedIntervals(response, view), cautionIntervals };
    const texts = hasLevels(response) ? { summary: summary(shown) } : { empty: t("No values in this period") };
    plot.draw(rows, view, { ...texts, refused });
  }

  return { ...plot, draw };
}

const withLevel = (rows) => rows.filter(([, level]) => level != null);

/** A point has the highest level of its step, but the last value shown must match the gauge. */
function lastLevel({ rows, view }) {
  const [time, level] = withLevel(rows).at(-1);
  const verdict = view.furnace.monitor.last_verdict;
  return verdict && toSeconds(verdict.time) <= time ? (verdict.caution_level ?? level) : level;
}

function readout(shown, cursor) {
  const [time, level, point] =
    (cursor === null ? withLevel(shown.rows).at(-1) : nearestVerdictRow(shown, cursor)) ?? [];
  if (!point) return unjudgedReadout(cursor, shown.view);
  const state = verdictState(point);
  return [
    readoutTime(formatTime(time, shown.view.furnace), cursor),
    level != null && [
      readoutRow(t("Level"), levelText(cursor === null ? lastLevel(shown) : level), "line"),
      readoutRow(t("Caution limit"), "1", "line", "edge"),
    ],
    state !== "normal" && paragraph(displayName(state)),
  ];
}

function summary(shown) {
  const high = levelText(Math.max(...withLevel(shown.rows).map(([, level]) => level)));
  return t("Caution level: highest {high}, last {last}", { high, last: levelText(lastLevel(shown)) });
}
