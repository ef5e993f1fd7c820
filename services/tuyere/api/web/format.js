// Numbers and times as people read them. Inside the page a time is seconds since 1970.

import { t } from "./text.js";

export const MINUTE = 60;
export const HOUR = 3600;
export const DAY = 86400;
const YEAR = 365.25 * DAY;

export const toSeconds = (text) => Date.parse(text) / 1000;
export const toIso = (time) => new Date(Math.round(time * 1000)).toISOString().replace(".000Z", "Z");

const formats = new Map();

/** `2012-10-14 08:30:00` in the plant's zone. */
export function formatDateTime(time, zone) {
  // Swedish is the locale that writes dates in ISO order.
  if (!formats.has(zone)) {
    formats.set(zone, new Intl.DateTimeFormat("sv-SE", { timeZone: zone, dateStyle: "short", timeStyle: "medium" }));
  }
  return formats.get(zone).format(time * 1000);
}

const offset = (time, zone) => toSeconds(`${formatDateTime(time, zone).replace(" ", "T")}Z`) - time;

/**
 * The time that `2012-10-14`, `2012-10-14 08:30` or `2012-10-14T08:30:00` is in the plant's zone, else null.
 * Where the clocks change, a time that comes twice is the first, and one that is skipped is moved on.
 */
export function parseTime(text, zone) {
  const [, day, clock = "00:00", second = ":00"] =
    text.trim().match(/^((?:19[7-9]|2[01]\d)\d-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?)?$/) ?? [];
  const wall = toSeconds(`${day}T${clock}${second}Z`);
  if (Number.isNaN(wall) || !toIso(wall).startsWith(day)) return null;
  const candidates = [wall - DAY, wall + DAY].map((near) => wall - offset(near, zone));
  return candidates.find((time) => time + offset(time, zone) === wall) ?? candidates[0];
}

/** A time as the value of an `<input type="datetime-local">`. */
export const formatInputTime = (time, zone) => formatDateTime(time, zone).slice(0, -3).replace(" ", "T");

/** A time in the furnace's zone, with its date unless that is today. */
export function formatTime(time, furnace) {
  const text = formatDateTime(time, furnace.time_zone);
  const today = formatDateTime(toSeconds(furnace.now), furnace.time_zone).slice(0, 11);
  return text.replace(today, "");
}

export const formatMinute = (time, furnace) => formatTime(time, furnace).slice(0, -3);

export function formatDuration(length) {
  const whole = (size) => ({ count: Math.floor(Math.max(0, length) / size) });
  if (length >= 2 * YEAR) return t("{count} years", whole(YEAR));
  if (length >= 2 * DAY) return t("{count} days", whole(DAY));
  if (length >= 2 * HOUR) return t("{count} h", whole(HOUR));
  return length >= 2 * MINUTE ? t("{count} min", whole(MINUTE)) : t("{count} s", whole(1));
}

export const formatAge = (time, now) =>
  time > now + MINUTE
    ? t("{length} ahead", { length: formatDuration(time - now) })
    : t("{length} ago", { length: formatDuration(now - time) });

export function formatNumber(value, digits = 4) {
  const size = Math.abs(value);
  if (size >= 1e9 || (size > 0 && size < 1e-4)) return value.toExponential(1).replace("-", "−");
  const precision = size >= 10 ** digits ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits };
  return (value || 0).toLocaleString("en", precision).replace("-", "−");
}

/** A value, its reference and the signed difference, all to the same decimal place so that they add up. */
export function formatComparison(value, reference) {
  const size = Math.max(Math.abs(value), Math.abs(reference)) || 1;
  // Three digits of the larger, or as many as show the difference, up to five.
  const place = (of, digits) => digits - 1 - Math.floor(Math.log10(of));
  const gap = Math.abs(value - reference) || size;
  const wanted = Math.min(Math.max(place(size, 3), place(gap, 1)), place(size, 5));
  const decimals = Math.min(Math.max(wanted, 0), 8);
  const [shown, usual] = [value, reference].map((side) => Number(side.toFixed(decimals)));
  const text = (figure, signDisplay = "negative") =>
    figure
      .toLocaleString("en", { minimumFractionDigits: decimals, maximumFractionDigits: decimals, signDisplay })
      .replace("-", "−");
  return [text(shown), text(usual), text(shown - usual, "exceptZero")];
}

/** An index, to one decimal so that it agrees with its grade near a limit. */
export const formatIndex = (value) => value.toFixed(1).replace("-", "−");

export const formatPercent = (share) => `${formatNumber(Math.round(1000 * share) / 10)}%`;

export const withSpaces = (state) => state.replaceAll("_", " ");

/** The `[tag, value]` pairs of some contributions, largest first. One below zero is quieter than usual. */
export const largestFirst = (contributions) => Object.entries(contributions).sort((a, b) => b[1] - a[1]);
