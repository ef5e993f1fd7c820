// What every chart shares: a time axis in the plant's zone, its group's cursor and zoom, and a text alternative.
//
// A chart is made with `createXChart(parent, group, ...)` and drawn with `draw(answer, view)`. The answer is the
// API's, or `{ refused: why }`. A view is a page's scene with a `span`, `{ start, end }`, and optionally `alarms`
// and `takeovers`.

import uPlot from "../vendor/uplot/uPlot.esm.js";
import { div, element, persistent, render, setText } from "../dom.js";
import { formatNumber } from "../format.js";
import { joinSentences, t } from "../text.js";
import { bindKeys, bindPointer } from "./gestures.js";
import { chartFont, cssColour, paint } from "./painter.js";
import { fittedScale, hasValues } from "./series.js";
import { takeoverMarks, takeoverText, takeoversIn } from "./takeovers.js";
import { timeTicks } from "./ticks.js";

// The alarm lane of charts.css lines up with these.
const AXIS_PX = 60;
const MARGIN_PX = 42;
const TICK_PX = 105;

const printing = matchMedia("print");

/**
 * A chart beside its readout, at the end of `parent`. `read(time)` gives the readout's content, for the cursor's
 * time or null. `under` and `over` paint before and after the series. Without `read` it takes no keys. A chart of a
 * `kind` of model's results marks that kind's takeovers.
 */
export function createPlot(
  parent,
  group,
  { series, bands, y = fittedScale, yAxis, under, over, read, kind, axes = true },
) {
  const marks = div("");
  const readout = div("readout");
  const cursor = div("cursor");
  const message = element("p", { className: "message" });
  const area = element("div", { className: "plot", role: "img", tabIndex: read ? 0 : -1 }, message);
  const root = parent.appendChild(persistent(div("chart", readout, area)));
  let shown = { start: 0, end: 1, times: [] };
  let ticks = [];
  let zone = null;

  const hasData = () => shown.times.length > 0;
  const painting = (callback) => [(plot) => zone && callback && paint(plot, callback)];
  const axis = {
    show: axes,
    font: chartFont(),
    stroke: () => cssColour("muted"),
    grid: { stroke: () => cssColour("grid"), width: 1 },
    ticks: { show: false },
    gap: 4,
  };

  function splitTime({ bbox }) {
    ticks = zone ? timeTicks(shown, zone, Math.max(2, bbox.width / uPlot.pxRatio / TICK_PX)) : [];
    return ticks.map(({ time }) => time);
  }

  const plot = new uPlot(
    {
      width: 600,
      height: 100,
      padding: axes ? [8, MARGIN_PX, 0, 0] : [4, 4, 4, 0],
      legend: { show: false },
      cursor: { show: false },
      scales: { x: { time: false, range: () => [shown.start, shown.end] }, y },
      axes: [
        { ...axis, size: 22, space: 1, splits: splitTime, values: () => ticks.map(({ text }) => text) },
        {
          ...axis,
          size: AXIS_PX,
          space: 24,
          values: (_, values) => values.map((value) => (hasData() ? formatNumber(value, 6) : "")),
          ...yAxis,
        },
      ],
      series: [{}, ...series],
      bands,
      hooks: { drawAxes: painting(under), draw: painting(over) },
    },
    [[], ...series.map(() => [])],
    area,
  );
  plot.over.append(marks, cursor);
  bindPointer(plot, group);
  bindKeys(area, group, () => shown);
  // A screen reader follows the cursor in the chart that has the keyboard, and in no other.
  area.addEventListener("focus", () => (readout.ariaLive = "polite"));
  area.addEventListener("blur", () => (readout.ariaLive = null));

  const resize = () => area.clientWidth && plot.setSize({ width: area.clientWidth, height: area.clientHeight });
  const resizing = new ResizeObserver(resize);
  resizing.observe(area);
  // Paper has its own width and colours, and does not wait for the next frame.
  const reprint = () => plot.batch(resize);
  printing.addEventListener("change", reprint);

  const chart = {
    root,
    /** `summary` is the chart in words. `empty` is written across it, unless the API `refused`. */
    draw(rows, view, { summary, empty, refused }) {
      const { start, end } = view.span;
      const times = rows.filter(hasValues).map(([time]) => time);
      shown = { start, end, times: times.filter((time) => time >= start && time <= end) };
      zone = view.zone;
      plot.setData(plot.series.map((_, column) => rows.map((row) => row[column] ?? null)));
      setText(message, refused ? t("Not shown: {why}", { why: refused }) : empty || "");
      const takeovers = takeoversIn(view.takeovers, kind, view.span);
      render(marks, takeoverMarks(takeovers, view.span));
      const changes = takeovers.map((takeover) => takeoverText(takeover, view.furnace));
      area.ariaLabel = [message.textContent || summary, joinSentences(...changes)].filter(Boolean).join(". ");
      chart.showCursor();
    },
    showCursor() {
      const share = ((group.time() ?? NaN) - shown.start) / (shown.end - shown.start);
      cursor.hidden = !(share >= 0 && share <= 1);
      cursor.style.left = `${100 * share}%`;
      if (zone && read) render(readout, read(cursor.hidden ? null : group.time()));
    },
    destroy() {
      group.plots.delete(chart);
      printing.removeEventListener("change", reprint);
      resizing.disconnect();
      plot.destroy();
      root.remove();
    },
  };
  cursor.hidden = true;
  group.plots.add(chart);
  return chart;
}
