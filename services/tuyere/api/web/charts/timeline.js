// A chart of intervals in named rows, to show which of them overlap.

import { readoutRow } from "./legend.js";
import { createPlot } from "./plot.js";
import { LANE_OPTIONS } from "./series.js";

// The cursor finds an interval within this share of the chart's width, because many are too thin to point at.
const CURSOR_TOLERANCE = 0.004;

/** Draws `{ lanes, summary }`. A lane is `{ name, intervals }`, of `{ start, end, text, colour, height }`. */
export const createTimeline = (parent, group) =>
  createPlot(parent, group, { ...LANE_OPTIONS, className: "timeline", prepare, over, readout });

function prepare({ lanes, summary }) {
  const rows = lanes.flatMap(({ intervals }) => intervals.map(({ start }) => [start, 0])).sort(([a], [b]) => a - b);
  return { rows, lanes, laneCount: lanes.length, summary };
}

function over(painter, { lanes }) {
  lanes.toReversed().forEach(({ intervals }, lane) => {
    const middle = lane + 0.5;
    painter.horizontalLine(middle, "rule");
    for (const { start, end, colour, height } of intervals) {
      painter.block(start, end, colour, { low: middle - height / 2, high: middle + height / 2, minWidth: 4 });
    }
  });
}

function readout(cursor, { lanes, view: { span } }) {
  const tolerance = CURSOR_TOLERANCE * (span.end - span.start);
  return lanes.map(({ name, intervals }) => {
    const found = intervals.find(({ start, end }) => cursor >= start - tolerance && cursor <= end + tolerance);
    return readoutRow(name, cursor === null ? String(intervals.length) : (found?.text ?? "–"));
  });
}
