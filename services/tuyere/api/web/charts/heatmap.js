// The heatmap of each signal's contribution at each sample. The scale is fixed, so a calm furnace stays pale.

import { element, inline, paragraph } from "../dom.js";
import { formatIndex, toSeconds } from "../format.js";
import { isPublished } from "../models/labels.js";
import { formatList, t } from "../text.js";
import { hatchIntervals } from "./intervals.js";
import { readoutRow } from "./legend.js";
import { createPlot } from "./plot.js";
import { clampToSpan, nearestRow } from "./rows.js";
import { LANE_OPTIONS } from "./series.js";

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

/** The signals with the highest contributions. They keep the model's order, so they do not move at every load. */
export function leadingSignals({ contributions = {} }, count) {
  const peaks = Object.entries(contributions).map(([signal, values]) => [signal, Math.max(...values)]);
  const leading = new Set(peaks.toSorted((a, b) => b[1] - a[1]).slice(0, count));
  return peaks.filter((peak) => leading.has(peak)).map(([signal]) => signal);
}

/** The index of the sample with the highest D². The readouts show it when there is no cursor. */
export const peakSample = ({ statistics = [] }) => statistics.indexOf(Math.max(...statistics));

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
export const createHeatmap = (parent, group) =>
  createPlot(parent, group, { ...LANE_OPTIONS, kind: "monitor", className: "heatmap", prepare, under, over, readout });

function prepare(response, view) {
  const samples = response.times?.map((time, i) => [toSeconds(time), i]) ?? [];
  const signals = leadingSignals(response, MAX_HEATMAP_ROWS);
  const strongest = formatList(leadingSignals(response, 3).map(view.label));
  const summary = t("Contributions by sample. The strongest: {signals}", { signals: strongest });
  const empty = !samples.length && t("No results in this period");
  return { rows: clampToSpan(samples, view.span), signals, laneCount: signals.length || 4, summary, empty };
}

const under = (painter, { view }) => hatchIntervals(painter, view.unjudged);

function over(painter, { signals, rows, response, view }) {
  const scale = chooseScale(response, view.furnace);
  signals.toReversed().forEach((signal, lane) => {
    response.contributions[signal].forEach((value, i) => {
      if (value === null) return;
      const end = rows[i][0];
      const start = Math.max(end - response.step_s, rows[i - 1]?.[0] ?? 0);
      const cell = { low: lane + 0.05, high: lane + 0.95, minWidth: 0, opacity: opacity(value, scale) };
      painter.block(start, end, "ink", cell);
    });
  });
}

function readout(cursor, { signals, rows, response, view }) {
  // A cell's time is its right edge.
  const underCursor = () => nearestRow(rows, cursor + response.step_s / 2 - 1e-3, response.step_s)?.[1];
  const sample = cursor === null ? peakSample(response) : underCursor();
  return signals.map((signal) => {
    const value = response.contributions[signal][sample];
    return readoutRow(view.label(signal), value == null ? "–" : formatIndex(value));
  });
}
