// Painting on a chart, in the chart's own units and the style sheet's colours.

import uPlot from "../vendor/uplot/uPlot.esm.js";

export const cssColour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
export const chartFont = (scale = 1) => `${12 * scale}px ${getComputedStyle(document.body).fontFamily}`;

/** Hand a painter a brush that stays within the chart. */
export function paint(plot, callback) {
  const { ctx, bbox, scales } = plot;
  const px = uPlot.pxRatio;
  // A canvas drops a shape whose corner is very far away, as when a long alarm is seen by the second.
  const x = (time) => Math.round(plot.valToPos(Math.min(Math.max(time, scales.x.min), scales.x.max), "x", true));
  const y = (value) => Math.round(plot.valToPos(value, "y", true));
  const colours = new Map();
  const ink = (name) => colours.get(name) ?? colours.set(name, cssColour(name)).get(name);

  function rectangle(from, to, fill, { low = scales.y.min, high = scales.y.max, opacity = 1, least = 2 } = {}) {
    if (to < scales.x.min || from > scales.x.max) return;
    const width = Math.max(x(to) - x(from), least * px);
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
  callback({
    /** Fill between two times. However brief, it is wide enough to see. */
    block: (from, to, name, options) => rectangle(from, to, ink(name), options),
    /** Hatching is for time of which nothing is known. */
    hatch: (from, to) => rectangle(from, to, ctx.createPattern(stripes(ink("edge"), px), "repeat"), { opacity: 0.55 }),
    /** A strip along the bottom edge. */
    bottomStrip(from, to, name) {
      rectangle(from, to, ink(name), { high: plot.posToVal(bbox.top + bbox.height - 5 * px, "y", true) });
    },
    /** A strip along the top edge. */
    topStrip(from, to, name) {
      rectangle(from, to, ink(name), { low: plot.posToVal(bbox.top + 3 * px, "y", true) });
    },
    level(value, name) {
      ctx.fillStyle = ink(name);
      ctx.fillRect(bbox.left, y(value), bbox.width, px);
    },
    /** Write between two times if there is room: at the top, or `lift` pixels above a value. */
    label(text, name, from, to, { value, lift = 0 } = {}) {
      const left = x(from) + 5 * px;
      const top = value === undefined ? bbox.top + 10 * px : y(value) - lift * px;
      if (ctx.measureText(text).width > x(to) - left) return;
      Object.assign(ctx, { fillStyle: ink(name), strokeStyle: ink("panel"), lineWidth: 3 * px });
      ctx.strokeText(text, left, top);
      ctx.fillText(text, left, top);
    },
  });
  ctx.restore();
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
