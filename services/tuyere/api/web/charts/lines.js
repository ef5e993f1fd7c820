// A chart of a few named series on one scale, with limit lines.

import { paragraph } from "../dom.js";
import { t } from "../text.js";
import { readoutRow } from "./legend.js";
import { labelLimit } from "./painter.js";
import { createPlot } from "./plot.js";
import { clampToSpan, nearestRow, withGaps } from "./rows.js";
import { lineSeries } from "./series.js";

const DASHES = { line: [], dashed: [6, 4], dotted: [2, 3] };

export const LINE_STYLES = [
  ["line", "ink"],
  ["dashed", "series-1"],
  ["dotted", "series-2"],
  ["line", "series-3"],
  ["dashed", "series-6"],
];

/**
 * Draws `{ series, step, summary }`, where a series is `{ name, times, values }`. `limits` are `[value, text]`, and
 * are always in view. `when(time, view)` and `text(value)` format the readout.
 */
export function createLinesChart(parent, group, { limits, when, text }) {
  const levels = limits.map(([value]) => value);

  function range(dataLow, dataHigh) {
    const values = dataLow === null ? levels : [...levels, dataLow, dataHigh];
    const low = Math.min(...values);
    const high = Math.max(...values);
    return [low - 0.15 * (high - low), high + 0.15 * (high - low)];
  }

  function readout(cursor, { rows, response: { series, step }, view }) {
    const [time, ...values] = (cursor === null ? rows.at(-1) : nearestRow(rows, cursor, step)) ?? [];
    return [
      paragraph(time ? when(time, view) : "–", "note"),
      series.map(({ name }, i) => readoutRow(name, values[i] == null ? "–" : text(values[i]), ...LINE_STYLES[i])),
    ];
  }

  return createPlot(parent, group, {
    prepare,
    readout,
    series: LINE_STYLES.map(([mark, name]) => lineSeries(name, { dash: DASHES[mark] })),
    range,
    yAxis: { grid: { show: false } },
    under: (painter) => levels.forEach((value) => painter.horizontalLine(value, "edge")),
    over: (painter, { view }) => limits.forEach(([value, name]) => labelLimit(painter, name, value, view.span)),
  });
}

function prepare({ series, step, summary }, { span }) {
  const lookups = series.map(({ times, values }) => new Map(times.map((time, i) => [time, values[i]])));
  const times = [...new Set(series.flatMap(({ times }) => times))].sort((a, b) => a - b);
  const filled = times.map((time) => [time, ...lookups.map((lookup) => lookup.get(time))]);
  const rows = clampToSpan(withGaps(filled, step), span);
  return { rows, summary, empty: !rows.length && t("No values in this period") };
}
