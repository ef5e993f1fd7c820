// A stack with one chart for each name. Charts are created and destroyed as the names change.

import { div, persistent, render } from "../dom.js";

/** `create(parent, name)` makes a chart. `arrange(names)` shows the charts in that order, and returns them. */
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
    const nodes = arranged.map((chart) => chart.root);
    render(root, nodes);
    return arranged;
  }

  return { root, arrange };
}
