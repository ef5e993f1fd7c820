// Each signal's contribution at each sample. The scale is fixed, so a quiet furnace stays faint.

import { element } from "../dom.js";
import { formatIndex, toSeconds } from "../format.js";
import { isPublished } from "../models/labels.js";
import { formatList, t } from "../text.js";
import { hatchUnjudged } from "./intervals.js";
import { readoutRow } from "./legend.js";
import { createPlot } from "./plot.js";
import { clampToSpan, nearestRow } from "./series.js";
import { leadingSignals, peakSample } from "./signals.js";

export const MAX_HEATMAP_ROWS = 16;

// Each `weight` is flat over the ordinary scatter, then logarithmic.
const RESIDUAL = {
  name: () => t("Residual in standard deviations"),
  weight: (value) => Math.log1p((Math.max(value, 0) / 2) ** 2),
  marks: [0, 3, 10, 30],
};
const EVIDENCE = {
  name: () => t("Evidence in normal deviations; 5 alone is about the limit"),
  weight: (value) => Math.log1p((Math.max(value, 0) / 3) ** 3),
  marks: [0, 3, 5, 15],
};

const opacity = (value, { weight, marks }) => 0.05 + 0.95 * Math.min(1, weight(value) / weight(marks.at(-1)));

function scaleOf({ contributions = {} }, { monitor }) {
  // History may be an earlier model's, and only residuals are ever negative.
  const signed = Object.values(contributions).some((values) => Math.min(...values) < 0);
  return signed || isPublished(monitor.model) ? RESIDUAL : EVIDENCE;
}

export function heatmapLegend(response, { furnace }) {
  const scale = scaleOf(response, furnace);
  const mark = (value) =>
    element(
      "span",
      {},
      element("span", { className: "swatch heat", style: { opacity: opacity(value, scale) } }),
      String(value),
    );
  return element("p", { className: "key note" }, element("span", {}, scale.name()), scale.marks.map(mark));
}

/** It draws an answer of /contributions, and hatches the view's `spells`. */
export function createHeatmap(parent, group) {
  let signals = [];
  let rows = [];
  let response;
  let view;

  const plot = createPlot(parent, group, {
    kind: "monitor",
    series: [{ paths: () => null, points: { show: false } }],
    y: { range: () => [0, signals.length || 1] },
    yAxis: { grid: { show: false }, splits: () => [], values: () => [] },
    under: (painter) => hatchUnjudged(painter, view.intervals ?? []),
    over(painter) {
      const scale = scaleOf(response, view.furnace);
      signals.toReversed().forEach((signal, row) => {
        response.contributions[signal].forEach((value, i) => {
          if (value === null) return;
          const cell = { low: row + 0.05, high: row + 0.95, least: 0, opacity: opacity(value, scale) };
          const end = rows[i][0];
          const before = rows[i - 1]?.[0] ?? 0;
          painter.block(Math.max(end - response.step_s, before), end, "ink", cell);
        });
      });
    },
    read(at) {
      const sample =
        at === null ? peakSample(response) : nearestRow(rows, at + response.step_s / 2 - 1e-3, response.step_s)?.[1];
      return signals.map((signal) => {
        const value = response.contributions[signal][sample];
        return readoutRow(view.label(signal), value == null ? "–" : formatIndex(value));
      });
    },
  });
  plot.root.classList.add("heatmap");

  function draw(...drawn) {
    [response, view] = drawn;
    signals = leadingSignals(response, MAX_HEATMAP_ROWS);
    rows = clampToSpan(
      (response.times ?? []).map((time, i) => [toSeconds(time), i]),
      view.span,
    );
    plot.root.style.setProperty("--rows", signals.length || 4);
    plot.draw(rows, view, {
      summary: t("Contributions by sample. The strongest: {signals}", {
        signals: formatList(leadingSignals(response, 3).map(view.label)),
      }),
      empty: !rows.length && t("Nothing was judged in this period"),
      refused: response.refused,
    });
  }

  return { ...plot, draw };
}
