// One signal's actual value beside what the model expected of it.

import { element } from "../dom.js";
import { formatComparison, toSeconds } from "../format.js";
import { isPublished } from "../models/labels.js";
import { t } from "../text.js";
import { shadeAlarms } from "./alarms.js";
import { hatchUnjudged } from "./intervals.js";
import { readoutRow } from "./legend.js";
import { createPlot } from "./plot.js";
import { clampToSpan, lineSeries, nearestRow, withGaps } from "./series.js";
import { peakSample } from "./signals.js";

const FOLLOW_THE_WIND = ["pressure_drop", "blast_pressure"];

/** After a cut of the wind, a bare "expected" of half the furnace's known level would look like an error. */
const expectedName = (signal, { furnace }) =>
  FOLLOW_THE_WIND.includes(signal) && !isPublished(furnace.monitor.model) ? t("Expected at this wind") : t("Expected");

/** It draws its signal from an answer of /contributions, and hatches the view's `spells`. */
export function createExpectedChart(parent, group, signal) {
  let rows = [];
  let peak = null;
  let view;
  let step;

  function sides(row) {
    const [, expected, actual] = row ?? [];
    return actual == null || expected == null ? ["–", "–", "–"] : formatComparison(actual, expected);
  }

  const plot = createPlot(parent, group, {
    kind: "monitor",
    series: [lineSeries("series-1", { dash: [5, 3] }), lineSeries("ink")],
    yAxis: { space: 16 },
    under(painter) {
      shadeAlarms(painter, view);
      hatchUnjudged(painter, view.intervals ?? []);
    },
    read(at) {
      const [actual, expected, difference] = sides(at === null ? peak : nearestRow(rows, at, step));
      const label = view.label(signal);
      const unit = element("span", { className: "note" }, view.unit(signal));
      return [
        element("header", {}, element("h3", { className: "name", title: label }, label), unit),
        readoutRow(t("Actual"), actual, "line"),
        readoutRow(expectedName(signal, view), expected, "dashed", "series-1"),
        readoutRow(t("Difference"), difference, "none"),
      ];
    },
  });

  function draw(response, drawnView) {
    view = drawnView;
    step = response.step_s;
    const points = response.times.map((time, i) => [
      toSeconds(time),
      response.expected[signal]?.[i],
      response.actual[signal]?.[i],
    ]);
    peak = points[peakSample(response)];
    rows = clampToSpan(withGaps(points, step), view.span);
    const [actual, expected] = sides(peak);
    const summary = t("{name} at the peak of D²: {actual}, where {expected} was expected", {
      name: view.label(signal),
      actual,
      expected,
    });
    plot.draw(rows, view, { summary });
  }

  return { ...plot, draw };
}
