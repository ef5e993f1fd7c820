// Two status models' back-tests, side by side. A side is `{ name, trial }`, and the version in view comes first.

import { createLinesChart } from "../charts/lines.js";
import { describeTarget } from "../charts/targets.js";
import { div, element, paragraph, persistent } from "../dom.js";
import { HOUR, formatIndex, formatMinute, formatNumber, formatPercent, toSeconds } from "../format.js";
import { joinSentences, t } from "../text.js";
import { gradeName } from "../widgets.js";
import { sideBySide } from "./side-by-side.js";

const GRADES = ["GOOD", "NORMAL", "POOR", "WARNING"];
const LIMITS = { GOOD: 50, POOR: -50, WARNING: -100 };
// As a model in service is judged.
const MOST_ERROR = 1.05;

export function statusDoubts({ candidate: { graded_h, forecasts } }) {
  return [
    graded_h === 0 && t("It could grade none of this period."),
    forecasts.index?.rmse > MOST_ERROR * forecasts.index?.no_change_rmse &&
      t("In this period its forecast of the index was worse than “no change”."),
  ];
}

function shiftText({ mean, spread, correlation, regraded }) {
  const size = { size: formatIndex(Math.abs(mean)) };
  return joinSentences(
    mean < 0
      ? t("This version's index is {size} points lower on average.", size)
      : t("This version's index is {size} points higher on average.", size),
    spread !== null && t("It swings {ratio} times as widely.", { ratio: spread.toFixed(2) }),
    correlation !== null &&
      t("The two correlate at {correlation}.", { correlation: correlation.toFixed(2).replace("-", "−") }),
    t("The grade differs in {share} of the hours.", { share: formatPercent(regraded) }),
  );
}

function forecastFigures(target, context) {
  const { name, unit, text } = describeTarget(target, context);
  const known =
    (tell) =>
    ({ forecasts }) =>
      forecasts[target] ? tell(forecasts[target]) : t("Unknown");
  const error = ({ rmse, no_change_rmse, trailing_mean_rmse }) => {
    const guesses = [no_change_rmse, trailing_mean_rmse].map((each) => (each == null ? "–" : text(each, 1)));
    return [text(rmse, 1), element("span", { className: "note" }, ` (${guesses.join(" / ")})`)];
  };
  return [
    [t("{name}: typical error, {unit}", { name, unit }), known(error)],
    [t("{name}: within the 90% band", { name }), known(({ band_coverage }) => formatPercent(band_coverage))],
  ];
}

export function createStatusTrial(group) {
  const holder = persistent(div("charts indices"));
  const chart = createLinesChart(holder, group, {
    limits: Object.entries(LIMITS).map(([grade, value]) => [value, gradeName(grade)]),
    when: (time, { furnace }) => formatMinute(time, furnace),
    text: formatIndex,
  });

  function draw({ hours }, sides, view) {
    const times = hours.map(toSeconds);
    const series = sides.map(({ name, trial }) => ({ name, times, values: trial.index }));
    chart.draw({ series, step: HOUR, summary: t("Each model's index, hour by hour") }, view);
  }

  function show({ shift }, sides, context) {
    const targets = new Set(["index", ...sides.flatMap(({ trial }) => Object.keys(trial.forecasts))]);
    const inPoints = (name) => (trial) => (trial[name] === null ? t("Unknown") : formatIndex(trial[name]));
    const figures = [
      [t("Mean index"), inPoints("mean")],
      [t("Its standard deviation"), inPoints("deviation")],
      ...GRADES.map((grade) => [
        t("Hours graded {grade}", { grade: gradeName(grade) }),
        ({ grades }) => formatNumber(grades[grade] ?? 0),
      ]),
    ];
    const forecasts = [...targets].flatMap((target) => forecastFigures(target, context));
    const how = t(
      "In brackets are the errors of “no change” and of the recent mean. Each index has its own scale, so judge its error by those, and not by the other's.",
    );
    return [
      shift && paragraph(shiftText(shift), "caveat"),
      div("halves", div("", sideBySide(forecasts, sides), paragraph(how, "note")), sideBySide(figures, sides)),
      div("row chart-title", element("h3", {}, t("Status index"))),
      holder,
    ];
  }

  return { draw, show };
}
