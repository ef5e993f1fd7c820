// A furnace's shifts. A shift during which the clocks change is an hour longer or shorter.

import { DAY, formatDateTime, parseTime, toIsoDate, toSeconds } from "../format.js";

/** The shift that contains `time`, as `{ start, end }`. `end` is the start of the next shift. */
export function shiftAt(time, { shifts, time_zone: zone }) {
  const today = toSeconds(formatDateTime(time, zone).slice(0, 10));
  const starts = [-1, 0, 1]
    .flatMap((days) => shifts.map((clock) => parseTime(`${toIsoDate(today + days * DAY)} ${clock}`, zone)))
    .sort((a, b) => a - b);
  return { start: starts.findLast((start) => start <= time), end: starts.find((start) => start > time) };
}
