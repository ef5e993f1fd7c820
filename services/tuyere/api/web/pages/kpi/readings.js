// The key readings, each with a small trend. A reading that is not current is shown as "Was …".

import { element, inline, paragraph, strong } from "../../dom.js";
import { formatAge, formatNumber, toSeconds, withMinus, withUnit } from "../../format.js";
import { maxSilence } from "../../outages.js";
import { furnaceUrl } from "../../router.js";
import { t } from "../../text.js";
import { chip } from "../../widgets.js";

const MAX_TREND_AGE_S = 60;

/** Keep trailing zeros, so that a value on the wall keeps its width as it changes. */
const formatSteady = (value) =>
  Math.abs(value) >= 1 && Math.abs(value) < 1000 ? withMinus(value.toPrecision(4)) : formatNumber(value);

function isFeedLive({ disconnected, furnace: { monitor, status, data } }) {
  if (disconnected || data.age_s === null) return false;
  const withModel = [monitor, status].filter(({ model }) => model);
  // A fresh verdict of "stale" means that the feed repeats its last row, or gives only zeros.
  const isFrozen = monitor.state === "stale" && !monitor.stale_because;
  if (isFrozen || withModel.some(({ stale_because }) => stale_because === "old_readings")) return false;
  // The API checks freshness only for a furnace with a model. Otherwise, apply its rule here.
  return withModel.some(({ state }) => state !== "stale") || Math.abs(data.age_s) <= maxSilence(data.interval_s);
}

/** The last point of a trend, as `{ tag, value, time, isCurrent }`. `atLoad` is the context when it was fetched. */
export function lastReading(tag, { points = [], max_gap_s }, atLoad, context) {
  const last = points.at(-1);
  if (!last) return { tag };
  const { end, last_reading_at } = atLoad.furnace.data;
  const time = Math.min(toSeconds(last.time), toSeconds(end ?? last.time));
  const keepsUp = toSeconds(last_reading_at) - time <= (max_gap_s ?? 0) + (last.covered_s ?? 0);
  // Just after a lost connection returns, the feed is live but the trend is still old.
  const isTrendFresh = isFeedLive(atLoad) && context.now - atLoad.now < MAX_TREND_AGE_S;
  return { tag, value: last.mean, time, isCurrent: isFeedLive(context) && isTrendFresh && keepsUp };
}

function valueLine({ tag, value, time, isCurrent }, { unit, now }) {
  if (value === undefined) return paragraph(t("No recent value"), "was");
  if (isCurrent) return paragraph([strong(formatSteady(value)), " ", inline("note", unit(tag))], "figure");
  const values = { value: withUnit(formatNumber(value), unit(tag)), age: formatAge(time, now) };
  return paragraph(t("Was {value}, {age}", values), "was");
}

export function readingCard(reading, chart, context) {
  const { tag, isCurrent } = reading;
  const { furnace, label } = context;
  const isFaulty =
    isCurrent && furnace.monitor.state !== "stale" && furnace.monitor.last_verdict?.bad_tags.includes(tag);
  const name = element("a", { href: furnaceUrl(furnace.id, "parameters", { tag }), title: label(tag) }, label(tag));
  return element(
    "li",
    { className: "panel", dataset: { key: tag } },
    element("header", {}, element("h3", { className: "name" }, name), isFaulty && chip(t("◇ Sensor fault"), "quiet")),
    valueLine(reading, context),
    chart.root,
  );
}
