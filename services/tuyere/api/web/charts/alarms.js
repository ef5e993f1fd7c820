// Alarms along a time axis: shaded within the charts, and named and linked in lanes above them.

import { PRIORITY_STYLES, conditionName } from "../alarms/labels.js";
import { div, element } from "../dom.js";
import { formatTime, toIso, toSeconds } from "../format.js";
import { alarmUrl } from "../router.js";
import { t } from "../text.js";

// A mark is drawn at least this share of the lane wide, however brief its alarm.
const LEAST_SHARE = 0.02;

/** One whose end was not seen is drawn as far as the monitor followed it. */
export const alarmSpan = ({ raised_at, ended_at }, { monitor }) => ({
  start: toSeconds(raised_at),
  end: toSeconds(ended_at ?? monitor.last_verdict?.time ?? raised_at),
});

export const alarmName = ({ diagnosis, condition }) => (diagnosis ? conditionName(condition) : t("Alarm"));

/** Steps in alarm that a list which was cut short does not account for. They are drawn as the gravest kind. */
export function unlistedAlarms({ points = [], step_s }, { alarms = [], furnace }) {
  const listed = alarms.map((alarm) => alarmSpan(alarm, furnace));
  const isListed = (time) => listed.some(({ start, end }) => start <= time && end >= time - step_s);
  return points
    .filter(({ time, alarm }) => alarm && !isListed(toSeconds(time)))
    .map(({ time }) => ({ priority: "high", raised_at: toIso(toSeconds(time) - step_s), ended_at: time }));
}

/** The gravest is painted last, so that a long alarm of low priority hides none within it. */
const mildestFirst = (alarms) =>
  alarms.toSorted((a, b) => PRIORITY_STYLES[b.priority].rank - PRIORITY_STYLES[a.priority].rank);

export function shadeAlarms(painter, { alarms = [], furnace }) {
  for (const alarm of mildestFirst(alarms)) {
    const { start, end } = alarmSpan(alarm, furnace);
    painter.block(start, end, `${PRIORITY_STYLES[alarm.priority].tone}-wash`);
  }
}

export function underlineAlarms(painter, { alarms = [], furnace }) {
  for (const alarm of mildestFirst(alarms)) {
    const { start, end } = alarmSpan(alarm, furnace);
    painter.bottomStrip(start, end, PRIORITY_STYLES[alarm.priority].tone);
  }
}

/** Alarms that would cover one another are put in different rows. */
function inRows(alarms, { furnace, span }) {
  const least = LEAST_SHARE * (span.end - span.start);
  const rows = [];
  for (const alarm of alarms.toSorted((a, b) => toSeconds(a.raised_at) - toSeconds(b.raised_at))) {
    const { start, end } = alarmSpan(alarm, furnace);
    // Repeats of one condition stay in a row however close they are, which keeps the rows few.
    const fits = (row) => row.reach <= start || row.alarms.at(-1).condition === alarm.condition;
    if (!rows.some(fits)) rows.push({ alarms: [], reach: -Infinity });
    const row = rows.find(fits);
    row.alarms.push(alarm);
    row.reach = Math.max(row.reach, end, start + least);
  }
  return rows.map((row) => row.alarms);
}

export function alarmLanes({ alarms = [], furnace, span }) {
  const share = (time) =>
    (100 * (Math.min(Math.max(time, span.start), span.end) - span.start)) / (span.end - span.start);
  const mark = (alarm) => {
    const { start, end } = alarmSpan(alarm, furnace);
    const title = `${alarmName(alarm)}, ${formatTime(start, furnace)}`;
    const style = { left: `${share(start)}%`, width: `${share(end) - share(start)}%` };
    const { sign, tone } = PRIORITY_STYLES[alarm.priority];
    const properties = { href: alarmUrl(alarm), className: tone, title, ariaLabel: title, style };
    return element("a", { ...properties, dataset: { key: alarm.id } }, `${sign} ${alarmName(alarm)}`);
  };
  return inRows(alarms, { furnace, span }).map((row) => div("lane", row.map(mark)));
}
