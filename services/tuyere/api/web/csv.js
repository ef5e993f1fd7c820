// Tables for a spreadsheet. Tag names and comments are other people's text, so none may run as a formula.

// Excel in much of the world splits at semicolons and then ignores our quotes, so a cell may also begin
// after any separator or line break within the text. Blanks and quotes before the sign do not disarm it.
const FORMULA = /(?<=^|[;\t\r\n])(?=[\s\p{Cc}\p{Cf}"]*[=+\-@＝＋－＠﹦﹢﹣﹫])|^(?=[\t\r])/gu;
// Without it, Excel reads UTF-8 as the system's code page.
const BYTE_ORDER_MARK = "\uFEFF";

function cell(value) {
  if (value == null) return "";
  if (typeof value === "number") return Number.isFinite(value) ? String(value) : "";
  if (typeof value === "boolean") return value ? "1" : "0";
  return `"${String(value).replace(FORMULA, "'").replaceAll('"', '""')}"`;
}

/** Save rows, the first of them the header. Numbers stay numbers, booleans are 1 or 0, and null is empty. */
export function downloadCsv(filename, rows) {
  const lines = rows.map((row) => `${row.map(cell).join(",")}\r\n`);
  const href = URL.createObjectURL(new Blob([BYTE_ORDER_MARK, ...lines], { type: "text/csv;charset=utf-8" }));
  Object.assign(document.createElement("a"), { href, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

const formats = new Map();

/** A time (seconds since 1970, or the API's text) as `2024-05-01T20:00:00+08:00`. Null stays null. */
export function csvTime(time, timeZone) {
  if (time == null) return null;
  if (!formats.has(timeZone)) {
    // Swedish is the locale that writes dates in ISO order.
    formats.set(timeZone, new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "medium" }));
  }
  const instant = 1000 * Math.floor(typeof time === "number" ? time : Date.parse(time) / 1000);
  const local = formats.get(timeZone).format(instant).replace(" ", "T");
  // The offset tells apart the two hours that share their name when the clocks go back.
  const offset = Date.parse(`${local}Z`) - instant;
  return `${local}${offset < 0 ? "-" : "+"}${new Date(Math.abs(offset)).toISOString().slice(11, 16)}`;
}
