// Sets of charts. A group shares a cursor and a zoom, and is destroyed together. A stack has one chart for each name.

import { div, persistent, render } from "../dom.js";

/** Keys call `zoom(start, end)`, and dragging calls `drag(start, end)`. Without them, the charts cannot be moved. */
export function createChartGroup(zoom = null, drag = zoom) {
  const plots = new Set();
  let time = null;
  return {
    zoom,
    drag,
    plots,
    /** The cursor's time, or null. */
    time: () => time,
    moveCursor(to) {
      time = to;
      for (const plot of plots) plot.showCursor();
    },
    destroy() {
      for (const plot of plots) plot.destroy();
    },
  };
}

/** `create(parent, name)` makes a chart. `arrange(names)` shows just those charts in order, and returns them. */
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
