// Decides whether the last reading of a tag is current.

import { toSeconds } from "./format.js";
import { maxSilence } from "./outages.js";

const MAX_TREND_AGE_S = 60;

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
