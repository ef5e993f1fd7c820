// A small chart of the last hours' index and its forecast, to be read from across a room.

import { GRADE_LIMITS } from "/constants.js";
import { div, element, svgElement } from "../dom.js";
import { HOUR, formatDateMinute, formatNumber, toSeconds } from "../format.js";
import { t } from "../text.js";
import { gradeName } from "../widgets.js";

export const LOOK_BACK = 12 * HOUR;
const LOOK_AHEAD = 3 * HOUR;
const TICK_INTERVAL = 3 * HOUR;
// In index points.
const MIN_EXTENT = 75;
const MARGIN = 8;

const path = (className, d) => svgElement("path", { class: className, d });

export function indexSparkline(hours, forecast, { furnace, now }) {
  const points = hours.filter(({ index }) => index !== null).map(({ time, index }) => [toSeconds(time), index]);
  if (!points.length) return null;
  const last = toSeconds(hours.at(-1).time);
  // A live furnace's chart extends towards now, so that missing hours show as a gap.
  const present = furnace.source === "replay" ? last : Math.min(now, last + LOOK_BACK);
  const start = last - LOOK_BACK;
  const end = forecast ? toSeconds(forecast.due_at) : Math.max(last + LOOK_AHEAD, present);
  const values = [...points.map(([, index]) => index), ...(forecast ? [forecast.low, forecast.high] : [])];
  const top = Math.max(MIN_EXTENT, ...values) + MARGIN;
  const bottom = Math.min(-MIN_EXTENT, ...values) - MARGIN;
  const x = (time) => ((100 * (time - start)) / (end - start)).toFixed(2);
  const y = (index) => ((100 * (top - index)) / (top - bottom)).toFixed(2);
  const xy = ([time, index]) => `${x(time)} ${y(index)}`;

  const line = points.map((point, i) => (point[0] - points[i - 1]?.[0] <= HOUR ? `L${xy(point)}` : `M${xy(point)}h0`));
  const limits = Object.entries(GRADE_LIMITS).filter(([, limit]) => limit > bottom + MARGIN);
  const latest = xy(points.at(-1));
  const svg = svgElement(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
    path("limits", limits.map(([, limit]) => `M0 ${y(limit)}H100`).join("")),
    forecast && path("band", `M${latest}L${xy([end, forecast.high])}L${xy([end, forecast.low])}Z`),
    forecast && path("forecast", `M${latest}L${xy([end, forecast.value])}`),
    path("run", line.join("")),
    forecast && path("latest", `M${latest}h0`),
  );
  const limitLabels = limits.map(([grade, limit]) => {
    const text = `${gradeName(grade)} ${limit > 0 ? ">" : "<"} ${formatNumber(limit)}`;
    return element("span", { className: "limit", style: { top: `${y(limit)}%` } }, text);
  });
  const tickLabels = [0, 1, 2, 3, 4].map((count) => {
    const time = last - count * TICK_INTERVAL;
    const text = formatDateMinute(time, furnace.time_zone).slice(11);
    return element("span", { className: "tick", style: { left: `${x(time)}%` } }, text);
  });
  const properties = { className: "sparkline", role: "img", ariaLabel: t("The index over 12 hours, and its forecast") };
  return element("figure", properties, svg, div("labels", limitLabels, tickLabels));
}
