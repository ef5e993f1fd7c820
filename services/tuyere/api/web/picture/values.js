// What the picture knows of each tag: `{ tag, state, value, time, usual, format, mayPause, mark }`.
//
// The state is "current", "off-blast", "old", "replayed", "missing" or "faulty". Only a current value can be unusual.

import { decimalsFor, formatFixed, toSeconds } from "../format.js";
import { lastReading } from "../last-reading.js";
import { clamp } from "../math.js";
import { OLD_ANALYSIS_S } from "../pages/kpi/tiles.js";
import { markedTags } from "./marks.js";
import { memberNumber } from "./places.js";

// A value that is only this share of the range's width outside it is not pointed out, so that few arrows flicker.
const DEADBAND = 0.1;

/** A Map by tag. `latest` is the API's response, with the `context` in which it was fetched. */
export function describeValues(tags, latest, marks, context) {
  const faulty = faultyTags(context);
  const values = new Map(tags.map((tag) => [tag, describeValue(tag, latest, faulty, context)]));
  // The monitor does not use a sensor that it has set aside, so no alarm can rest on it.
  const used = tags.filter((tag) => !faulty.includes(tag));
  for (const mark of marks) {
    for (const tag of markedTags(mark, used, (each) => departure(values.get(each)))) values.get(tag).mark ??= mark;
  }
  return values;
}

/** The monitor also reads the production log, but a furnace may have no monitor. */
export const isOffBlast = (latest, { furnace }) => furnace.monitor.state === "off_blast" || latest.off_blast;

/** 0 at the low end of the usual range, and 1 at its high end. */
export const positionOf = ({ value, usual: [low, high] }) => (value - low) / (high - low);

/** +1 if a current value is above its usual range, -1 if it is below, and otherwise 0. */
export function departure(value) {
  if (value.state !== "current" || !value.usual) return 0;
  return (positionOf(value) > 1 + DEADBAND) - (positionOf(value) < -DEADBAND);
}

export const arrowOf = (value) => ({ 1: "↑", [-1]: "↓" })[departure(value)] ?? "";

function describeValue(tag, latest, faulty, context) {
  const reading = latest.readings.find((each) => each.tag === tag);
  const isLab = context.tags.get(tag).kind === "lab";
  const last = isLab ? lastSample(tag, reading, context) : lastOfFeed(reading, latest, context);
  const isFaulty = [tag, ...(reading?.inputs ?? [])].some((each) => faulty.includes(each));
  const state = isFaulty ? "faulty" : stateOf(last, latest, context);
  const usual = latest.usual[tag];
  const decimals = decimalsOf(usual ?? [last.value ?? 0]);
  const format = (value) => formatFixed(value, decimals);
  const range = usual && widened(usual, 10 ** -decimals);
  return { ...last, tag, state, usual: range, format, mayPause: mayPause(tag, context) };
}

/** Whether a gap in a tag is no sign of trouble. A taphole is shut for days, and many values need the blast. */
const mayPause = (tag, { furnace, disconnected }) =>
  !disconnected && (memberNumber(tag, "hot_metal_temperature") >= 0 || furnace.monitor.state === "off_blast");

function lastOfFeed(reading, latest, context) {
  if (!reading) return {};
  return lastReading(reading.tag, { points: [reading.point], max_gap_s: reading.max_gap_s }, latest.context, context);
}

/** The hot metal's last value. It comes from the lab, unless a probe sends it as readings. */
function lastSample(tag, reading, { furnace, disconnected, now }) {
  const sample = reading ? { value: reading.point.mean, sampled_at: reading.point.time } : furnace.last_cast[tag];
  if (!sample) return {};
  const time = toSeconds(sample.sampled_at);
  return { value: sample.value, time, isSample: true, isCurrent: !disconnected && now - time <= OLD_ANALYSIS_S };
}

function faultyTags({ disconnected, furnace: { monitor } }) {
  if (disconnected || ["stale", "no_model"].includes(monitor.state)) return [];
  return [...(monitor.last_verdict?.bad_tags ?? []), ...monitor.open_notices.map(({ tag }) => tag)];
}

function stateOf({ value, isCurrent }, latest, context) {
  if (value === undefined) return "missing";
  if (isCurrent) return isOffBlast(latest, context) ? "off-blast" : "current";
  // A replay is meant to be old, and its last values are all that it can show.
  return context.furnace.source === "replay" && !context.disconnected ? "replayed" : "old";
}

/** The decimals come from the range, so that a value on the wall keeps its width as it changes. */
function decimalsOf(range) {
  const size = Math.max(...range.map(Math.abs)) || 1;
  return clamp(decimalsFor(size, size < 1 ? 2 : 3), 0, 4);
}

/** A set point may not have moved all week, so a range reaches at least one last digit to each side of its middle. */
function widened([low, high], digit) {
  const middle = (low + high) / 2;
  return [Math.min(low, middle - digit), Math.max(high, middle + digit)];
}
