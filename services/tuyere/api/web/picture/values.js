// What the picture knows of each tag: `{ tag, state, value, text, time, usual, position, mark }`.
//
// The state is "current", "off-blast", "old", "missing" or "faulty". Only a current value is compared with its range.

import { decimalsFor, formatFixed, toSeconds } from "../format.js";
import { lastReading } from "../last-reading.js";
import { clamp } from "../math.js";
import { OLD_ANALYSIS_S } from "../pages/kpi/tiles.js";
import { pointsTo } from "./marks.js";

// A set point may not have moved all week. Its range then counts as this share of its size.
const MIN_WIDTH = 0.02;
// A value that is only this share of the range's width outside it is not pointed out, so that no arrow flickers.
const DEADBAND = 0.1;

/** `latest` is the API's response, with the `context` in which it was fetched. */
export function describeValues(tags, latest, marks, context) {
  const readings = new Map(latest.readings.map((reading) => [reading.tag, reading]));
  const faulty = faultyTags(context);

  function describe(tag) {
    const reading = readings.get(tag);
    const last = reading ? lastOfFeed(reading, latest, context) : lastOfCasts(tag, context);
    const isFaulty = [tag, ...(reading?.inputs ?? [])].some((each) => faulty.includes(each));
    const state = stateOf(last, isFaulty, isOffBlast(latest, context));
    const usual = latest.usual[tag];
    const format = formatter(usual ?? [last.value ?? 0]);
    const position = usual && last.value !== undefined ? positionIn(usual, last.value) : null;
    // The monitor does not use a sensor that it has set aside, so no alarm can rest on it.
    const mark = !faulty.includes(tag) && marks.find((each) => pointsTo(each, tag, tags));
    return { ...last, tag, state, usual, format, position, mark };
  }

  return new Map(tags.map((tag) => [tag, describe(tag)]));
}

/** The monitor also reads the production log, but a furnace may have no monitor. */
export const isOffBlast = (latest, { furnace }) => furnace.monitor.state === "off_blast" || latest.off_blast;

/** +1 if a current value is above its usual range, -1 if it is below, and otherwise 0. */
export function departure({ state, position }) {
  if (state !== "current" || position === null) return 0;
  return (position > 1 + DEADBAND) - (position < -DEADBAND);
}

const lastOfFeed = ({ tag, point, max_gap_s }, latest, context) =>
  lastReading(tag, { points: [point], max_gap_s }, latest.context, context);

function lastOfCasts(tag, { furnace, disconnected, now }) {
  const sample = furnace.last_cast[tag];
  if (!sample) return {};
  const time = toSeconds(sample.sampled_at);
  return { value: sample.value, time, isSample: true, isCurrent: !disconnected && now - time <= OLD_ANALYSIS_S };
}

function faultyTags({ disconnected, furnace: { monitor } }) {
  if (disconnected || ["stale", "no_model"].includes(monitor.state)) return [];
  return [...(monitor.last_verdict?.bad_tags ?? []), ...monitor.open_notices.map(({ tag }) => tag)];
}

function stateOf({ value, isCurrent }, isFaulty, offBlast) {
  if (isFaulty) return "faulty";
  if (value === undefined) return "missing";
  if (!isCurrent) return "old";
  return offBlast ? "off-blast" : "current";
}

/** 0 at the low end of the range, and 1 at its high end. */
function positionIn([low, high], value) {
  const middle = (low + high) / 2;
  const width = Math.max(high - low, MIN_WIDTH * Math.abs(middle), Number.EPSILON);
  return 0.5 + (value - middle) / width;
}

/** The decimals come from the range, so that a value on the wall keeps its width as it changes. */
function formatter(values) {
  const size = Math.max(...values.map(Math.abs)) || 1;
  const decimals = clamp(decimalsFor(size, size < 1 ? 2 : 3), 0, 4);
  return (value) => formatFixed(value, decimals);
}
