// The caution level, with the times in which a caution stood.

import { CAUTION_SIGN, causeNames, levelText, verdictState } from "../cautions/labels.js";
import { paragraph } from "../dom.js";
import { formatTime, toSeconds } from "../format.js";
import { displayName, t } from "../text.js";
import { alarmSpan, underlineAlarms } from "./alarms.js";
import { appendInterval, hatchUnjudged, unjudgedIntervals, unjudgedName } from "./intervals.js";
import { readoutRow } from "./legend.js";
import { createPlot } from "./plot.js";
import { clampToSpan, lineSeries, nearestRow, withGaps } from "./series.js";

// A calm furnace must look calm, so the scale never closes in on its small changes.
const LEAST_TOP = 1.6;

const levelOf = ({ judged, caution_level }) => (judged > 0 ? caution_level : null);

/** Whether an answer of /verdicts has anything for this chart. The published methods give no level. */
export const hasLevels = ({ points = [] }) => points.some((point) => levelOf(point) != null);

function cautionSpells({ points = [], step_s }) {
  const intervals = [];
  for (const { time } of points.filter(({ caution_share }) => caution_share > 0))
    appendInterval(intervals, { from: toSeconds(time) - step_s, to: toSeconds(time) });
  return intervals;
}

/** It draws an answer of /verdicts, and names the view's `cautions`. */
export function createCautionChart(parent, group) {
  let rows = [];
  let unjudged = [];
  let intervals = [];
  let view;
  let step;

  const levelled = () => rows.filter(([, level]) => level != null);

  /** A point has the highest level of its step. The last one must still agree with the gauge. */
  function lastLevel() {
    const [time, level] = levelled().at(-1);
    const verdict = view.furnace.monitor.last_verdict;
    return verdict && toSeconds(verdict.time) <= time ? (verdict.caution_level ?? level) : level;
  }

  function read(at) {
    const reach = Math.max(step, (view.span.end - view.span.start) / 400);
    const [time, level, point] = (at === null ? levelled().at(-1) : nearestRow(rows, at, reach)) ?? [];
    if (!point) return at !== null && [paragraph(formatTime(at, view.furnace), "note"), paragraph(unjudgedName(null))];
    const when = formatTime(time, view.furnace);
    const state = verdictState(point);
    return [
      paragraph(at === null ? t("Last, at {time}", { time: when }) : when, "note"),
      level != null && [
        readoutRow(t("Level"), levelText(at === null ? lastLevel() : level), "line"),
        readoutRow(t("A caution begins"), "1", "line", "edge"),
      ],
      state !== "normal" && paragraph(displayName(state)),
    ];
  }

  function paintOver(painter) {
    underlineAlarms(painter, view);
    for (const caution of view.cautions ?? []) {
      const { start, end } = alarmSpan(caution, view.furnace);
      painter.label(`${CAUTION_SIGN} ${causeNames(caution.reasons)}`, "amber-ink", start, end);
    }
    for (const { from, to } of intervals) painter.topStrip(from, to, "amber-ink");
  }

  const plot = createPlot(parent, group, {
    kind: "monitor",
    read,
    series: [lineSeries("ink")],
    y: { range: (_, __, high) => [0, Math.max(LEAST_TOP, 1.3 * (high ?? 0))] },
    yAxis: { grid: { show: false }, space: 18, incrs: [0.5, 1, 2, 5, 10, 20, 50, 100, 1e3, 1e6] },
    under(painter) {
      for (const { from, to } of intervals) painter.block(from, to, "band");
      hatchUnjudged(painter, unjudged);
      painter.level(1, "edge");
    },
    over: paintOver,
  });

  function summary() {
    const levels = levelled().map(([, level]) => level);
    if (!levels.length) return null;
    const figures = { high: levelText(Math.max(...levels)), last: levelText(lastLevel()) };
    return t("Caution level: highest {high}, last {last}", figures);
  }

  function draw(response, drawnView) {
    view = drawnView;
    step = response.step_s;
    const points = (response.points ?? []).map((point) => [toSeconds(point.time), levelOf(point), point]);
    rows = clampToSpan(withGaps(points, step), view.span);
    unjudged = unjudgedIntervals(response, view);
    intervals = cautionSpells(response);
    const empty = !hasLevels(response) && t("No values in this period");
    plot.draw(rows, view, { summary: summary(), empty, refused: response.refused });
  }

  return { ...plot, draw };
}
