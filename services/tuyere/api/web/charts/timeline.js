// A chart of intervals in named rows, to show which of them overlap.

import { readoutRow } from "./legend.js";
import { createPlot } from "./plot.js";
import { rowScale } from "./series.js";

// The cursor finds an interval within this share of the chart's width, because many are too thin to point at.
const CURSOR_TOLERANCE = 0.004;

/** Draws `{ lanes, summary }`. A lane is `{ name, intervals }`, of `{ start, end, text, colour, height }`. */
export function createTimeline(parent, group) {
  let lanes = [];
  let tolerance = 0;

  const plot = createPlot(parent, group, {
    ...rowScale(() => lanes.length),
    over(painter) {
      lanes.toReversed().forEach(({ intervals }, row) => {
        const middle = row + 0.5;
        painter.horizontalLine(middle, "rule");
        for (const { start, end, colour, height } of intervals) {
          painter.block(start, end, colour, { low: middle - height / 2, high: middle + height / 2, minWidth: 4 });
        }
      });
    },
    readout: (cursor) =>
      lanes.map(({ name, intervals }) => {
        const found = intervals.find(({ start, end }) => cursor >= start - tolerance && cursor <= end + tolerance);
        return readoutRow(name, cursor === null ? String(intervals.length) : (found?.text ?? "–"));
      }),
  });
  plot.root.classList.add("timeline");

  function draw(data, view) {
    lanes = data.lanes;
    tolerance = CURSOR_TOLERANCE * (view.span.end - view.span.start);
    const rows = lanes.flatMap(({ intervals }) => intervals.map(({ start }) => [start, 0])).sort(([a], [b]) => a - b);
    plot.root.style.setProperty("--rows", lanes.length);
    plot.draw(rows, view, { summary: data.summary });
  }

  return { ...plot, draw };
}
