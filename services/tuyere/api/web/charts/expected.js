// The chart of one signal's actual value and the value that the model expected.

import { WIND_DEPENDENT_SIGNALS } from "/constants.js";
import { element, inline } from "../dom.js";
import { formatComparison, toSeconds } from "../format.js";
import { isPublished } from "../models/labels.js";
import { t } from "../text.js";
import { shadeAlarms } from "./alarms.js";
import { peakSample } from "./heatmap.js";
import { hatchIntervals } from "./intervals.js";
import { readoutRow } from "./legend.js";
import { createPlot } from "./plot.js";
import { clampToSpan, nearestRow, withGaps } from "./rows.js";
import { lineSeries } from "./series.js";

/** After the wind is cut, a plain "Expected" at half the usual pressure would look like an error. */
const expectedName = (signal, { furnace }) =>
  WIND_DEPENDENT_SIGNALS.includes(signal) && !isPublished(furnace.monitor.model)
    ? t("Expected at this wind")
    : t("Expected");

function formatRow(row) {
  const [, expected, actual] = row ?? [];
  return actual == null || expected == null ? ["–", "–", "–"] : formatComparison(actual, expected);
}

/** Draws its signal from a response of /contributions, and hatches the view's `unjudged` intervals. */
export const createExpectedChart = (parent, group, signal) =>
  createPlot(parent, group, {
    kind: "monitor",
    prepare: (response, view) => prepare(signal, response, view),
    readout: (cursor, shown) => readout(signal, cursor, shown),
    series: [lineSeries("series-1", { dash: [5, 3] }), lineSeries("ink")],
    under(painter, { view }) {
      shadeAlarms(painter, view);
      hatchIntervals(painter, view.unjudged);
    },
  });

function prepare(signal, response, view) {
  const { times, step_s, expected: expectedValues, actual: actualValues } = response;
  const points = times.map((time, i) => [toSeconds(time), expectedValues[signal]?.[i], actualValues[signal]?.[i]]);
  const peak = points[peakSample(response)];
  const [actual, expected] = formatRow(peak);
  const values = { name: view.label(signal), actual, expected };
  const summary = t("{name} at the peak of D²: {actual}, where {expected} was expected", values);
  return { rows: clampToSpan(withGaps(points, step_s), view.span), peak, summary };
}

function readout(signal, cursor, { rows, peak, response, view }) {
  const [actual, expected, difference] = formatRow(cursor === null ? peak : nearestRow(rows, cursor, response.step_s));
  const title = element("h3", { className: "name", title: view.label(signal) }, view.label(signal));
  return [
    element("header", {}, title, inline("note", view.unit(signal))),
    readoutRow(t("Actual"), actual, "line"),
    readoutRow(expectedName(signal, view), expected, "dashed", "series-1"),
    readoutRow(t("Difference"), difference, "none"),
  ];
}
