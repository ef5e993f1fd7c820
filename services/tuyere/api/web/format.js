// Formats and parses numbers and times. Inside the page, a time is seconds since 1970; the API uses ISO text.

import { EARLIEST_TIME, LATEST_TIME } from "/constants.js";
import { clamp } from "./math.js";
import { t } from "./text.js";

export const MINUTE = 60;
export const HOUR = 3600;
export const DAY = 86400;
export const YEAR = 365 * DAY;

export const toSeconds = (text) => Date.parse(text) / 1000;
export const toIso = (time) => new Date(Math.round(time * 1000)).toISOString().replace(".000Z", "Z");
export const toIsoDate = (time) => toIso(time).slice(0, 10);

// The latest time that the page offers. The margin keeps forecasts and shifts within what the API accepts.
export const MAX_TIME = LATEST_TIME - YEAR;
export const MIN_DATE = toIsoDate(EARLIEST_TIME + DAY);
export const MAX_DATE = toIsoDate(MAX_TIME - DAY);

const zoneFormats = new Map();

/** Such as `2012-10-14 08:30:00`. */
export function formatDateTime(time, zone) {
  if (!zoneFormats.has(zone)) {
    // Swedish is the locale that writes dates in ISO order.
    const format = new Intl.DateTimeFormat("sv-SE", { timeZone: zone, dateStyle: "short", timeStyle: "medium" });
    zoneFormats.set(zone, format);
  }
  return zoneFormats.get(zone).format(time * 1000);
}

/** Such as `2012-10-14 08:30`. */
export const formatDateMinute = (time, zone) => formatDateTime(time, zone).slice(0, -3);

/** The value for an `<input type="datetime-local">`. */
export const formatInputTime = (time, zone) => formatDateMinute(time, zone).replace(" ", "T");

/** What a clock in the zone shows at this time, read as if it were UTC. */
export const wallClock = (time, zone) => toSeconds(`${formatDateTime(time, zone).replace(" ", "T")}Z`);

/**
 * Parse `2012-10-14`, `2012-10-14 08:30` or `2012-10-14T08:30:00` in a zone. Returns null for anything else.
 * When the clocks change, a repeated time means the first one, and a skipped time is moved forward.
 */
export function parseTime(text, zone) {
  const match = text.trim().match(/^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?)?$/);
  const [, day, clock = "00:00", second = ":00"] = match ?? [];
  const wall = toSeconds(`${day}T${clock}${second}Z`);
  if (!(wall >= EARLIEST_TIME && wall < LATEST_TIME) || toIsoDate(wall) !== day) return null;
  const offsets = [wall - DAY, wall + DAY].map((time) => wallClock(time, zone) - time);
  return wall - (offsets.find((offset) => wallClock(wall - offset, zone) === wall) ?? offsets[0]);
}

/** A time in the furnace's zone, with its date unless that is today. */
export function formatTime(time, furnace) {
  const today = formatDateTime(toSeconds(furnace.now), furnace.time_zone).slice(0, 11);
  return formatDateTime(time, furnace.time_zone).replace(today, "");
}

export const formatMinute = (time, furnace) => formatTime(time, furnace).slice(0, -3);

/** Such as `3 h 59 min`. It is rounded down, so a smaller unit follows wherever that could hide much. */
export function formatDuration(length) {
  const count = (unit, part = length) => Math.floor(Math.max(0, part) / unit);
  const meanYear = 365.25 * DAY;
  if (length >= 2 * meanYear) return t("{count} years", { count: count(meanYear / 10) / 10 });
  if (length >= 2 * DAY) {
    const days = t("{count} days", { count: count(DAY) });
    const hours = count(HOUR, length % DAY);
    return hours && length < 10 * DAY ? `${days} ${t("{count} h", { count: hours })}` : days;
  }
  if (length >= 2 * HOUR) {
    const hours = t("{count} h", { count: count(HOUR) });
    const minutes = count(MINUTE, length % HOUR);
    return minutes ? `${hours} ${t("{count} min", { count: minutes })}` : hours;
  }
  return length >= 2 * MINUTE ? t("{count} min", { count: count(MINUTE) }) : t("{count} s", { count: count(1) });
}

/** A round length that the user can choose, such as `15 min`, `24 h` or `7 d`. */
export function formatPreset(length) {
  if (length > DAY) return t("{count} d", { count: length / DAY });
  return length >= HOUR ? t("{count} h", { count: length / HOUR }) : t("{count} min", { count: length / MINUTE });
}

export function formatAge(time, now) {
  if (time > now + MINUTE) return t("{length} ahead", { length: formatDuration(time - now) });
  return t("{length} ago", { length: formatDuration(now - time) });
}

/** Replace the hyphen of a negative number with a real minus sign. */
export const withMinus = (text) => text.replace("-", "−");

export function formatNumber(value, digits = 4) {
  const size = Math.abs(value);
  if (size >= 1e9 || (size > 0 && size < 1e-4)) return withMinus(value.toExponential(1));
  const precision = size >= 10 ** digits ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits };
  return withMinus((value || 0).toLocaleString("en", precision));
}

export function formatFixed(value, decimals, signDisplay = "negative") {
  const options = { minimumFractionDigits: decimals, maximumFractionDigits: decimals, signDisplay };
  return withMinus(value.toLocaleString("en", options));
}

/** How many decimals show a positive number with this many significant digits. */
export const decimalsFor = (size, digits) => digits - 1 - Math.floor(Math.log10(size));

/** `[value, reference, signed difference]`, all with the same decimals so that they add up. */
export function formatComparison(value, reference) {
  const size = Math.max(Math.abs(value), Math.abs(reference)) || 1;
  const gap = Math.abs(value - reference) || size;
  // Three digits of the larger number, or up to five if the difference needs them.
  const decimals = clamp(clamp(decimalsFor(gap, 1), decimalsFor(size, 3), decimalsFor(size, 5)), 0, 8);
  const [first, second] = [value, reference].map((side) => Number(side.toFixed(decimals)));
  const difference = formatFixed(first - second, decimals, "exceptZero");
  return [formatFixed(first, decimals), formatFixed(second, decimals), difference];
}

/** A status index. It has one decimal, so that near a limit it agrees with its grade. */
export const formatIndex = (value) => withMinus(value.toFixed(1));

export const formatPercent = (share) => `${formatNumber(Math.round(1000 * share) / 10)}%`;

/** No forecast is certain, so a chance is never rounded to 0% or 100%. */
export function formatChance(share) {
  if (share < 0.01) return "<1%";
  return share > 0.99 ? ">99%" : `${Math.round(100 * share)}%`;
}

export const formatRange = (low, high, format) => t("{low} to {high}", { low: format(low), high: format(high) });

export const withUnit = (text, unit) => `${text} ${unit}`.trim();

/** A column's or a row's title, such as `Blast pressure, kPa`. */
export const nameAndUnit = (name, unit) => (unit ? `${name}, ${unit}` : name);

export const withSpaces = (name) => name.replaceAll("_", " ");
