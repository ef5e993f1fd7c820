// A chart for each of some names, made and released as the names change.

import { div, persistent, render } from "../dom.js";

/** `create(parent, name)` makes one. `arrange(names)` returns their charts, in that order. */
export function createChartStack(create) {
  const root = persistent(div("charts"));
  const charts = new Map();

  function arrange(names) {
    for (const [name, chart] of charts) {
      if (names.includes(name)) continue;
      chart.destroy();
      charts.delete(name);
    }
    for (const name of names) if (!charts.has(name)) charts.set(name, create(root, name));
    const arranged = names.map((name) => charts.get(name));
    render(
      root,
      arranged.map((chart) => chart.root),
    );
    return arranged;
  }

  return { root, arrange };
}
