// The tables of a shift report, for both the screen and the CSV file.

import { alarmColumns, journalColumns } from "../alarms/columns.js";
import { conditionName } from "../alarms/labels.js";
import { cautionColumns } from "../cautions/columns.js";
import { coverageText, invalidValuesText } from "../coverage.js";
import { csvTime } from "../csv.js";
import { HOUR, MINUTE, formatDateMinute, formatIndex, formatNumber, nameAndUnit, toSeconds } from "../format.js";
import { numberColumn } from "../lists.js";
import { sum } from "../math.js";
import { withSince } from "../tags.js";
import { displayName, joinWithDots, t } from "../text.js";
import { gradeChip, gradeName } from "../widgets.js";

const OPERATOR_EVENTS = ["commented", "shelved", "unshelved", "judged"];

/** A section is `{ title, columns, items, empty, narrow }`. Narrow ones are shown side by side. */
export function reportSections(report, context) {
  const { start, end } = report.shift;
  // The heading gives the shift's dates, so only a time outside the shift needs its own.
  const clock = (time) => formatDateMinute(time, context.zone).slice(time >= start && time <= end ? 11 : 0);
  const clockColumn = (header, field) => ({
    header,
    className: "nowrap",
    cell: (item) => (item[field] ? clock(toSeconds(item[field])) : "–"),
    csv: (item) => csvTime(item[field], context.zone),
  });
  const sections = [states, hours, alarms, journal, cautions, casts, sensors, operatingLog, parameters];
  return sections.map((section) => section(report, { ...context, clock, clockColumn })).filter(Boolean);
}

function states({ seconds_in_state, fetchedAt, shift }) {
  // During a shift, the seconds since the last verdict count as not scored or stale, although nothing is wrong.
  const threshold = (state) => (["stale", "not_scored"].includes(state) && fetchedAt < shift.end ? MINUTE : 0);
  const items = Object.entries(seconds_in_state).filter(([state, length]) => length > threshold(state));
  const total = sum(items.map(([, length]) => length));
  const columns = [
    { header: t("State"), cell: ([state]) => displayName(state) },
    numberColumn(t("Hours"), ([, length]) => length / HOUR, formatHours),
    numberColumn(t("Share"), ([, length]) => length / total, formatShare),
  ];
  return { title: t("Time in each state"), narrow: true, columns, items, empty: t("The shift has not begun.") };
}

function hours(report, { clockColumn }) {
  const gradeOrState = (format) => (hour) => (hour.grade ? format(hour.grade) : displayName(hour.state));
  const columns = [
    clockColumn(t("Hour ending"), "time"),
    numberColumn(t("Status index"), ({ index }) => index, formatIndex),
    { header: t("Grade"), cell: gradeOrState(gradeChip), csv: gradeOrState(gradeName) },
  ];
  return { title: t("Status index"), narrow: true, columns, items: report.hours, empty: t("No hour was graded.") };
}

function alarms(report, context) {
  const { priority, condition, evidence, lasted, state, acknowledged, verdict } = alarmColumns(context);
  const raised = context.clockColumn(t("Raised"), "raised_at");
  const columns = [raised, priority, condition, evidence, lasted, state, acknowledged, verdict];
  return { title: t("Alarms"), columns, items: report.alarms, empty: t("No alarm was recorded in this period.") };
}

function journal(report, { clock, clockColumn }) {
  const entries = report.alarms.flatMap((alarm) => alarm.journal.map((entry) => ({ ...entry, alarm })));
  const items = entries.filter(({ happening }) => OPERATOR_EVENTS.includes(happening));
  const alarmText = ({ alarm }) => `${clock(toSeconds(alarm.raised_at))} ${conditionName(alarm.condition)}`;
  const columns = [clockColumn(t("Time"), "at"), { header: t("Alarm"), cell: alarmText }, ...journalColumns()];
  return report.alarms.length > 0 && { title: t("Comments, shelves and verdicts"), columns, items };
}

function cautions(report, context) {
  const columns = [context.clockColumn(t("From"), "raised_at"), ...Object.values(cautionColumns(context))];
  return { title: t("Cautions"), columns, items: report.cautions };
}

const castTags = (report) => [...new Set(report.casts.flatMap(({ values }) => Object.keys(values)))];

function casts(report, { clockColumn, label, unit }) {
  const columns = castTags(report).map((tag) => {
    const value = ({ values }) => values[tag];
    // The values of a column get the same decimals, so that they line up.
    const decimals = Math.max(...report.casts.map((cast) => formatNumber(value(cast) ?? 0).split(".")[1]?.length ?? 0));
    return numberColumn(nameAndUnit(label(tag), unit(tag)), value, (each) => each.toFixed(decimals));
  });
  return { title: t("Casts"), columns: [clockColumn(t("Time"), "time"), ...columns], items: report.casts };
}

function sensors(report, { clockColumn, label }) {
  const columns = [
    { header: t("Tag"), cell: ({ tag }) => label(tag), className: "prose" },
    { header: t("Fault"), cell: ({ fault }) => displayName(fault) },
    clockColumn(t("Since"), "since"),
    clockColumn(t("Until"), "ended_at"),
  ];
  return { title: t("Sensors to check"), narrow: true, columns, items: report.notices.map(withSince) };
}

function operatingLog(report, { clockColumn }) {
  const cell = ({ event, text }) => joinWithDots(event && displayName(event), text);
  const columns = [clockColumn(t("Time"), "time"), { header: t("Event"), cell, className: "prose" }];
  return { title: t("Operating log"), narrow: true, columns, items: report.log };
}

function parameters(report, { label, unit }) {
  const { tags } = report;
  const invalidText = ({ invalid, invalid_low, invalid_high }) =>
    invalid ? invalidValuesText(invalid, invalid_low, invalid_high) : "";
  const columns = [
    { header: t("Tag"), cell: ({ tag }) => label(tag), className: "prose" },
    { header: t("Unit"), cell: ({ tag }) => unit(tag) },
    numberColumn(t("Mean"), ({ mean }) => mean),
    numberColumn(t("Lowest"), ({ low }) => low),
    numberColumn(t("Highest"), ({ high }) => high),
    tags.some(({ total }) => total !== null) && numberColumn(t("Total"), ({ total }) => total),
    { header: t("Coverage"), cell: coverageText, className: "number" },
    tags.some(({ invalid }) => invalid) && { header: t("Invalid, left out"), cell: invalidText, className: "number" },
  ].filter(Boolean);
  const inCasts = castTags(report);
  const items = tags.filter(({ tag, mean, invalid }) => invalid || (mean !== null && !inCasts.includes(tag)));
  return { title: t("Parameters"), columns, items: items.sort((a, b) => a.tag.localeCompare(b.tag)) };
}

/** Never rounds to 0% or 100%, which would hide a short alarm. */
function formatShare(share) {
  if (share < 0.001) return "<0.1%";
  return share > 0.999 && share < 1 ? ">99.9%" : `${(100 * share).toFixed(1)}%`;
}

function formatHours(hours) {
  const minutes = Math.round(60 * hours);
  return minutes ? `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}` : "<0:01";
}
