// Charts that share a cursor and a zoom, and are released together.

/** `zoom(start, end)` hears of a key, and of a drag unless `drag` does. Without it the charts can be read but not moved. */
export function createChartGroup(zoom = null, drag = zoom) {
  const plots = new Set();
  let time = null;
  return {
    zoom,
    drag,
    plots,
    /** Where the cursor is, or null. */
    time: () => time,
    point(at) {
      time = at;
      for (const plot of plots) plot.showCursor();
    },
    destroy() {
      for (const plot of plots) plot.destroy();
    },
  };
}
