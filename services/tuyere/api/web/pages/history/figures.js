// The summary figures of one period, or of two side by side.
//
// A figure is `{ name, values, format }`, with a value for each period. A mean also has `bases`: for each period, the
// API's object with its `coverage` or `samples`.

import { GRADES } from "/constants.js";
import { isInTraining, totalSeconds } from "../../afterwards.js";
import { swatch } from "../../charts/legend.js";
import { baselineErrorsText, describeTarget } from "../../charts/targets.js";
import { formatCoverage } from "../../coverage.js";
import { element, inline, paragraph } from "../../dom.js";
import { HOUR, decimalsFor, formatFixed, formatNumber, formatPercent, nameAndUnit, toSeconds } from "../../format.js";
import { proseColumn } from "../../lists.js";
import { clamp, sum } from "../../math.js";
import { joinSentences, t } from "../../text.js";
import { formatSpan } from "../../timespan/toolbar.js";
import { emptyText, gradeName, panel, table } from "../../widgets.js";

const MAX_ROWS = 60;

const meanFigure = (name, bases, format) => ({ name, values: bases.map(({ mean }) => mean), format, bases });

function hoursFigure(name, periods, secondsOf) {
  const values = periods.map(({ report }) => (report.refused ? null : secondsOf(report) / HOUR));
  return { name, values, format: (value) => value.toFixed(1) };
}

function indexFigures({ targets, periods }, view) {
  const means = targets.map((target) => {
    const { name, unit, text } = describeTarget(target, view);
    const bases = periods.map((period) => period[target]);
    return meanFigure(nameAndUnit(name, target !== "index" && unit), bases, (value) => text(value, 1));
  });
  const gradeCount = (grade) => ({
    name: t("Hours graded {grade}", { grade: gradeName(grade) }),
    values: periods.map(({ index }) => index.grades?.[grade]),
    format: formatNumber,
  });
  return targets.length ? [...means, ...GRADES.map(gradeCount)] : [];
}

function monitorFigures({ periods }, { furnace }) {
  const hoursIn = (name, ...states) =>
    hoursFigure(name, periods, (report) => sum(states.map((state) => report.seconds_in_state[state] ?? 0)));
  const byState = [
    hoursIn(t("Hours in alarm"), "alarm"),
    hoursIn(t("Hours in caution"), "caution"),
    hoursIn(t("Hours off blast"), "off_blast"),
    // Without this row, a period with no monitoring would look free of alarms.
    hoursIn(t("Hours not monitored"), "stale", "not_scored", "incomplete", "warming_up", "no_model"),
  ];
  // Without this row, a period with no caution level would look calm.
  const noLevel = hoursFigure(t("Hours without a caution level"), periods, (report) => report.caution_unknown_s);
  return [...(furnace.monitor.model ? byState : []), ...(noLevel.values.some((hours) => hours > 0) ? [noLevel] : [])];
}

/** How many of the hours were scored afterwards. A row that has none in any period is left out. */
function afterwardsFigures({ periods }) {
  const figure = (name, kind, isCounted = () => true) =>
    hoursFigure(name, periods, ({ found_afterwards }) =>
      totalSeconds(found_afterwards.filter((span) => span.kind === kind && isCounted(span))),
    );
  return [
    figure(t("Hours graded afterwards"), "status"),
    figure(t("Hours graded afterwards, in training"), "status", isInTraining),
    figure(t("Hours monitored afterwards"), "monitor"),
    figure(t("Hours monitored afterwards, in training"), "monitor", isInTraining),
  ].filter(({ values }) => values.some((hours) => hours > 0));
}

function parameterFigures({ targets, periods }, { tags, label, unit }) {
  const byTag = periods.map(({ report }) => new Map(report.tags?.map((figures) => [figures.tag, figures])));
  const names = [...byTag[0].keys()].filter((tag) => !targets.includes(tag) && tags.get(tag)?.kind !== "charge");
  const figures = names.map((tag) => {
    const bases = byTag.map((each) => each.get(tag) ?? {});
    // The periods share their decimals: as many as give the largest mean four digits.
    const largest = Math.max(...bases.map(({ mean }) => Math.abs(mean ?? 0))) || 1;
    const decimals = clamp(decimalsFor(largest, 4), 0, 6);
    return meanFigure(nameAndUnit(label(tag), unit(tag)), bases, (value) => formatFixed(value, decimals));
  });
  return figures.filter(({ values }) => values.some((value) => value != null));
}

