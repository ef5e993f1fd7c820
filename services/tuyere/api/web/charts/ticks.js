// The ticks of a time axis. They fall on round times of the plant's clock, also across a clock change.

import { DAY, HOUR, MINUTE, parseTime, toIso, toIsoDate, wallClock } from "../format.js";

const MONTH = 30 * DAY;
const multiples = (unit, counts) => counts.map((count) => count * unit);
const STEPS = [
  ...multiples(1, [1, 2, 5, 10, 15, 30]),
  ...multiples(MINUTE, [1, 2, 5, 10, 15, 30]),
  ...multiples(HOUR, [1, 2, 3, 6, 12]),
  ...multiples(DAY, [1, 2, 7, 14]),
  ...multiples(MONTH, [1, 2, 3, 6, 12, 24, 60, 120, 600]),
];
// Weeks are counted from a Monday.
const FIRST_MONDAY = 4 * DAY;

/** At least two ticks and up to about `maxTicks`, as `{ time, text }`. */
export function timeTicks(span, zone, maxTicks) {
  const step = STEPS.find((step) => step >= (span.end - span.start) / maxTicks) ?? STEPS.at(-1);
  for (const each of STEPS.filter((shorter) => shorter <= step).reverse()) {
    const ticks = ticksAt(span, zone, each);
    // A shorter step may give too many, of which every second or third is kept.
    const every = each === step ? 1 : Math.ceil((ticks.length - 1) / maxTicks);
    if (ticks.length >= 2) return ticks.filter((_, i) => i % every === 0);
  }
  return [];
}

function ticksAt({ start, end }, zone, step) {
  const wallTimes = roundWallTimes(wallClock(start, zone) - HOUR, wallClock(end, zone) + HOUR, step);
  const offsets = new Set([start, end].map((time) => wallClock(time, zone) - Math.floor(time)));
  // A clock time that comes twice gets two ticks, and one that is skipped gets none.
  const toInstants = (wall) =>
    step >= DAY
      ? [parseTime(toIsoDate(wall), zone)]
      : [...offsets].map((offset) => wall - offset).filter((time) => wallClock(time, zone) === wall);
  return wallTimes
    .flatMap((wall) => toInstants(wall).map((time) => ({ time, text: tickLabel(wall, step) })))
    .filter(({ time }) => time !== null && time >= start && time <= end)
    .sort((a, b) => a.time - b.time);
}

function roundWallTimes(from, to, step) {
  const range = (first, last, valueAt) => Array.from({ length: last - first + 1 }, (_, i) => valueAt(first + i));
  if (step < MONTH) {
    const count = (time) => Math.floor((time - FIRST_MONDAY) / step);
    return range(count(from), count(to), (n) => FIRST_MONDAY + n * step);
  }
  const months = step / MONTH;
  const count = (date) => Math.floor((12 * date.getUTCFullYear() + date.getUTCMonth()) / months);
  const [first, last] = [from, to].map((time) => count(new Date(1000 * time)));
  return range(first, last, (n) => Date.UTC(1970, n * months - 12 * 1970) / 1000);
}

function tickLabel(wall, step) {
  if (step >= MONTH) return toIso(wall).slice(0, 7);
  return wall % DAY === 0 ? toIsoDate(wall) : toIso(wall).slice(11, step < MINUTE ? 19 : 16);
}
