// What an hourly figure did, beside each forecast as issued, at the time it was made for.

import { paragraph } from "../dom.js";
import { HOUR, formatDuration, formatMinute, toSeconds } from "../format.js";
import { displayName, t } from "../text.js";
import { gradeName } from "../widgets.js";
import { appendInterval, hatchUnjudged } from "./intervals.js";
import { readoutRow } from "./legend.js";
import { createPlot } from "./plot.js";
import {
  bandBetween,
  bandEdge,
  clampToSpan,
  fittedScale,
  hasValues,
  lineSeries,
  nearestRow,
  paintLoneBands,
  ringSeries,
  withGaps,
} from "./series.js";
import { describeTarget } from "./targets.js";

// Each limit, with the grade that begins beyond it and on which side.
const LIMITS = [
  [50, "GOOD", 9],
  [-50, "POOR", -9],
  [-100, "WARNING", -9],
];

const GRADED = {
  y: { range: (_, low, high) => [Math.min(-125, (low ?? 0) - 10), Math.max(100, (high ?? 0) + 10)] },
  yAxis: { grid: { show: false }, incrs: [50, 100, 250, 500, 1e3, 1e4, 1e5, 1e6] },
};

export const isMerged = ({ step_s }) => step_s > HOUR;

/** Whether a late analysis changed the point by enough to show. */
export const isRevised = ({ value, first_value }, text) =>
  value != null && first_value != null && text(value) !== text(first_value);

/**
 * It draws an answer of /index. The answer may have an `other`, of the period `earlier` seconds before, which is
 * laid over it. A point that `joins` is where the line to the next forecast sets out, however far off that is.
 * Where hours are merged the band is theirs, since that of many forecasts would say nothing.
 */
export function createForecastChart(parent, group, target) {
  const graded = target === "index";
  let rows = [];
  let ungraded = [];
  let response;
  let view;
  let figure;

  const range = (low, high) => t("{low} to {high}", { low: figure.text(low), high: figure.text(high) });
  const latest = () => rows.findLast((row) => row.at(-1).own?.value != null);

  function read(at) {
    const row = at === null ? latest() : nearestRow(rows, at, response.step_s);
    const { own = {}, other } = row?.at(-1) ?? {};
    const told = ({ value, state }) =>
      value != null ? figure.text(value) : state && state !== "graded" ? displayName(state) : "–";
    const when = row && formatMinute(row[0], view.furnace);
    return [
      row && paragraph(at === null ? t("Last, at {time}", { time: when }) : when, "note"),
      own.state &&
        readoutRow(
          isMerged(response) ? t("Mean of {length}", { length: formatDuration(response.step_s) }) : t("Actual"),
          told(own),
          "line",
        ),
      own.low < own.high && readoutRow(t("Range"), range(own.low, own.high), "band", "muted"),
      isRevised(own, figure.text) && readoutRow(t("First issued"), figure.text(own.first_value), "ring"),
      own.forecast != null &&
        !own.joins && [
          readoutRow(t("Forecast"), figure.text(own.forecast), "dashed", "series-1"),
          !isMerged(response) &&
            readoutRow(t("90% band"), range(own.forecast_low, own.forecast_high), "band", "series-1"),
        ],
      other && readoutRow(formatMinute(toSeconds(other.time), view.furnace), told(other), "dotted", "series-2"),
    ];
  }

  const plot = createPlot(parent, group, {
    kind: "status",
    read,
    series: [
      bandEdge(),
      bandEdge(),
      bandEdge(),
      bandEdge(),
      lineSeries("series-1", { dash: [6, 4] }),
      lineSeries("series-2", { dash: [1, 4], cap: "round", width: 2.5 }),
      ringSeries("ink"),
      lineSeries("ink", { width: 2 }),
    ],
    bands: [bandBetween(1, 2, "series-1"), bandBetween(3, 4)],
    ...(graded ? GRADED : { y: fittedScale }),
    under(painter) {
      hatchUnjudged(painter, ungraded);
      paintLoneBands(painter, rows, 1, "series-1");
      if (graded) for (const [limit] of LIMITS) painter.level(limit, "rule");
    },
    over(painter) {
      const { start, end } = view.span;
      if (graded)
        for (const [value, grade, lift] of LIMITS)
          painter.label(gradeName(grade), "muted", start, end, { value, lift });
      for (const { from, to, state } of ungraded) painter.label(displayName(state), "muted", from, to);
      if (!view.span.live || view.now >= end - response.step_s / 2) return;
      painter.block(view.now, view.now, "edge", { least: 1 });
      painter.label(t("Now"), "muted", view.now, end);
    },
  });

  function row([time, sides]) {
    const { own = {}, other } = sides;
    const merged = isMerged(response);
    const bands = merged ? [null, null, own.low, own.high] : [own.forecast_low, own.forecast_high, null, null];
    const first = !merged && isRevised(own, figure.text) ? own.first_value : null;
    return [time, ...bands, own.forecast, other?.value, first, own.value, sides];
  }

  function summary() {
    const valued = (response.points ?? []).filter(({ value }) => value != null);
    if (!valued.length) return figure.name;
    const [low, high] = [Math.min(...valued.map(({ low }) => low)), Math.max(...valued.map(({ high }) => high))].map(
      (value) => figure.text(value),
    );
    return t("{name}: lowest {low}, highest {high}, last {last}", {
      name: figure.name,
      low,
      high,
      last: figure.text(valued.at(-1).value),
    });
  }

  function draw(...drawn) {
    [response, view] = drawn;
    figure = describeTarget(target, view);
    const joined = (row, i, all) => hasValues(row) || !all[i - 1].at(-1).own?.joins;
    rows = clampToSpan(withGaps(alignPeriods(response).map(row), response.step_s).filter(joined), view.span);
    ungraded = ungradedSpells(response);
    const empty = !rows.some((row) => row.slice(1, -1).some((value) => value != null)) && t("No values in this period");
    plot.draw(rows, view, { summary: summary(), empty, refused: response.refused });
  }

  return { ...plot, draw };
}

/** `[time, { own, other }]`, in order. The other period's steps are moved to the nearest of this one's. */
export function alignPeriods({ points = [], other, earlier, step_s }) {
  const byTime = new Map(points.map((own) => [toSeconds(own.time), { own }]));
  for (const point of other?.points ?? []) {
    const time = toSeconds(point.time) + step_s * Math.round(earlier / step_s);
    byTime.set(time, { ...byTime.get(time), other: point });
  }
  return [...byTime].sort(([a], [b]) => a - b);
}

function ungradedSpells({ points = [], step_s }) {
  const intervals = [];
  for (const { time, state } of points.filter(({ state }) => state && state !== "graded")) {
    appendInterval(intervals, { from: toSeconds(time) - step_s, to: toSeconds(time), state });
  }
  return intervals;
}
