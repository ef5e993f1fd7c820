// CSV export. Tag names and comments come from users, so no cell may run as a spreadsheet formula.

import { toIso, toSeconds, wallClock } from "./format.js";

// In many countries Excel splits at semicolons and ignores our quotes, so a cell may also begin after any separator or
// line break in the text. A formula still runs if spaces or quotes come before its sign.
const FORMULA = /(?<=^|[;\t\r\n])(?=[\s\p{Cc}\p{Cf}"]*[=+\-@＝＋－＠﹦﹢﹣﹫])|^(?=[\t\r])/gu;
// Without it, Excel reads UTF-8 as the system's code page.
const BYTE_ORDER_MARK = "\uFEFF";

function formatCell(value) {
  if (value == null) return "";
  if (typeof value === "number") return Number.isFinite(value) ? String(value) : "";
  if (typeof value === "boolean") return value ? "1" : "0";
  return `"${String(value).replace(FORMULA, "'").replaceAll('"', '""')}"`;
}

/** Download rows as a CSV file. Numbers stay numbers, booleans become 1 or 0, and null is empty. */
export function downloadCsv(filename, rows) {
  const lines = rows.map((row) => `${row.map(formatCell).join(",")}\r\n`);
  const href = URL.createObjectURL(new Blob([BYTE_ORDER_MARK, ...lines], { type: "text/csv;charset=utf-8" }));
  Object.assign(document.createElement("a"), { href, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Format seconds since 1970, or the API's text, as `2024-05-01T20:00:00+08:00`. Null stays null. */
export function csvTime(value, zone) {
  if (value == null) return null;
  const time = Math.floor(typeof value === "number" ? value : toSeconds(value));
  const wall = wallClock(time, zone);
  // When the clocks go back, only the offset separates the two hours with the same name.
  const offset = `${wall < time ? "-" : "+"}${toIso(Math.abs(wall - time)).slice(11, 16)}`;
  return toIso(wall).replace("Z", offset);
}

/** The time of a chart's point, which is the end of its step. The last step stops where the span does. */
export const stepEnd = (time, { end }) => Math.min(typeof time === "number" ? time : toSeconds(time), end);

/** A header and its rows. Each row starts with a time, and may stop early. */
export function timedRows(header, rows, zone) {
  return [header, ...rows.map((row) => header.map((_, i) => (i ? row[i] : csvTime(row[0], zone))))];
}
