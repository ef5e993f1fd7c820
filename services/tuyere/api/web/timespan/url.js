// The span of time that a page's charts share, as the address has it.
//
//   start and end    a fixed period
//   start alone      from then up to the present
//   span             that many seconds, up to the end if there is one and the present if not

import { DAY, parseTime, toIso, toSeconds } from "../format.js";

const LATEST = toSeconds("2199-01-01T00:00:00Z");

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** Null unless it is an ISO time that the API takes. One without a zone is the plant's. */
function readTime(text, zone) {
  // An address turns the plus of an offset into a blank.
  const [, local, offset] = text.match(/^(.+T[\d:.]+)(Z|[ +-]\d\d:\d\d)$/) ?? [];
  const time = offset ? toSeconds(local + offset.replace(" ", "+")) : parseTime(text, zone);
  return time > 0 && time <= LATEST ? Math.round(time) : null;
}

export const parseSeconds = (text) => (/^-?[1-9]\d{0,9}$/.test(text) ? Number(text) : null);

/** What of the address can be used, and whether any of it is `flawed`. */
function asked(query, zone) {
  const [start, end] = ["start", "end"].map((name) => readTime(query.get(name) ?? "", zone));
  const length = Math.max(parseSeconds(query.get("span")), 0) || null;
  const ordered = !(start && end) || start < end;
  const used = { start: ordered ? start : null, end, span: length };
  return { ...used, flawed: Object.keys(used).some((name) => query.has(name) && !used[name]) };
}

/** The end of a span that follows the data: now, or the end of data that is old. */
export function latestEnd({ data, now }, length) {
  const present = Math.ceil(toSeconds(now));
  const last = data.end ? Math.ceil(toSeconds(data.end)) : present;
  // Following the clock lets a fresh outage be seen growing at the right-hand edge.
  const live = Math.abs(present - last) < clamp(length / 2, 60, DAY);
  return { latest: live ? present : last, live };
}

/** It is `live` if it ends at the present, and `fixed` if the address says where it ends. */
export function spanFromUrl({ route, furnace, zone }, { usual, shortest }) {
  const wanted = asked(route.query, zone);
  const reach = wanted.start ? toSeconds(furnace.now) - wanted.start : (wanted.span ?? usual);
  const { latest, live } = latestEnd(furnace, reach);
  const end = clamp(wanted.end ?? latest, shortest, LATEST);
  const begins = wanted.start && wanted.start < end;
  const length = clamp(begins ? end - wanted.start : (wanted.span ?? usual), shortest, end);
  const flawed = wanted.flawed || Boolean(wanted.start && !begins);
  return { start: end - length, end, length, latest, live: live && !wanted.end, fixed: Boolean(wanted.end), flawed };
}

/** The change of address that shows a span. One that reaches the latest data follows it again. */
export function zoomQuery(start, end, { latest }, shortest) {
  const length = clamp(Math.round(end - start), shortest, latest - 1);
  const last = Math.max(Math.round((start + end + length) / 2), length + 1);
  return last >= latest
    ? { start: null, end: null, span: length }
    : { start: toIso(last - length), end: toIso(last), span: null };
}

export const toApiSpan = ({ start, end }) => ({
  start: toIso(clamp(start, 0, LATEST - 1)),
  end: toIso(clamp(end, 1, LATEST)),
});
