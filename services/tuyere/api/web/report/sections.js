// The tables of a shift's report, which the page draws and the CSV file lists.

import { alarmColumns } from "../alarms/columns.js";
import { journalText } from "../alarms/journal.js";
import { cautionColumns } from "../cautions/columns.js";
import { coverageText, invalidValuesText } from "../coverage.js";
import { csvTime } from "../csv.js";
import { HOUR, MINUTE, formatDateTime, formatIndex, formatNumber, toSeconds } from "../format.js";
import { numberColumn } from "../lists.js";
import { withSince } from "../sensors.js";
import { displayName, t } from "../text.js";
import { gradeChip, gradeName } from "../widgets.js";

const SAID = ["commented", "shelved", "unshelved", "judged"];

/** Each is `{ title, columns, items, empty }`. The `narrow` ones stand side by side. */
export function reportSections(report, context) {
  const { zone, label, unit } = context;
  const { start, end } = report.shift;
  // The sheet's heading gives the dates, so only a time outside the shift needs its own.
  const clock = (time) => formatDateTime(time, zone).slice(time >= start && time <= end ? 11 : 0, -3);
  const time = (header, name) => ({
    header,
    className: "whole",
    cell: (item) => (item[name] ? clock(toSeconds(item[name])) : "–"),
    csv: (item) => csvTime(item[name], zone),
  });
  const prose = (header, cell) => ({ header, cell, className: "prose" });
  const alarm = alarmColumns(context);
  const analysed = [...new Set(report.casts.flatMap(({ values }) => Object.keys(values)))];
  // In a running shift, the seconds since the last verdict count as stale although nothing is.
  const least = (state) => (state === "stale" && report.askedAt < end ? MINUTE : 0);
  const spent = Object.entries(report.seconds_in_state).filter(([state, length]) => length > least(state));
  function analysis(tag) {
    const value = ({ values }) => values[tag];
    return numberColumn([label(tag), unit(tag)].filter(Boolean).join(", "), value, aligned(report.casts.map(value)));
  }
  const total = spent.reduce((sum, [, length]) => sum + length, 0);
  const summed = report.tags.some(({ total }) => total !== null);
  const leftOut = {
    header: t("Invalid, left out"),
    cell: ({ invalid, invalid_low, invalid_high }) =>
      invalid ? invalidValuesText(invalid, invalid_low, invalid_high) : "",
    className: "number",
  };
  return [
    {
      title: t("Time in each state"),
      narrow: true,
      columns: [
        { header: t("State"), cell: ([state]) => displayName(state) },
        numberColumn(t("Hours"), ([, length]) => length / HOUR, hoursAndMinutes),
        numberColumn(t("Share"), ([, length]) => length / total, percentage),
      ],
      items: spent,
      empty: t("The shift has not begun."),
    },
    {
      title: t("Status index"),
      narrow: true,
      columns: [
        time(t("Hour to"), "time"),
        numberColumn(t("Status index"), ({ index }) => index, formatIndex),
        {
          header: t("Grade"),
          cell: ({ grade, state }) => (grade ? gradeChip(grade) : displayName(state)),
          csv: ({ grade, state }) => (grade ? gradeName(grade) : displayName(state)),
        },
      ],
      items: report.hours,
      empty: t("No hour was graded."),
    },
    {
      title: t("Alarms"),
      columns: [
        time(t("Raised"), "raised_at"),
        alarm.priority,
        alarm.condition,
        alarm.evidence,
        alarm.lasted,
        alarm.state,
        alarm.acknowledged,
        alarm.verdict,
      ],
      items: report.alarms,
      empty: t("No alarm was recorded in this period."),
    },
    report.alarms.length > 0 && {
      title: t("Comments, shelves and verdicts"),
      columns: [
        time(t("Time"), "at"),
        {
          header: t("Alarm"),
          cell: ({ about }) => `${clock(toSeconds(about.raised_at))} ${alarm.condition.csv(about)}`,
        },
        { header: t("Event"), cell: ({ happening }) => displayName(happening), className: "whole" },
        { header: t("By"), cell: ({ by }) => by },
        prose(t("Detail"), journalText),
      ],
      items: report.alarms.flatMap((about) =>
        about.journal.filter(({ happening }) => SAID.includes(happening)).map((entry) => ({ ...entry, about })),
      ),
      empty: t("Nothing is recorded."),
    },
    {
      title: t("Cautions"),
      columns: [time(t("From"), "raised_at"), ...Object.values(cautionColumns(context))],
      items: report.cautions,
      empty: t("Nothing is recorded."),
    },
    {
      title: t("Casts"),
      columns: [time(t("Time"), "time"), ...analysed.map(analysis)],
      items: report.casts,
      empty: t("Nothing is recorded."),
    },
    {
      title: t("Sensors to check"),
      narrow: true,
      columns: [
        prose(t("Tag"), ({ tag }) => label(tag)),
        { header: t("Fault"), cell: ({ fault }) => displayName(fault) },
        time(t("Since"), "since"),
        time(t("Until"), "ended_at"),
      ],
      items: report.notices.map(withSince),
      empty: t("Nothing is recorded."),
    },
    {
      title: t("Operating log"),
      narrow: true,
      columns: [
        time(t("Time"), "time"),
        prose(t("Event"), ({ event, text }) => [event && displayName(event), text].filter(Boolean).join(" · ")),
      ],
      items: report.log,
      empty: t("Nothing is recorded."),
    },
    {
      title: t("Parameters"),
      columns: [
        prose(t("Tag"), ({ tag }) => label(tag)),
        { header: t("Unit"), cell: ({ tag }) => unit(tag) },
        numberColumn(t("Mean"), ({ mean }) => mean),
        numberColumn(t("Lowest"), ({ low }) => low),
        numberColumn(t("Highest"), ({ high }) => high),
        ...(summed ? [numberColumn(t("Total"), ({ total }) => total)] : []),
        { header: t("Covers"), cell: coverageText, className: "number" },
        ...(report.tags.some(({ invalid }) => invalid) ? [leftOut] : []),
      ],
      items: report.tags
        .filter(({ tag, mean, invalid }) => invalid || (mean !== null && !analysed.includes(tag)))
        .sort((a, b) => a.tag.localeCompare(b.tag)),
      empty: t("Nothing is recorded."),
    },
  ].filter(Boolean);
}

/** Writes a column's values with as many decimals each, so that they line up. */
function aligned(values) {
  const decimals = Math.max(...values.map((value) => formatNumber(value ?? 0).split(".")[1]?.length ?? 0));
  return (value) => value.toFixed(decimals);
}

/** A short alarm must not be rounded out of the shift. */
const percentage = (share) =>
  share < 0.001 ? "<0.1%" : share > 0.999 && share < 1 ? ">99.9%" : `${(100 * share).toFixed(1)}%`;

function hoursAndMinutes(hours) {
  const minutes = Math.round(60 * hours);
  return minutes ? `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}` : "<0:01";
}
