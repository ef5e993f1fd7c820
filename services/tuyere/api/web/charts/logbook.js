// Draws the logbook along a time axis: as marks inside the charts, and as links in lanes above them.
// A view's `marks` are a response of /logbook-marks.

import { conditionName } from "../alarms/labels.js";
import { div, element } from "../dom.js";
import { formatMinute, toSeconds } from "../format.js";
import { KIND_SIGNS, entryUrl, isOpen, kindName } from "../logbook/labels.js";
import { clamp } from "../math.js";
import { furnaceUrl } from "../router.js";
import { joinWithDots, t } from "../text.js";
import { toApiSpan } from "../timespan/url.js";
import { icon } from "../widgets.js";

const LANES = [["stoppage", "missed_fault"], ["note"], ["analysis"]];
// The notes and the analyses are merged so that each mark has about this much of the window's width.
const MARK_SPACING_PX = 60;

const isLasting = ({ kind }) => LANES[0].includes(kind);

export async function fetchMarks({ span }, fetchHistory) {
  const points = Math.max(2, Math.round(innerWidth / MARK_SPACING_PX));
  const marks = await fetchHistory("logbook-marks", span, { points });
  return marks.refused ? [] : marks;
}

/** A mark's `{ start, end }`. An open stoppage lasts until now. */
export const markSpan = (mark, { now }) => ({
  start: toSeconds(mark.start),
  end: isOpen(mark) ? now : toSeconds(mark.end ?? mark.start),
});

function placement(mark, view) {
  const { span } = view;
  const share = (time) => (100 * (clamp(time, span.start, span.end) - span.start)) / (span.end - span.start);
  const { start, end } = markSpan(mark, view);
  return { left: `${share(start)}%`, width: isLasting(mark) ? `${share(end) - share(start)}%` : "" };
}

/** The marks inside one chart. The analyses have none, because they are its data. */
export function chartMarks(view) {
  const shown = (view.marks ?? []).filter(({ kind }) => kind !== "analysis");
  return shown.map((mark) =>
    element("div", { className: "entry-mark", dataset: { kind: mark.kind }, style: placement(mark, view) }),
  );
}

function markLink(mark, view) {
  const { furnace } = view;
  const { kind, count, id, condition, text } = mark;
  const { start, end } = markSpan(mark, view);
  const name = count > 1 ? t("{kind} × {count}", { kind: kindName(kind), count }) : kindName(kind);
  const detail = joinWithDots(condition && conditionName(condition), text);
  const title = joinWithDots(name, formatMinute(start, furnace), detail);
  // A span excludes its start.
  const list = { ...toApiSpan({ start: start - 1, end: end + 1 }), kind };
  const href = id ? entryUrl(furnace, id) : furnaceUrl(furnace.id, "logbook", list);
  const dataset = { kind, key: `${kind} ${mark.start}` };
  const properties = { href, title, ariaLabel: title, dataset, style: placement(mark, view) };
  return element("a", properties, icon(KIND_SIGNS[kind]), joinWithDots(name, detail));
}

export function logbookLanes(view) {
  const lanes = LANES.map((kinds) => (view.marks ?? []).filter(({ kind }) => kinds.includes(kind)));
  const lane = (marks) => div("lane logbook", marks.map((mark) => markLink(mark, view)));
  return lanes.filter((marks) => marks.length > 0).map(lane);
}
