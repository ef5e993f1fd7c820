// The stretches of a span in which the furnace was not judged, whether or not an alarm stood.

import { toSeconds } from "../format.js";
import { displayName, t } from "../text.js";

// The newest verdict trails the clock by up to this, and three of the model's steps.
const LATENESS_S = 15;

/** A step of many verdicts has the state of an alarm among them, so only its counts show that some were not judged. */
export const isJudged = ({ state, steps, judged }) => ["normal", "alarm"].includes(state) && judged === steps;

/** Unbroken runs `{ from, to, state }` in an answer of /verdicts. The state is null where it does not say why. */
export function unjudgedIntervals({ points, step_s }, { span, furnace }) {
  if (!points) return [];
  const intervals = [];
  let reached = span.start;
  for (const point of points) {
    const to = toSeconds(point.time);
    const state = ["normal", "alarm"].includes(point.state) ? null : point.state;
    if (to - reached > 1.5 * step_s) intervals.push({ from: reached, to: to - step_s, state: null });
    if (!isJudged(point)) appendInterval(intervals, { from: to - step_s, to, state });
    reached = to;
  }
  const timeoutS = Math.max(step_s, 3 * (furnace.monitor.model?.step_s ?? 0) + LATENESS_S);
  if (span.end - reached > timeoutS || !points.length)
    appendInterval(intervals, { from: reached, to: span.end, state: null });
  return intervals;
}

/** Add a spell, or lengthen the last one if this goes on from it. */
export function appendInterval(intervals, interval) {
  const last = intervals.at(-1);
  if (last && last.state === interval.state && last.to >= interval.from) last.to = interval.to;
  else intervals.push(interval);
}

export const unjudgedName = (state) => (state ? displayName(state) : t("Not judged"));

/** Call it after any shading, which would cover it. */
export function hatchUnjudged(painter, intervals) {
  for (const { from, to } of intervals) painter.hatch(from, to);
}
