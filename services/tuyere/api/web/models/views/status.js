// The status model's view. Its comparison shows how each model graded and forecast.

import { GRADES, GRADE_LIMITS, MAX_ERROR_RATIO } from "/constants.js";
import { createLinesChart } from "../../charts/lines.js";
import { bandName, describeTarget } from "../../charts/targets.js";
import { div, element, inline, paragraph, persistent } from "../../dom.js";
import { HOUR, formatFixed, formatIndex, formatMinute, formatNumber, formatPercent, toSeconds } from "../../format.js";
import { joinSentences, t } from "../../text.js";
import { gradeName, table } from "../../widgets.js";
import { orUnknown } from "../labels.js";
import { sideBySide } from "./side-by-side.js";

export default {
  methodNames: () => ({
    directed: t("directed (each parameter counts the way that is better)"),
    paper: t("as published"),
  }),
  noModelText: () => t("Without one, there is no index or forecast."),
  activationNote: () => t("Each status model has its own scale, so the index may step at the change."),
  driftScaleText: () =>
    t(
      "Each day's median against its level in training. The unit is its standard deviation, or the least change that matters if that is larger.",
    ),
  performance: forecastTable,
  comparisonField: "status",
  comparisonWarnings: findWarnings,
  createComparison: createIndexComparison,
};

function findWarnings({ candidate: { graded_h, forecasts } }) {
  return [
    graded_h === 0 && t("It could grade none of this period."),
    forecasts.index?.rmse > MAX_ERROR_RATIO * forecasts.index?.no_change_rmse &&
      t("In this period its forecast of the index was worse than “no change”."),
  ];
}

function shiftText({ mean, spread, correlation, regraded }) {
  const size = { size: formatIndex(Math.abs(mean)) };
  return joinSentences(
    mean < 0
      ? t("This version's index is {size} points lower on average.", size)
      : t("This version's index is {size} points higher on average.", size),
    spread !== null && t("It varies {ratio} times as widely.", { ratio: spread.toFixed(2) }),
    correlation !== null && t("The two correlate at {correlation}.", { correlation: formatFixed(correlation, 2) }),
    t("The grade differs in {share} of the hours.", { share: formatPercent(regraded) }),
  );
}

function forecastFigures(target, context) {
  const { name, unit, text } = describeTarget(target, context);
  function errors({ rmse, no_change_rmse, trailing_mean_rmse }) {
    const baselines = [no_change_rmse, trailing_mean_rmse].map((each) => (each == null ? "–" : text(each, 1)));
    return [text(rmse, 1), inline("note", ` (${baselines.join(" / ")})`)];
  }
  const coverage = ({ forecasts }) => orUnknown(forecasts[target]?.band_coverage, formatPercent);
  return [
    [t("{name}: typical error, {unit}", { name, unit }), ({ forecasts }) => orUnknown(forecasts[target], errors)],
    [t("{name}: within the {band}", { name, band: bandName() }), coverage],
  ];
}

function createIndexComparison(group) {
  const chartRoot = persistent(div("charts indices"));
  const chart = createLinesChart(chartRoot, group, {
    limits: Object.entries(GRADE_LIMITS).map(([grade, value]) => [value, gradeName(grade)]),
    when: (time, { furnace }) => formatMinute(time, furnace),
    text: formatIndex,
  });

  function draw({ hours }, sides, view) {
    const times = hours.map(toSeconds);
    const series = sides.map(({ name, run }) => ({ name, times, values: run.index }));
    chart.draw({ series, step: HOUR, summary: t("Each model's index, hour by hour") }, view);
  }

  function show({ shift }, sides, context) {
    const targets = new Set(["index", ...sides.flatMap(({ run }) => Object.keys(run.forecasts))]);

    const figures = [
      [t("Mean index"), ({ mean }) => orUnknown(mean, formatIndex)],
      [t("Its standard deviation"), ({ deviation }) => orUnknown(deviation, formatIndex)],
      ...GRADES.map((grade) => [
        t("Hours graded {grade}", { grade: gradeName(grade) }),
        ({ grades }) => formatNumber(grades[grade] ?? 0),
      ]),
    ];
    const forecasts = [...targets].flatMap((target) => forecastFigures(target, context));
    const explanation = t(
      "In brackets are the errors of “no change” and of the recent mean. Each index has its own scale, so judge its error by those, and not by the other's.",
    );
    return [
      shift && paragraph(shiftText(shift), "caveat"),
      div("halves", div("", sideBySide(forecasts, sides), paragraph(explanation, "note")), sideBySide(figures, sides)),
      div("row chart-title", element("h3", {}, t("Status index"))),
      chartRoot,
    ];
  }

  return { draw, show };
}

function forecastTable({ forecasts }, context) {
  const figure = (header, cell) => ({ header, className: "number", cell: ([target, record]) => cell(record, target) });
  const error = (value, target) => orUnknown(value, () => describeTarget(target, context).text(value, 1));
  function name([target]) {
    const { name, unit } = describeTarget(target, context);
    return [name, " ", inline("note", unit)];
  }
  const columns = [
    { header: t("Forecast"), cell: name },
    figure(t("Typical error"), ({ rmse }, target) => error(rmse, target)),
    figure(t("“No change”"), ({ no_change_rmse }, target) => error(no_change_rmse, target)),
    figure(t("Recent mean"), ({ trailing_mean_rmse }, target) => error(trailing_mean_rmse, target)),
    figure(t("Within the {band}", { band: bandName() }), ({ band_coverage }) => formatPercent(band_coverage)),
    figure(t("Forecasts checked"), ({ count }) => formatNumber(count)),
  ];
  return table(columns, Object.entries(forecasts), {
    empty: t("Forecast error and band coverage are unknown: no forecast of this model has an outcome yet."),
  });
}
