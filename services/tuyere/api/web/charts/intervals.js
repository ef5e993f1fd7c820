// Intervals `{ from, to, state }` on a time axis, chiefly those in which the furnace was not judged.

import { MISSED_STEPS, RESULT_ALLOWANCE_S, SCORED_STATES } from "/constants.js";
import { paragraph } from "../dom.js";
import { formatTime, toSeconds } from "../format.js";
import { t } from "../text.js";

/** Add an interval, or extend the last one if it touches this one and has the same state. */
function appendInterval(intervals, interval) {
  const last = intervals.at(-1);
  if (last && last.state === interval.state && last.to >= interval.from) last.to = interval.to;
  else intervals.push(interval);
}

/** Merge points `{ time, state }`, each covering the step before its time, into intervals. */
export function mergeSteps(points, step) {
  const intervals = [];
  for (const { time, state } of points) {
    appendInterval(intervals, { from: toSeconds(time) - step, to: toSeconds(time), state });
  }
  return intervals;
}

/** The intervals of a /verdicts response that were not judged, even in an alarm. `state` is the cause, or null. */
export function unjudgedIntervals({ points, step_s }, { span, furnace }) {
  if (!points) return [];
  const intervals = [];
  let reached = span.start;
  for (const { time, state, judged, steps } of points) {
    const to = toSeconds(time);
    const cause = SCORED_STATES.includes(state) ? null : state;
    if (to - reached > 1.5 * step_s) intervals.push({ from: reached, to: to - step_s, state: null });
    // A merged point is "alarm" if any of its verdicts is. Only its counts show that others were not judged.
    if (cause || judged !== steps) appendInterval(intervals, { from: to - step_s, to, state: cause });
    reached = to;
  }
  // The newest verdict is always a little behind the clock.
  const maxDelay = Math.max(step_s, MISSED_STEPS * (furnace.monitor.model?.step_s ?? 0) + RESULT_ALLOWANCE_S);
  if (span.end - reached > maxDelay || !points.length) {
    appendInterval(intervals, { from: reached, to: span.end, state: null });
  }
  return intervals;
}

/** The readout for a cursor where there is no verdict. */
export const unjudgedReadout = (cursor, { furnace }) =>
  cursor !== null && [paragraph(formatTime(cursor, furnace), "note"), paragraph(t("Not monitored"))];

/** Call this after any shading, which would cover the hatching. */
export function hatchIntervals(painter, intervals = []) {
  for (const { from, to } of intervals) painter.hatch(from, to);
}
