// How series look, and the rows they are drawn from. A row is `[time, ...one value for each series]`.

import uPlot from "../vendor/uplot/uPlot.esm.js";
import { cssColour } from "./painter.js";

/** A line that also marks each value with no neighbour, which would otherwise not be seen. */
export function lineSeries(name, options = {}) {
  const alone = ({ data }, i) =>
    data[i].flatMap((value, at, all) => (value !== null && all[at - 1] == null && all[at + 1] == null ? [at] : []));
  const ink = () => cssColour(name);
  return { stroke: ink, width: 1.5, points: { show: false, size: 6, fill: ink, filter: alone }, ...options };
}

export const ringSeries = (name) => ({
  paths: () => null,
  points: { show: true, size: 8, width: 1.5, stroke: () => cssColour(name), fill: () => cssColour("panel") },
});

/** One edge of a band. */
export const bandEdge = () => ({ width: 0, stroke: "transparent", points: { show: false } });

/** The shade between two series, counted from 1. */
export const bandBetween = (low, high, name) => ({
  series: [high, low],
  fill: () => (name ? `${cssColour(name)}40` : cssColour("band")),
});

/** A scale that fits the values. */
export const fittedScale = { range: (_, low, high) => (low === null ? [0, 1] : uPlot.rangeNum(low, high, 0.1, true)) };

/**
 * The rows, with an empty one wherever two are further apart than `most`, so that no line crosses a gap.
 * `covered` gives the time after each row that is no gap.
 */
export function withGaps(rows, most, covered = []) {
  return rows.flatMap((row, i) => {
    const before = rows[i - 1]?.[0];
    return row[0] - before > most + (covered[i - 1] ?? 0) + 1e-3 ? [[(row[0] + before) / 2], row] : [row];
  });
}

/** The last step may end after the span does. Its values are the newest, so they must not fall off the edge. */
export const clampToSpan = (rows, { end }) => rows.map(([time, ...values]) => [Math.min(time, end), ...values]);

/** A band needs a neighbour. This shows that of a row which has none, from its column `at` to the next. */
export function paintLoneBands(painter, rows, at, name) {
  rows.forEach((row, i) => {
    const time = row[0];
    const low = row[at];
    const high = row[at + 1];
    const alone = rows[i - 1]?.[at] == null && rows[i + 1]?.[at] == null;
    if (alone && low < high) painter.block(time, time, name, { low, high, opacity: 0.5 });
  });
}

export const hasValues = (row) => row.length > 1;

/** The filled row closest to a time, unless it is further away than `reach`. */
export function nearestRow(rows, time, reach) {
  const distance = (row) => Math.abs(row[0] - time);
  const best = rows.reduce(
    (best, row) => (hasValues(row) && (!best || distance(row) < distance(best)) ? row : best),
    null,
  );
  return best && distance(best) <= reach ? best : null;
}
