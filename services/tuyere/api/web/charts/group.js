// A group of charts that share a cursor and a zoom, and are destroyed together.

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
