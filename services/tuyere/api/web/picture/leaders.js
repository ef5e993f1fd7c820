// Draws a line from each place's values to its point on the furnace. It measures the page, so any layout will do.

import { render, svgElement } from "../dom.js";

// How far a line runs straight from its panel before it turns, in pixels.
const STUB = 14;

export function drawLeaders(layer, picture) {
  const origin = layer.getBoundingClientRect();
  const lines = [...picture.querySelectorAll(".place")].map((place) => {
    const point = picture.querySelector(`.point[data-key="${place.dataset.key}"]`);
    const d = leaderPath(place.getBoundingClientRect(), point.querySelector("circle").getBoundingClientRect());
    return svgElement("path", { d, class: point.getAttribute("class").replace("point", "leader") });
  });
  render(layer, svgElement("g", { transform: `translate(${-origin.left} ${-origin.top})` }, lines));
}

/** From the nearest part of the panel's edge to the edge of the point. */
function leaderPath(panel, point) {
  const y = point.top + point.height / 2;
  const isLeft = panel.right < point.left;
  const start = isLeft ? panel.right : panel.left;
  const end = isLeft ? point.left : point.right;
  const startY = Math.min(Math.max(y, panel.top + STUB), panel.bottom - STUB);
  const direction = isLeft ? 1 : -1;
  const turn = start + direction * Math.min(STUB + Math.abs(y - startY) / 4, Math.abs(end - start) / 2);
  return `M${start} ${startY}H${start + (direction * STUB) / 2}L${turn} ${y}H${end}`;
}