export const figureSections = (data, view) => [
  {
    title: t("Period summary"),
    note: t("Means and totals"),
    figures: [...indexFigures(data, view), ...monitorFigures(data, view), ...afterwardsFigures(data)],
    className: "summary",
  },
  {
    title: t("Mean parameters"),
    note: t("In brackets: data coverage, if under 100%"),
    figures: parameterFigures(data, view),
    className: "means",
    refused: data.periods.find(({ report }) => report.refused)?.report.refused,
  },
];

function valueCell({ values, format, bases }, i) {
  if (values[i] == null) return "–";
  const coverage = bases?.[i].coverage == null ? "100%" : formatCoverage(bases[i].coverage);
  return [coverage !== "100%" && inline("note", `(${coverage}) `), format(values[i])];
}

function differenceCell({ values, format }) {
  if (values.some((value) => value == null)) return "–";
  // Subtract the values as they are shown, so that the row adds up.
  const [own, other] = values.map((value) => Number(format(value).replace("−", "-").replaceAll(",", "")));
  const text = format(Math.abs(own - other));
  if (own === other) return text;
  return own < other ? `−${text}` : `+${text}`;
}

const periodSwatch = (i) => (i ? swatch("dotted", "series-2") : swatch("line"));

export function figuresPanel({ title, note, figures, className, refused }, periods) {
  const columns = [
    proseColumn(inline("visually-hidden", t("Name")), "name"),
    ...periods.map((_, i) => ({
      header: [periodSwatch(i), i ? t("Compared") : t("Shown")],
      cell: (figure) => valueCell(figure, i),
      className: "number",
    })),
  ];
  if (periods.length > 1) columns.push({ header: t("Difference"), cell: differenceCell, className: "number" });
  const count = figures.length;
  const truncated =
    count > MAX_ROWS && t("The first {most} of {count}; the CSV file has all", { most: MAX_ROWS, count });
  const empty = emptyText({ refused }, t("No values in this period"));
  return panel(
    { title, note: truncated || note, className: `figures ${className} ${periods.length > 1 ? "" : "single"}` },
    table(columns, figures.slice(0, MAX_ROWS), { empty }),
  );
}

const leftOutText = () => t("Forecasts from the model's training period are left out of these figures.");

/** Files that a model was trained on can be replayed through it. Their results then count as live ones. */
function replayCaveat({ span }, { furnace }) {
  const overlapsTraining = furnace.source === "replay" && span.start < toSeconds(furnace.status.model?.trained_to);
  return overlapsTraining && t("The model was trained on some of these hours, so these results may be too good.");
}

/** For each period, a sentence on the accuracy of the forecasts that were due in it. */
export function trackRecord(target, periods, view) {
  const { text, unit } = describeTarget(target, view);
  return periods.map((period, i) => {
    const record = period[target].track_record;
    const leavesOut = period[target].found_afterwards?.some(isInTraining);
    const none = leavesOut
      ? t("No forecast outside the model's training period was due.")
      : t("No forecast was due in this period.");
    const accuracy = record
      ? t("{count} due: typical error {error} {unit}, against {guesses}; {share} within the band.", {
          count: record.count === 1 ? t("1 forecast") : t("{count} forecasts", { count: formatNumber(record.count) }),
          error: text(record.rmse, 1),
          unit,
          guesses: baselineErrorsText(record, (error) => text(error, 1)),
          share: formatPercent(record.band_coverage),
        })
      : none;
    const caveat = record && (leavesOut ? leftOutText() : replayCaveat(period, view));
    const heading = periods.length > 1 && [periodSwatch(i), element("b", {}, formatSpan(period.span, view.zone)), " "];
    return paragraph([heading, joinSentences(accuracy, caveat)], "record note");
  });
}
