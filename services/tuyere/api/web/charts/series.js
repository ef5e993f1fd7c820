// Series styles and scales for uPlot.

import uPlot from "../vendor/uplot/uPlot.esm.js";
import { cssColour } from "./painter.js";

// In a narrower range, all the numbers of an axis would read the same.
const MIN_RELATIVE_RANGE = 1e-4;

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

export function fittedRange(low, high) {
  if (low === null) return [0, 1];
  const margin = Math.max(0, MIN_RELATIVE_RANGE * Math.abs(high) - (high - low)) / 2;
  return low === high ? uPlot.rangeNum(low, high, 0.1, true) : uPlot.rangeNum(low - margin, high + margin, 0.1, true);
}

/** The options of a chart that has no series, and paints lanes itself. Its `prepare` gives their `laneCount`. */
export const LANE_OPTIONS = {
  series: [{ paths: () => null, points: { show: false } }],
  range: (_, __, { laneCount }) => [0, laneCount || 1],
  yAxis: { grid: { show: false }, splits: () => [], values: () => [] },
};

/** uPlot draws no band for a row with no neighbour. Paint those, between `column` and the next column. */
export function paintLoneBands(painter, rows, column, colour) {
  rows.forEach((row, i) => {
    const [low, high] = row.slice(column);
    const isAlone = rows[i - 1]?.[column] == null && rows[i + 1]?.[column] == null;
    if (isAlone && low < high) painter.block(row[0], row[0], colour, { low, high, opacity: 0.5 });
  });
}
