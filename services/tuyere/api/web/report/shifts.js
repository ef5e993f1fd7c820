// A furnace's shifts, and the data of their reports. Each shift ends where the next one starts.

import { EARLIEST_TIME } from "/constants.js";
import { alarmPath } from "../alarms/actions.js";
import { get, getAll } from "../api.js";
import { DAY, MAX_TIME, YEAR, formatDateTime, parseTime, toIsoDate, toSeconds } from "../format.js";
import { toApiSpan } from "../timespan/url.js";

const MAX_ITEMS = 100; // in each list of a report

/** The shift that contains `time`, as `{ start, end }`. It may be an hour longer or shorter if the clocks change. */
export function shiftAt(time, { shifts, time_zone: zone }) {
  const today = toSeconds(formatDateTime(time, zone).slice(0, 10));
  const starts = [-1, 0, 1]
    .flatMap((days) => shifts.map((clock) => parseTime(`${toIsoDate(today + days * DAY)} ${clock}`, zone)))
    .sort((a, b) => a - b);
  return { start: starts.findLast((start) => start <= time), end: starts.find((start) => start > time) };
}

/** The shift in the URL. The default is the current shift, or the last one of a replay. */
export function selectedShift({ route, furnace, now }) {
  const at = toSeconds(route.query.get("at"));
  const latest = furnace.source === "replay" && furnace.data.end ? toSeconds(furnace.data.end) - 1 : now;
  return shiftAt(Math.floor(at >= EARLIEST_TIME + YEAR && at < MAX_TIME ? at : latest), furnace);
}

export async function fetchReport(id, shift, signal) {
  const fetchOne = (path) => get(`/furnaces/${id}/${path}`, toApiSpan(shift), { signal });
  const fetchList = (path) => getAll(`/furnaces/${id}/${path}`, toApiSpan(shift), { signal, maxItems: MAX_ITEMS });
  const [report, { hours }, takeovers, ...lists] = await Promise.all([
    ...["report", "hours", "takeovers"].map(fetchOne),
    ...["alarms", "cautions", "sensor-notices"].map(fetchList),
  ]);
  const [listedAlarms, cautions, notices] = lists.map(({ items }) => items.toReversed());
  // One at a time, so that the overview's request does not have to wait behind them.
  const alarms = [];
  for (const alarm of listedAlarms) alarms.push(await get(alarmPath(alarm), {}, { signal }));
  const more = [report, ...lists].some((each) => each.more);
  return { ...report, shift, hours, takeovers, alarms, cautions, notices, more };
}
