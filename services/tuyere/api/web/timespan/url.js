// Reads and writes a page's time span in the URL. The parameters are:
//
//   start and end    a fixed period
//   start alone      from then until now
//   span             that many seconds, until `end` if it is given, and otherwise until now

import { EARLIEST_TIME } from "/constants.js";
import { DAY, MAX_TIME, MINUTE, parseTime, toIso, toSeconds } from "../format.js";
import { clamp } from "../math.js";

/** Parse an ISO time, in the plant's zone if it has none. Returns null if the API would not accept it. */
function parseUrlTime(text, zone) {
  // In a URL, the plus sign of an offset becomes a space.
  const [, local, offset] = text.match(/^(.+T[\d:.]+)(Z|[ +-]\d\d:\d\d)$/) ?? [];
  const time = offset ? toSeconds(local + offset.replace(" ", "+")) : parseTime(text, zone);
  return time > EARLIEST_TIME && time <= MAX_TIME ? Math.round(time) : null;
}

export const parseSeconds = (text) => (/^-?[1-9]\d{0,9}$/.test(text) ? Number(text) : null);

/** `{ start, end, span }` from the URL, with null for each that is missing or invalid. */
function parseQuery(query, zone) {
  const [start, end] = ["start", "end"].map((name) => parseUrlTime(query.get(name) ?? "", zone));
  const isOrdered = !end || start < end;
  return { start: isOrdered ? start : null, end, span: Math.max(parseSeconds(query.get("span")), 0) || null };
}

/** The part of a query that gives the span, to take it to another page. */
export const spanQuery = (query) => Object.fromEntries(["start", "end", "span"].map((name) => [name, query.get(name)]));

export const fixedEnd = (query, zone) => parseQuery(query, zone).end;

/** Where a span that follows the data ends: now if the data is `live`, and otherwise at the end of the data. */
export function latestEnd({ data, now }, length) {
  const present = Math.ceil(toSeconds(now));
  const last = data.end ? Math.ceil(toSeconds(data.end)) : present;
  // The span follows the clock for a while after the data stops, so that a new outage grows at the right edge.
  const live = Math.abs(present - last) < clamp(length / 2, MINUTE, DAY);
  return { latest: live ? present : last, live };
}

/** The span to show. It is `live` if it ends now, and `fixed` if the URL gives its end. */
export function spanFromUrl({ route: { query }, furnace, zone }, { defaultLength, minLength }) {
  const wanted = parseQuery(query, zone);
  const wantedLength = wanted.span ?? defaultLength;
  const { latest, live } = latestEnd(furnace, wanted.start ? toSeconds(furnace.now) - wanted.start : wantedLength);
  const end = clamp(wanted.end ?? latest, minLength, MAX_TIME);
  if (wanted.start >= end) wanted.start = null;
  const length = clamp(wanted.start ? end - wanted.start : wantedLength, minLength, end);
  const hasInvalidPart = Object.keys(wanted).some((name) => query.has(name) && !wanted[name]);
  const fixed = Boolean(wanted.end);
  return { start: end - length, end, length, latest, live: live && !fixed, fixed, hasInvalidPart };
}

/** The query that shows a span. A span that reaches the latest data follows the data again. */
export function zoomQuery(start, end, { latest }, minLength) {
  const length = clamp(Math.round(end - start), minLength, latest - 1);
  const last = Math.max(Math.round((start + end + length) / 2), length + 1);
  if (last >= latest) return { start: null, end: null, span: length };
  return { start: toIso(last - length), end: toIso(last), span: null };
}

export const fromApiSpan = ({ start, end }) => ({ start: toSeconds(start), end: toSeconds(end) });
export const toApiSpan = ({ start, end }) => ({
  start: toIso(clamp(start, EARLIEST_TIME, MAX_TIME - 1)),
  end: toIso(clamp(end, EARLIEST_TIME + 1, MAX_TIME)),
});
