// Where a furnace's shifts begin and end. One that spans a change of the clocks is an hour longer or shorter.

import { DAY, formatDateTime, parseTime, toIso, toSeconds } from "../format.js";

/** The shift that holds `time`, as `{ start, end }`. `end` is the next one's start. */
export function shiftAt(time, { shifts, time_zone: zone }) {
  const today = toSeconds(formatDateTime(time, zone).slice(0, 10));
  const starts = [-1, 0, 1]
    .flatMap((days) => shifts.map((clock) => parseTime(`${toIso(today + days * DAY).slice(0, 10)} ${clock}`, zone)))
    .sort((a, b) => a - b);
  return { start: starts.findLast((start) => start <= time), end: starts.find((start) => start > time) };
}
