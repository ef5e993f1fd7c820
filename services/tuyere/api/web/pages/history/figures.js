// A period in figures, with those of the period it is compared with beside them.

import { swatch } from "../../charts/legend.js";
import { baselineErrorsText, describeTarget } from "../../charts/targets.js";
import { coverageText } from "../../coverage.js";
import { element } from "../../dom.js";
import { HOUR, formatNumber, formatPercent, toSeconds } from "../../format.js";
import { joinSentences, t } from "../../text.js";
import { formatSpan } from "../../timespan/toolbar.js";
import { gradeName, panel, table } from "../../widgets.js";

const GRADES = ["GOOD", "NORMAL", "POOR", "WARNING"];
const MOST_TAGS = 60;

const withUnit = (name, unit) => (unit ? `${name}, ${unit}` : name);
const figure = (name, of, text = (value) => formatNumber(value), restsOn = null) => ({ name, of, text, restsOn });

const cautionUnknown = () =>
  figure(
    t("Hours without a caution level"),
    ({ report }) => (report.refused ? null : report.caution_unknown_s / HOUR),
    (value) => value.toFixed(1),
  );

/** As many decimals as give the larger of some values four digits, so that a row's columns agree. */
function alike(values) {
  const size = Math.max(...values.map((value) => Math.abs(value ?? 0))) || 1;
  const decimals = Math.min(Math.max(3 - Math.floor(Math.log10(size)), 0), 6);
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals, signDisplay: "negative" };
  return (value) => value.toLocaleString("en", digits).replace("-", "−");
}

/** Each is `{ title, figures }`, and a figure's `of(period)` is its value. A mean's `restsOn(period)` is its basis. */
export function figureSections({ targets, periods }, view) {
  // Without the last, a period in which the monitor was blind would read as one free of alarms.
  const spent = {
    [t("Hours in alarm")]: ["alarm"],
    [t("Hours in caution")]: ["caution"],
    [t("Hours off blast")]: ["off_blast"],
    [t("Hours not judged")]: ["stale", "incomplete", "warming_up", "no_model"],
  };
  const hours =
    (states) =>
    ({ report: { seconds_in_state: lengths } }) =>
      lengths && states.reduce((sum, state) => sum + (lengths[state] ?? 0), 0) / HOUR;
  const watched = Boolean(view.furnace.monitor.model);
  const summary = [
    ...targets.map((target) => {
      const { name, unit, text } = describeTarget(target, view);
      return figure(
        withUnit(name, target !== "index" && unit),
        (period) => period[target].mean,
        (value) => text(value, 1),
        (period) => period[target],
      );
    }),
    ...(targets.length ? GRADES : []).map((grade) =>
      figure(t("Hours graded {grade}", { grade: gradeName(grade) }), ({ index }) => index.grades?.[grade]),
    ),
    ...(watched ? Object.entries(spent) : []).map(([name, states]) =>
      figure(name, hours(states), (value) => value.toFixed(1)),
    ),
    // Nor must a period from before there were cautions read as a calm one.
    ...(periods.some(({ report }) => report.caution_unknown_s > 0) ? [cautionUnknown()] : []),
  ];
  const means = periods.map(({ report }) => new Map((report.tags ?? []).map((own) => [own.tag, own])));
  const parameters = [...means[0].keys()]
    .filter(
      (tag) =>
        !targets.includes(tag) &&
        view.tags.get(tag)?.kind !== "charge" &&
        means.some((own) => own.get(tag)?.mean != null),
    )
    .map((tag) =>
      figure(
        withUnit(view.label(tag), view.unit(tag)),
        (period) => means[periods.indexOf(period)].get(tag)?.mean,
        alike(means.map((own) => own.get(tag)?.mean)),
        (period) => means[periods.indexOf(period)].get(tag),
      ),
    );
  return [
    { title: t("The period in figures"), note: t("Means and totals"), figures: summary, className: "summary" },
    {
      title: t("Mean parameters"),
      note: t("Brackets: the share covered, if not all"),
      figures: parameters,
      className: "means",
      refused: periods.find(({ report }) => report.refused)?.report.refused,
    },
  ];
}

export function figuresPanel({ title, note, figures, className, refused }, periods) {
  const compared = periods.length > 1;
  function told({ of, text, restsOn }, period) {
    if (of(period) == null) return "–";
    const own = restsOn?.(period);
    const isPartial = own?.coverage != null && coverageText(own) !== "100%";
    return [isPartial && element("span", { className: "note" }, `(${coverageText(own)}) `), text(of(period))];
  }
  const headers = [
    [swatch("line"), t("Shown")],
    [swatch("dotted", "series-2"), t("Compared")],
  ];
  function difference({ of, text }) {
    const [own, other] = periods.map(of);
    if (own == null || other == null) return "–";
    // Of the figures as they are shown, so that the row adds up.
    const shown = (value) => Number(text(value).replace("−", "-").replaceAll(",", ""));
    const gap = shown(own) - shown(other);
    return (gap < 0 ? "−" : gap > 0 ? "+" : "") + text(Math.abs(gap));
  }
  const columns = [
    { header: element("span", { className: "unseen" }, t("Name")), cell: ({ name }) => name, className: "prose" },
    ...periods.map((period, i) => ({
      header: headers[i],
      cell: (figure) => told(figure, period),
      className: "number",
    })),
    ...(compared ? [{ header: t("Difference"), cell: difference, className: "number" }] : []),
  ];
  const cut =
    figures.length > MOST_TAGS &&
    t("The first {most} of {count}; the CSV file has all", { most: MOST_TAGS, count: figures.length });
  const empty = refused ? t("Not shown: {why}", { why: refused }) : t("No values in this period");
  return panel(
    { title, note: cut || note, className: `figures ${className} ${compared ? "" : "single"}` },
    table(columns, figures.slice(0, MOST_TAGS), { empty }),
  );
}

/** How the forecasts that were due in each period did. */
export function trackRecord(target, periods, view) {
  const { text, unit } = describeTarget(target, view);
  return periods.map((period, i) => {
    const record = period[target].track_record;
    const verdict = record
      ? t("{count} due: typical error {error} {unit}, against {guesses}; {share} within the band.", {
          count: record.count === 1 ? t("1 forecast") : t("{count} forecasts", { count: formatNumber(record.count) }),
          error: text(record.rmse, 1),
          unit,
          guesses: baselineErrorsText(record, (error) => text(error, 1)),
          share: formatPercent(record.band_coverage),
        })
      : t("No forecast came due in this period.");
    const learnt = record && period.span.start < toSeconds(view.furnace.status.model?.trained_to);
    const flattery = learnt && t("The model was trained on some of these hours, which flatters it.");
    const which = periods.length > 1 && [
      i ? swatch("dotted", "series-2") : swatch("line"),
      element("b", {}, formatSpan(period.span, view.zone)),
      " ",
    ];
    return element("p", { className: "record note" }, which, joinSentences(verdict, flattery));
  });
}
