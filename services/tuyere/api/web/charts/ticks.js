// The marks of a time axis. They fall on round times of the plant's clock, on both sides of a clock change.

import { DAY, HOUR, MINUTE, formatDateTime, parseTime, toIso, toSeconds } from "../format.js";

const MONTH = 30 * DAY;
const times = (unit, counts) => counts.map((count) => count * unit);
const STEPS = [
  ...times(1, [1, 2, 5, 10, 15, 30]),
  ...times(MINUTE, [1, 2, 5, 10, 15, 30]),
  ...times(HOUR, [1, 2, 3, 6, 12]),
  ...times(DAY, [1, 2, 7, 14]),
  ...times(MONTH, [1, 2, 3, 6, 12, 24, 60, 120, 600]),
];
// Weeks are counted from a Monday.
const FIRST_MONDAY = 4 * DAY;

/** What the plant's clock shows, as if that were UTC. */
const wall = (time, zone) => toSeconds(`${formatDateTime(time, zone).replace(" ", "T")}Z`);

/** About `most` marks or fewer, as `{ time, text }`. */
export function timeTicks({ start, end }, zone, most) {
  const step = STEPS.find((step) => step >= (end - start) / most) ?? STEPS.at(-1);
  const walls = roundWalls(wall(start, zone) - HOUR, wall(end, zone) + HOUR, step);
  const offsets = new Set([start, end].map((time) => wall(time, zone) - Math.floor(time)));
  const within = (time) => time !== null && time >= start && time <= end;
  // A time that comes twice has two marks, and one that is skipped has none.
  const instants = (shown) =>
    step >= DAY
      ? [parseTime(toIso(shown).slice(0, 10), zone)].filter(within)
      : [...offsets].map((offset) => shown - offset).filter((time) => within(time) && wall(time, zone) === shown);
  return walls
    .flatMap((shown) => instants(shown).map((time) => ({ time, text: text(shown, step) })))
    .sort((a, b) => a.time - b.time);
}

function roundWalls(from, to, step) {
  const series = (first, last, each) => Array.from({ length: last - first + 1 }, (_, i) => each(first + i));
  if (step < MONTH) {
    const count = (time) => Math.floor((time - FIRST_MONDAY) / step);
    return series(count(from), count(to), (n) => FIRST_MONDAY + n * step);
  }
  const months = step / MONTH;
  const count = (date) => Math.floor((12 * date.getUTCFullYear() + date.getUTCMonth()) / months);
  const [first, last] = [from, to].map((time) => count(new Date(1000 * time)));
  return series(first, last, (n) => Date.UTC(1970, n * months - 12 * 1970) / 1000);
}

function text(shown, step) {
  if (step >= MONTH) return toIso(shown).slice(0, 7);
  return shown % DAY === 0 ? toIso(shown).slice(0, 10) : toIso(shown).slice(11, step < MINUTE ? 19 : 16);
}
