// Series styles for uPlot, and helpers for rows. A row is `[time, ...one value for each series]`.

import uPlot from "../vendor/uplot/uPlot.esm.js";
import { cssColour } from "./painter.js";

/** A line. A value with no neighbour gets a dot, since it would otherwise be invisible. */
export function lineSeries(colour, options = {}) {
  const lonePoints = ({ data }, i) =>
    data[i].flatMap((value, at, all) => (value !== null && all[at - 1] == null && all[at + 1] == null ? [at] : []));
  const stroke = () => cssColour(colour);
  return { stroke, width: 1.5, points: { show: false, size: 6, fill: stroke, filter: lonePoints }, ...options };
}

export const ringSeries = (colour) => ({
  paths: () => null,
  points: { show: true, size: 8, width: 1.5, stroke: () => cssColour(colour), fill: () => cssColour("panel") },
});

export const bandEdge = () => ({ width: 0, stroke: "transparent", points: { show: false } });

/** The shading between two series, which are counted from 1. */
export const bandBetween = (low, high, colour) => ({
  series: [high, low],
  fill: () => (colour ? `${cssColour(colour)}40` : cssColour("band")),
});

export const fittedScale = { range: (_, low, high) => (low === null ? [0, 1] : uPlot.rangeNum(low, high, 0.1, true)) };

/** The options of a chart that has no series, and paints `count()` rows itself. */
export const rowScale = (count) => ({
  series: [{ paths: () => null, points: { show: false } }],
  y: { range: () => [0, count() || 1] },
  yAxis: { grid: { show: false }, splits: () => [], values: () => [] },
});

/**
 * Insert an empty row wherever two rows are more than `maxGap` apart, so that no line crosses a gap.
 * `covered` gives, for each row, the extra time after it that does not count as a gap.
 */
export function withGaps(rows, maxGap, covered = []) {
  return rows.flatMap((row, i) => {
    const before = rows[i - 1]?.[0];
    return row[0] - before > maxGap + (covered[i - 1] ?? 0) + 1e-3 ? [[(row[0] + before) / 2], row] : [row];
  });
}

/** Move a last step that ends after the span to its end. It has the newest values, so it must stay visible. */
export const clampToSpan = (rows, { end }) => rows.map(([time, ...values]) => [Math.min(time, end), ...values]);

/** uPlot draws no band for a row with no neighbour. Paint those, between `column` and the next column. */
export function paintLoneBands(painter, rows, column, colour) {
  rows.forEach((row, i) => {
    const [low, high] = row.slice(column);
    const isAlone = rows[i - 1]?.[column] == null && rows[i + 1]?.[column] == null;
    if (isAlone && low < high) painter.block(row[0], row[0], colour, { low, high, opacity: 0.5 });
  });
}

export const hasValues = (row) => row.length > 1;

/** The row with values that is closest to a time. Null if none is within `maxDistance`. */
export function nearestRow(rows, time, maxDistance) {
  const distance = (row) => Math.abs(row[0] - time);
  const near = rows.filter((row) => hasValues(row) && distance(row) <= maxDistance);
  return near.sort((a, b) => distance(a) - distance(b))[0] ?? null;
}

/** The same for a chart of verdicts, whose steps may be narrower than the pointer can aim. */
export const nearestVerdictRow = ({ rows, step, view: { span } }, time) =>
  nearestRow(rows, time, Math.max(step, (span.end - span.start) / 400));
