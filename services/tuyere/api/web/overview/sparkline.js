// The index over the last hours and its forecast, drawn to be read from across a room.

import { div, element } from "../dom.js";
import { HOUR, formatDateTime, formatNumber, toSeconds } from "../format.js";
import { t } from "../text.js";
import { gradeName } from "../widgets.js";

export const LOOK_BACK = 12 * HOUR;
const LOOK_AHEAD = 3 * HOUR;
const TICK = 3 * HOUR;
const GOOD_ABOVE = 50;
const POOR_BELOW = -50;
const WARNING_BELOW = -100;

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children.filter(Boolean));
  return made;
}

export function indexSparkline(hours, forecast, { furnace, now }) {
  const graded = hours.filter(({ index }) => index !== null).map(({ time, index }) => [toSeconds(time), index]);
  if (!graded.length) return null;
  const last = toSeconds(hours.at(-1).time);
  // A live furnace's chart runs on towards the present, so that silence shows as a gap.
  const present = furnace.source === "replay" ? last : Math.min(now, last + LOOK_BACK);
  const reach = forecast ? toSeconds(forecast.due_at) : Math.max(last + LOOK_AHEAD, present);
  const values = [...graded.map(([, index]) => index), ...(forecast ? [forecast.low, forecast.high] : [])];
  const start = last - LOOK_BACK;
  const top = Math.max(75, ...values) + 8;
  const bottom = Math.min(-75, ...values) - 8;
  const x = (time) => ((100 * (time - start)) / (reach - start)).toFixed(2);
  const y = (index) => ((100 * (top - index)) / (top - bottom)).toFixed(2);
  const at = ([time, index]) => `${x(time)} ${y(index)}`;
  const path = (className, d) => shape("path", { class: className, d });

  const run = graded.map((hour, i) => (hour[0] - graded[i - 1]?.[0] <= HOUR ? `L${at(hour)}` : `M${at(hour)}h0`));
  const limits = [
    [GOOD_ABOVE, "GOOD"],
    [POOR_BELOW, "POOR"],
    [WARNING_BELOW, "WARNING"],
  ].filter(([limit]) => limit > bottom + 8);
  const from = at(graded.at(-1));
  const ticks = [0, 1, 2, 3, 4].map((count) => last - count * TICK);
  const limitLabel = ([limit, grade]) =>
    element(
      "span",
      { className: "limit", style: { top: `${y(limit)}%` } },
      `${gradeName(grade)} ${limit > 0 ? ">" : "<"} ${formatNumber(limit)}`,
    );
  const tickLabel = (time) =>
    element(
      "span",
      { className: "tick", style: { left: `${x(time)}%` } },
      formatDateTime(time, furnace.time_zone).slice(11, 16),
    );
  return element(
    "figure",
    { className: "outlook", role: "img", ariaLabel: t("The index over 12 hours, and its forecast") },
    shape(
      "svg",
      { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
      path("limits", limits.map(([limit]) => `M0 ${y(limit)}H100`).join("")),
      forecast && path("band", `M${from}L${at([reach, forecast.high])}L${at([reach, forecast.low])}Z`),
      forecast && path("forecast", `M${from}L${at([reach, forecast.value])}`),
      path("run", run.join("")),
      forecast && path("latest", `M${from}h0`),
    ),
    div("labels", limits.map(limitLabel), ticks.map(tickLabel)),
  );
}
