// The sheet of a shift, day, week or month. sheet.js says what a sheet and a section are.

import { afterwardsCaveats, afterwardsColumn } from "../afterwards.js";
import { alarmColumns, journalColumns } from "../alarms/columns.js";
import { conditionName } from "../alarms/labels.js";
import { cautionColumns } from "../cautions/columns.js";
import { coverageText, invalidValuesText } from "../coverage.js";
import { csvTime } from "../csv.js";
import { div, link, paragraph } from "../dom.js";
import {
  HOUR,
  MINUTE,
  formatDateMinute,
  formatDuration,
  formatIndex,
  formatInputTime,
  formatNumber,
  nameAndUnit,
  toSeconds,
} from "../format.js";
import { numberColumn } from "../lists.js";
import { entryColumns } from "../logbook/columns.js";
import { sum } from "../math.js";
import { alarmUrl } from "../router.js";
import { session } from "../session.js";
import { withSince } from "../tags.js";
import { displayName, t } from "../text.js";
import { gradeChip, gradeName } from "../widgets.js";
import { comparisonUrl, costSection, differencesSection, spansModels } from "./comparison.js";
import { severalModelsText } from "./figures.js";
import { comparedName, isShort, periodWords } from "./periods.js";
import { againstTargets, dayByDay, settingChanges } from "./targets.js";

const MAX_DIFFERENCES = 10;

export function reportSheet(report, context) {
  const { period, span, fetchedAt } = report;
  const { zone } = context;
  // The heading gives the year, and a short period's dates. Only a time outside the period needs all of its own.
  const repeated = (isShort(period) ? "2024-05-01 " : "2024-").length;
  const clock = (time) => formatDateMinute(time, zone).slice(time >= span.start && time <= span.end ? repeated : 0);
  const clockColumn = (header, field) => ({
    header,
    className: "nowrap",
    cell: (item) => (item[field] ? clock(toSeconds(item[field])) : "–"),
    csv: (item) => csvTime(item[field], zone),
  });
  const summary = [againstTargets, dayByDay, settingChanges, logbook, comparison];
  const details = [hours, states, alarms, remarks, cautions, casts, sensors, parameters];
  const view = { ...context, now: fetchedAt, clock, clockColumn };
  const asOf = { time: formatDateMinute(fetchedAt, zone), name: session().name };
  return {
    title: periodWords()[period].title,
    span,
    caveats: caveats(report),
    sections: [...summary, ...details].flatMap((section) => section(report, view)).filter(Boolean),
    footer: [
      period === "shift" && div("signatures", paragraph(t("Handed over by")), paragraph(t("Taken over by"))),
      paragraph(t("As of {time}, for {name}. Tuyere only advises.", asOf), "note"),
    ],
    fileName: `${period}-${formatInputTime(span.start, zone).replace(":", "")}`,
  };
}

function caveats(report) {
  const { span, fetchedAt, more, several_models, comparison, hasOtherIron, caution_unknown_s } = report;
  const length = formatDuration(caution_unknown_s);
  return [
    fetchedAt >= span.start && fetchedAt < span.end && t("This period is not over. Its figures are those so far."),
    (several_models || spansModels(comparison)) && severalModelsText(),
    hasOtherIron && t("The iron of these two periods comes from different sources, so compare it with care."),
    ...afterwardsCaveats(report),
    caution_unknown_s > 0 && t("For {length} of the normal time, there was no caution level.", { length }),
    more && t("Some lists are too long, so only their newest rows are shown."),
  ].filter(Boolean);
}

function comparison(report, context) {
  if (!report.comparison) return null;
  const { period, span, compared } = report;
  const names = [periodWords()[period].name, comparedName(report, context.zone)];
  const tools = link(comparisonUrl(context.furnace, span, compared), t("Compare in History"));
  return [
    { ...differencesSection(report.comparison, { names, span, maxRows: MAX_DIFFERENCES }, context), tools },
    costSection(report.comparison, context),
  ];
}

function logbook(report, context) {
  return { title: t("Logbook"), columns: entryColumns(context), items: report.logbook };
}

function states({ seconds_in_state, fetchedAt, span }) {
  // During a period, the seconds since the last verdict count as not scored or stale, although nothing is wrong.
  const threshold = (state) => (["stale", "not_scored"].includes(state) && fetchedAt < span.end ? MINUTE : 0);
  const items = Object.entries(seconds_in_state).filter(([state, length]) => length > threshold(state));
  const total = sum(items.map(([, length]) => length));
  const columns = [
    { header: t("State"), cell: ([state]) => displayName(state) },
    numberColumn(t("Hours"), ([, length]) => length / HOUR, formatHours),
    numberColumn(t("Share"), ([, length]) => length / total, formatShare),
  ];
  return { title: t("Time in each state"), narrow: true, columns, items, empty: t("This period has not begun.") };
}

function hours(report, { clockColumn }) {
  const gradeOrState = (format) => (hour) => (hour.grade ? format(hour.grade) : displayName(hour.state));
  const columns = [
    clockColumn(t("Hour ending"), "time"),
    numberColumn(t("Status index"), ({ index }) => index, formatIndex),
    { header: t("Grade"), cell: gradeOrState(gradeChip), csv: gradeOrState(gradeName) },
    afterwardsColumn(),
  ];
  const section = { title: t("Status index"), className: "hours", narrow: true, columns, empty: t("No hour was graded.") };
  return isShort(report.period) && { ...section, items: report.hours };
}

function alarms(report, context) {
  const { priority, condition, evidence, lasted, state, acknowledged, verdict } = alarmColumns(context);
  const raised = context.clockColumn(t("Raised"), "raised_at");
  const ended = context.clockColumn(t("Ended"), "ended_at");
  // On paper there is no room for the evidence beside the rest.
  const what = { ...condition, cell: (alarm) => [condition.cell(alarm), paragraph(evidence.cell(alarm), "note")] };
  const exported = { header: evidence.header, csv: evidence.cell };
  const columns = [
    raised,
    ended,
    priority,
    { ...what, className: "evidence" },
    exported,
    lasted,
    state,
    acknowledged,
    verdict,
  ];
  return { title: t("Alarms"), columns, items: report.alarms, empty: t("No alarm was recorded in this period.") };
}

function remarks(report, { clock, clockColumn }) {
  const alarmText = ({ raised_at, condition }) => `${clock(toSeconds(raised_at))} ${conditionName(condition)}`;
  const alarmLink = (remark) => link(alarmUrl({ furnace: remark.furnace, id: remark.alarm }), alarmText(remark));
  const alarm = { header: t("Alarm"), cell: alarmLink, csv: alarmText };
  const columns = [clockColumn(t("Time"), "at"), alarm, ...journalColumns()];
  const items = report.remarks;
  return report.alarms.length + items.length > 0 && { title: t("Comments, shelves and verdicts"), columns, items };
}

function cautions(report, context) {
  const times = [context.clockColumn(t("From"), "raised_at"), context.clockColumn(t("Until"), "ended_at")];
  const columns = [...times, ...Object.values(cautionColumns(context))];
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
  const section = { title: t("Casts"), columns: [clockColumn(t("Time"), "time"), ...columns], items: report.casts };
  return isShort(report.period) && section;
}

function sensors(report, { clockColumn, label }) {
  const columns = [
    { header: t("Tag"), cell: ({ tag }) => label(tag), className: "prose" },
    { header: t("Fault"), cell: ({ fault }) => displayName(fault) },
    clockColumn(t("Since"), "since"),
    clockColumn(t("Until"), "ended_at"),
  ];
  return { title: t("Sensors to check"), columns, items: report.notices.map(withSince) };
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
