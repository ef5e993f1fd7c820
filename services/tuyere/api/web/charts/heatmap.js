// The heatmap of each signal's contribution at each sample. The scale is fixed, so a calm furnace stays pale.

import { element, inline, paragraph } from "../dom.js";
import { formatIndex, toSeconds } from "../format.js";
import { isPublished } from "../models/labels.js";
import { formatList, t } from "../text.js";
import { hatchIntervals } from "./intervals.js";
import { readoutRow } from "./legend.js";
import { createPlot } from "./plot.js";
import { clampToSpan, nearestRow, rowScale } from "./series.js";
import { leadingSignals, peakSample } from "./signals.js";

export const MAX_HEATMAP_ROWS = 16;

// Each `weight` is nearly flat over the ordinary noise, and logarithmic above it.
const RESIDUAL_SCALE = {
  name: () => t("Residual in standard deviations"),
  weight: (value) => Math.log1p((Math.max(value, 0) / 2) ** 2),
  marks: [0, 3, 10, 30],
};
const EVIDENCE_SCALE = {
  name: () => t("Deviation in multiples of normal variation; one signal at 5 is near the limit"),
  weight: (value) => Math.log1p((Math.max(value, 0) / 3) ** 3),
  marks: [0, 3, 5, 15],
};

const opacity = (value, { weight, marks }) => 0.05 + 0.95 * Math.min(1, weight(value) / weight(marks.at(-1)));

function chooseScale({ contributions = {} }, { monitor }) {
  // The history may come from an earlier model. Only residuals can be negative.
  const hasNegative = Object.values(contributions).some((values) => Math.min(...values) < 0);
  return hasNegative || isPublished(monitor.model) ? RESIDUAL_SCALE : EVIDENCE_SCALE;
}

export function heatmapLegend(response, { furnace }) {
  const scale = chooseScale(response, furnace);
  const shade = (value) => element("span", { className: "swatch heat", style: { opacity: opacity(value, scale) } });
  const marks = scale.marks.map((value) => inline("", shade(value), String(value)));
  return paragraph([inline("", scale.name()), marks], "legend note");
}

/** Draws a response of /contributions, and hatches the view's `unjudged` intervals. */
export function createHeatmap(parent, group) {
  let shown = { signals: [] }; // and { rows, response, view }

  const plot = createPlot(parent, group, {
    kind: "monitor",
    ...rowScale(() => shown.signals.length),
    under: (painter) => hatchIntervals(painter, shown.view.unjudged),
    over(painter) {
      const { signals, rows, response, view } = shown;
      const scale = chooseScale(response, view.furnace);
      signals.toReversed().forEach((signal, row) => {
        response.contributions[signal].forEach((value, i) => {
          if (value === null) return;
          const end = rows[i][0];
          const start = Math.max(end - response.step_s, rows[i - 1]?.[0] ?? 0);
          const cell = { low: row + 0.05, high: row + 0.95, minWidth: 0, opacity: opacity(value, scale) };
          painter.block(start, end, "ink", cell);
        });
      });
    },
    readout(cursor) {
      const { signals, rows, response, view } = shown;
      // A cell's time is its right edge.
      const underCursor = () => nearestRow(rows, cursor + response.step_s / 2 - 1e-3, response.step_s)?.[1];
      const sample = cursor === null ? peakSample(response) : underCursor();
      return signals.map((signal) => {
        const value = response.contributions[signal][sample];
        return readoutRow(view.label(signal), value == null ? "–" : formatIndex(value));
      });
    },
  });
  plot.root.classList.add("heatmap");

  function draw(response, view) {
    const { times = [], refused } = response;
    const samples = times.map((time, i) => [toSeconds(time), i]);
    const rows = clampToSpan(samples, view.span);
    shown = { signals: leadingSignals(response, MAX_HEATMAP_ROWS), rows, response, view };
    plot.root.style.setProperty("--rows", shown.signals.length || 4);
    const signals = formatList(leadingSignals(response, 3).map(view.label));
    const summary = t("Contributions by sample. The strongest: {signals}", { signals });
    plot.draw(rows, view, { summary, empty: !rows.length && t("No results in this period"), refused });
  }

  return { ...plot, draw };
}
