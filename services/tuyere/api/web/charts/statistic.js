// D² against its limit, over the times of alarm and the times when nothing could be judged.

import { verdictState } from "../cautions/labels.js";
import { paragraph } from "../dom.js";
import { formatNumber, formatTime, toSeconds } from "../format.js";
import { displayName, t } from "../text.js";
import { shadeAlarms, underlineAlarms, unlistedAlarms } from "./alarms.js";
import { hatchUnjudged, unjudgedIntervals, unjudgedName } from "./intervals.js";
import { readoutRow } from "./legend.js";
import { createPlot } from "./plot.js";
import { clampToSpan, lineSeries, nearestRow, withGaps } from "./series.js";

// A log scale has no zero.
const positive = (value) => (value === null ? null : Math.max(value, 1e-12));

/** It draws an answer of /verdicts. */
export function createStatisticChart(parent, group) {
  let rows = [];
  let intervals = [];
  let range = [0.1, 10];
  let view;
  let step;

  const peak = () => rows.reduce((best, row) => (row[1] > (best?.[1] ?? 0) ? row : best), null);

  function read(at) {
    const reach = Math.max(step, (view.span.end - view.span.start) / 400);
    const [time, , , point] = (at === null ? peak() : nearestRow(rows, at, reach)) ?? [];
    if (!point) return at !== null && [paragraph(formatTime(at, view.furnace), "note"), paragraph(unjudgedName(null))];
    const when = formatTime(time, view.furnace);
    return [
      paragraph(at === null ? t("Peak, at {time}", { time: when }) : when, "note"),
      point.statistic !== null && [
        readoutRow("D²", formatNumber(point.statistic, 3), "line"),
        readoutRow(t("Limit R²"), formatNumber(point.limit, 3), "dashed", "muted"),
      ],
      [...new Set([verdictState(point), point.state])].map(
        (state) => state !== "normal" && paragraph(displayName(state)),
      ),
      point.state === "alarm" && point.judged < point.steps && paragraph(t("Partly not judged")),
    ];
  }

  const plot = createPlot(parent, group, {
    kind: "monitor",
    read,
    series: [lineSeries("ink"), lineSeries("muted", { dash: [6, 4], width: 1, points: { show: false } })],
    y: { distr: 3, range: () => range },
    yAxis: { splits: () => (peak() ? roundValues(...range) : []), filter: (_, splits) => splits },
    under(painter) {
      shadeAlarms(painter, view);
      hatchUnjudged(painter, intervals);
    },
    over(painter) {
      underlineAlarms(painter, view);
      if (rows.length)
        for (const { from, to, state } of intervals) painter.label(unjudgedName(state), "muted", from, to);
    },
  });

  function summary() {
    const [time, , , point] = peak() ?? [];
    if (!point) return t("Nothing was judged in this period");
    const [highest, limit] = [point.statistic, point.limit].map((value) => formatNumber(value, 3));
    return t("D² peaked at {highest} against a limit of {limit}, at {time}", {
      highest,
      limit,
      time: formatTime(time, view.furnace),
    });
  }

  function draw(response, drawnView) {
    view = { ...drawnView, alarms: [...unlistedAlarms(response, drawnView), ...(drawnView.alarms ?? [])] };
    step = response.step_s;
    const points = (response.points ?? []).map((p) => [toSeconds(p.time), positive(p.statistic), positive(p.limit), p]);
    rows = clampToSpan(withGaps(points, step), view.span);
    intervals = unjudgedIntervals(response, view);
    range = rangeOf(rows) ?? range;
    // A very quiet furnace runs along the floor, since a chart without a line would look dead.
    const floored = rows.map((row) => (row[1] ? row.with(1, Math.max(row[1], 1.3 * range[0])) : row));
    const empty = !peak() && t("Nothing was judged in this period");
    plot.draw(floored, view, { summary: summary(), empty, refused: response.refused });
  }

  return { ...plot, draw };
}

/** Room on both sides of the limit, and for labels above the highest peak. Null without a limit. */
function rangeOf(rows) {
  const [peaks, limits] = [1, 2].map((column) => rows.map((row) => row[column]).filter(Boolean));
  if (!limits.length) return null;
  const lowest = Math.min(...limits);
  const highest = Math.max(...limits);
  return [Math.max(Math.min(...peaks, lowest / 2), lowest / 1000) / 1.3, Math.max(...peaks, 2 * highest) * 2];
}

function roundValues(low, high) {
  const multiples = high / low < 30 ? [1, 2, 5] : high / low < 300 ? [1, 3] : [1];
  const values = [];
  for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power++) {
    values.push(...multiples.map((multiple) => multiple * 10 ** power));
  }
  return values.filter((value) => value >= low && value <= high);
}
