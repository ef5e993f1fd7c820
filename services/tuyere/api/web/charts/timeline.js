// Stretches of time in named rows, to see which of them coincide.

import { readoutRow } from "./legend.js";
import { createPlot } from "./plot.js";

// The cursor finds a stretch within this share of the chart's width, since many are thinner than a pointer is steady.
const REACH = 0.004;

/** It draws `{ lanes, summary }`. A lane is `{ name, spells }`, and a spell `{ start, end, text, colour, height }`. */
export function createTimeline(parent, group) {
  let lanes = [];
  let reach = 0;

  const plot = createPlot(parent, group, {
    series: [{ paths: () => null, points: { show: false } }],
    y: { range: () => [0, lanes.length || 1] },
    yAxis: { grid: { show: false }, splits: () => [], values: () => [] },
    over(painter) {
      lanes.toReversed().forEach(({ intervals }, row) => {
        painter.level(row + 0.5, "rule");
        for (const { start, end, colour, height } of intervals)
          painter.block(start, end, colour, { low: row + 0.5 - height / 2, high: row + 0.5 + height / 2, least: 4 });
      });
    },
    read: (at) =>
      lanes.map(({ name, intervals }) => {
        const found = intervals.find(({ start, end }) => at >= start - reach && at <= end + reach);
        return readoutRow(name, at === null ? String(intervals.length) : (found?.text ?? "–"));
      }),
  });
  plot.root.classList.add("timeline");

  function draw(response, view) {
    lanes = response.lanes;
    reach = REACH * (view.span.end - view.span.start);
    const starts = lanes.flatMap(({ intervals }) => intervals.map(({ start }) => start)).sort((a, b) => a - b);
    plot.root.style.setProperty("--rows", lanes.length);
    plot.draw(
      starts.map((time) => [time, 0]),
      view,
      { summary: response.summary },
    );
  }

  return { ...plot, draw };
}
