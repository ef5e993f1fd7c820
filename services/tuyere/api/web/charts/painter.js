// Paints on a chart's canvas, in the chart's own units. Colours are the names of CSS variables.

import uPlot from "../vendor/uplot/uPlot.esm.js";
import { clamp } from "../math.js";

export const cssColour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
export const chartFont = (scale = 1) => `${12 * scale}px ${getComputedStyle(document.body).fontFamily}`;

/** Call `callback(painter, shown)` with a painter that is clipped to the chart. */
export function paint(plot, callback, shown) {
  const { ctx, bbox, scales } = plot;
  const px = uPlot.pxRatio;
  // A canvas skips a shape whose corner is very far away, as when zoomed far into a long alarm.
  const x = (time) => Math.round(plot.valToPos(clamp(time, scales.x.min, scales.x.max), "x", true));
  const y = (value) => Math.round(plot.valToPos(value, "y", true));
  const colours = new Map();

  function cachedColour(name) {
    if (!colours.has(name)) colours.set(name, cssColour(name));
    return colours.get(name);
  }

  function rectangle(from, to, fill, { low = scales.y.min, high = scales.y.max, opacity = 1, minWidth = 2 } = {}) {
    if (to < scales.x.min || from > scales.x.max) return;
    const width = Math.max(x(to) - x(from), minWidth * px);
    Object.assign(ctx, { fillStyle: fill, globalAlpha: opacity });
    ctx.fillRect(x(to) - width, y(high), width, y(low) - y(high));
    ctx.globalAlpha = 1;
  }

  ctx.save();
  ctx.beginPath();
  ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
  ctx.clip();
  ctx.setLineDash([]);
  Object.assign(ctx, { font: chartFont(px), textAlign: "left", textBaseline: "middle", lineJoin: "round" });
  const painter = {
    /** Fill between two times, at least `minWidth` pixels wide. */
    block: (from, to, colour, options) => rectangle(from, to, cachedColour(colour), options),
    /** Hatch a time for which there is no result. */
    hatch: (from, to) =>
      rectangle(from, to, ctx.createPattern(stripes(cachedColour("edge"), px), "repeat"), { opacity: 0.55 }),
    bottomStrip(from, to, colour) {
      rectangle(from, to, cachedColour(colour), { high: plot.posToVal(bbox.top + bbox.height - 5 * px, "y", true) });
    },
    topStrip(from, to, colour) {
      rectangle(from, to, cachedColour(colour), { low: plot.posToVal(bbox.top + 3 * px, "y", true) });
    },
    horizontalLine(value, colour) {
      ctx.fillStyle = cachedColour(colour);
      ctx.fillRect(bbox.left, y(value), bbox.width, px);
    },
    dot(time, value, colour) {
      if (time < scales.x.min || time > scales.x.max) return;
      ctx.fillStyle = cachedColour(colour);
      ctx.beginPath();
      ctx.arc(x(time), y(value), 2.5 * px, 0, 2 * Math.PI);
      ctx.fill();
    },
    /** Write a symbol along the bottom, centred on a time. */
    bottomMark(symbol, time, colour) {
      if (time < scales.x.min || time > scales.x.max) return;
      ctx.fillStyle = cachedColour(colour);
      ctx.fillText(symbol, x(time) - ctx.measureText(symbol).width / 2, bbox.top + bbox.height - 8 * px);
    },
    /** Write text between two times if it fits: at the top, or `lift` pixels above `value`. */
    label(text, colour, from, to, { value, lift = 0 } = {}) {
      const left = x(from) + 5 * px;
      const top = value === undefined ? bbox.top + 10 * px : y(value) - lift * px;
      if (ctx.measureText(text).width > x(to) - left) return;
      Object.assign(ctx, { fillStyle: cachedColour(colour), strokeStyle: cachedColour("panel"), lineWidth: 3 * px });
      ctx.strokeText(text, left, top);
      ctx.fillText(text, left, top);
    },
  };
  callback(painter, shown);
  ctx.restore();
}

/** Label a limit line on its outer side: above a positive limit, and below a negative one. */
export function labelLimit(painter, text, value, { start, end }) {
  painter.label(text, "muted", start, end, { value, lift: value > 0 ? 9 : -9 });
}

function stripes(strokeStyle, px) {
  const size = Math.round(8 * px);
  const tile = Object.assign(document.createElement("canvas"), { width: size, height: size });
  const ctx = Object.assign(tile.getContext("2d"), { strokeStyle, lineWidth: px });
  ctx.moveTo(0, size);
  ctx.lineTo(size, 0);
  ctx.stroke();
  return tile;
}
