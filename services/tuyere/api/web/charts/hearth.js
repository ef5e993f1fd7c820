// The chart of the hearth's level against its target band, running on into its course.

import { COURSE_H, HEARTH_KIND } from "/constants.js";
import { paragraph } from "../dom.js";
import { HOUR, formatMinute, formatRange, toSeconds } from "../format.js";
import { describeAdvice } from "../hearth/advice.js";
import { hasChanges } from "../hearth/levers.js";
import { degrees, stateName, temperatureText } from "../hearth/state.js";
import { t } from "../text.js";
import { shadeAlarms } from "./alarms.js";
import { hatchIntervals, mergeSteps } from "./intervals.js";
import { readoutRow, readoutTime } from "./legend.js";
import { createPlot } from "./plot.js";
import { nearestRow, withGaps } from "./rows.js";
import { bandBetween, bandEdge, fittedRange, lineSeries } from "./series.js";
import { bandName } from "./targets.js";

export const ADVICE_MARKS = { more: "▲", less: "▼" };
// Room for a label above the band, and twice as much for a label and the marks under it.
const MARGIN_SHARE = 0.09;

/**
 * Draws `{ hours, step_s, casts, base, trial }`. `casts` are the points of a trend, `base` is the hour whose course is
 * drawn, and `trial` is a what-if on that hour.
 */
export function createHearthChart(parent, group) {
  return createPlot(parent, group, {
    kind: HEARTH_KIND,
    className: "hearth-chart",
    prepare,
    readout,
    range,
    series: [
      ...Array.from({ length: 4 }, bandEdge),
      lineSeries("edge", { width: 1 }),
      lineSeries("series-1", { dash: [6, 4], width: 2 }),
      lineSeries("series-2", { dash: [1, 5], cap: "round", width: 3.5 }),
      lineSeries("ink", { width: 2.5 }),
    ],
    bands: [bandBetween(1, 2), bandBetween(3, 4, "series-1")],
    yAxis: { values: (_, values) => values.map(degrees), incrs: [5, 10, 20, 50, 100, 200, 500] },
    under(painter, { response, unknown, view }) {
      shadeAlarms(painter, view);
      hatchIntervals(painter, unknown);
      for (const { time, mean } of response.casts ?? []) painter.dot(toSeconds(time), mean, "muted");
    },
    over(painter, { response, unknown, view: { span, now } }) {
      labelBand(painter, response.hours, span);
      for (const { from, to, state } of unknown) painter.label(stateName(state), "muted", from, to);
      for (const { time, advice = {}, reason } of response.hours) {
        const mark = reason === "heading_hot" ? ADVICE_MARKS.less : ADVICE_MARKS.more;
        if (hasChanges(advice)) painter.bottomMark(mark, toSeconds(time), "ink");
      }
      if (!span.live || now >= span.end) return;
      painter.block(now, now, "edge", { minWidth: 1 });
      painter.label(t("Now"), "muted", now, span.end);
    },
  });
}

function labelBand(painter, hours, { start, end }) {
  const [low, , high] = hours.find(({ band }) => band)?.band ?? [];
  if (!low) return;
  painter.label(stateName("hot"), "muted", start, end, { value: high, lift: 8 });
  painter.label(stateName("cold"), "muted", start, end, { value: low, lift: -9 });
}

function prepare(response) {
  const { hours, step_s } = response;
  const known = hours.filter(({ heat }) => heat !== null).map(({ heat }) => heat);
  const unjudged = hours.filter(({ state }) => ["stale", "off_blast"].includes(state));
  const [low, high, last] = [Math.min(...known), Math.max(...known), known.at(-1) ?? 0].map(temperatureText);
  return {
    rows: withGaps(toRows(response), step_s),
    unknown: mergeSteps(unjudged, step_s),
    summary: t("{name}: lowest {low}, highest {high}, last {last}", { name: t("Heat level"), low, high, last }),
    empty: !known.length && t("No values in this period"),
  };
}

/** A row has the time, a value for each series, and last its `{ hour, ahead }`. */
function toRows({ hours, base, trial }) {
  const byTime = new Map(hours.map((hour) => [toSeconds(hour.time), { hour }]));
  for (let count = 0; base && count <= COURSE_H; count++) {
    // The course begins at the level of its hour.
    const at = (values) => (count === 0 ? base.heat : values[count - 1]);
    const { low, high, expected } = base.course;
    const tried = trial && at(trial.course.expected);
    const time = toSeconds(base.time) + count * HOUR;
    const ahead = { count, low: at(low), high: at(high), expected: at(expected), tried };
    byTime.set(time, { ...byTime.get(time), ahead });
  }
  const rows = [...byTime].map(([time, { hour, ahead }]) => {
    const [low, target, high] = hour?.band ?? (ahead ? base.band : []);
    return [
      time,
      low,
      high,
      ahead?.low,
      ahead?.high,
      target,
      ahead?.expected,
      ahead?.tried,
      hour?.heat,
      { hour, ahead },
    ];
  });
  return rows.sort(([a], [b]) => a - b);
}

function range(low, high, { response }) {
  if (low === null) return fittedRange(low, high);
  const values = [low, high, ...(response.casts ?? []).map(({ mean }) => mean)];
  const [bottom, top] = [Math.min(...values), Math.max(...values)];
  const margin = Math.max(MARGIN_SHARE * (top - bottom), 1);
  return [bottom - 2 * margin, top + margin];
}

function readout(cursor, { rows, response, view }) {
  const latest = rows.findLast((row) => row.at(-1).hour && !row.at(-1).ahead?.count);
  const row = cursor === null ? latest : nearestRow(rows, cursor, response.step_s);
  if (!row) return null;
  const { hour, ahead } = row.at(-1);
  return [
    readoutTime(formatMinute(row[0], view.furnace), cursor),
    hour && hourRows(hour, cursor),
    ahead?.count > 0 && [
      readoutRow(t("With no change"), degrees(ahead.expected), "dashed", "series-1"),
      readoutRow(bandName(), formatRange(ahead.low, ahead.high, degrees), "band", "series-1"),
      ahead.tried && readoutRow(t("With your change"), degrees(ahead.tried), "dotted", "series-2"),
    ],
  ];
}

/** An hour's state and advice are shown only under the cursor, so that nobody reads old ones as current. */
function hourRows(hour, cursor) {
  const { heat, band, state } = hour;
  return [
    readoutRow(t("Heat level"), heat === null ? "–" : degrees(heat), "line"),
    band && readoutRow(t("Target band"), formatRange(band[0], band[2], degrees), "band", "muted"),
    state && cursor !== null && [readoutRow(t("State"), stateName(state)), paragraph(describeAdvice(hour).headline)],
  ];
}
