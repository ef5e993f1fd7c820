// The chart of one signal's actual value and the value that the model expected.

import { WIND_DEPENDENT_SIGNALS } from "/constants.js";
import { element, inline } from "../dom.js";
import { formatComparison, toSeconds } from "../format.js";
import { isPublished } from "../models/labels.js";
import { t } from "../text.js";
import { shadeAlarms } from "./alarms.js";
import { hatchIntervals } from "./intervals.js";
import { readoutRow } from "./legend.js";
import { createPlot } from "./plot.js";
import { clampToSpan, lineSeries, nearestRow, withGaps } from "./series.js";
import { peakSample } from "./signals.js";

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
export function createExpectedChart(parent, group, signal) {
  let shown; // { rows, peak, step, view }

  const plot = createPlot(parent, group, {
    kind: "monitor",
    series: [lineSeries("series-1", { dash: [5, 3] }), lineSeries("ink")],
    yAxis: { space: 16 },
    under(painter) {
      shadeAlarms(painter, shown.view);
      hatchIntervals(painter, shown.view.unjudged);
    },
    readout(cursor) {
      const { rows, peak, step, view } = shown;
      const [actual, expected, difference] = formatRow(cursor === null ? peak : nearestRow(rows, cursor, step));
      const title = element("h3", { className: "name", title: view.label(signal) }, view.label(signal));
      return [
        element("header", {}, title, inline("note", view.unit(signal))),
        readoutRow(t("Actual"), actual, "line"),
        readoutRow(expectedName(signal, view), expected, "dashed", "series-1"),
        readoutRow(t("Difference"), difference, "none"),
      ];
    },
  });

  function draw(response, view) {
    const { times, step_s: step } = response;
    const points = times.map((time, i) => [
      toSeconds(time),
      response.expected[signal]?.[i],
      response.actual[signal]?.[i],
    ]);
    shown = { rows: clampToSpan(withGaps(points, step), view.span), peak: points[peakSample(response)], step, view };
    const [actual, expected] = formatRow(shown.peak);
    const values = { name: view.label(signal), actual, expected };
    const summary = t("{name} at the peak of D²: {actual}, where {expected} was expected", values);
    plot.draw(shown.rows, view, { summary });
  }

  return { ...plot, draw };
}
