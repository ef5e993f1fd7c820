// The key readings, each with its recent course. One that is not current is told as past.

import { element, paragraph } from "../../dom.js";
import { formatAge, formatNumber, toSeconds } from "../../format.js";
import { furnaceUrl } from "../../router.js";
import { t } from "../../text.js";
import { chip } from "../../widgets.js";

// As the API judges a feed where there is no model to speak for it.
const SILENT_S = 15;
const SILENT_INTERVALS = 3;

/** With its trailing zeros, so that a figure on the wall keeps its width as it changes. */
const steady = (value) =>
  Math.abs(value) >= 1 && Math.abs(value) < 1000 ? value.toPrecision(4).replace("-", "−") : formatNumber(value);

function feedIsLive({ disconnected, furnace: { monitor, status, data } }) {
  if (disconnected || data.age_s === null) return false;
  const judges = [monitor, status].filter(({ model }) => model);
  // A stale verdict that is itself fresh means that the feed repeats its last row, or gives only zeros.
  const frozen = monitor.state === "stale" && !monitor.stale_because;
  if (frozen || judges.some(({ stale_because }) => stale_because === "old_readings")) return false;
  const vouched = judges.some(({ state }) => state !== "stale");
  return vouched || Math.abs(data.age_s) <= Math.max(SILENT_S, SILENT_INTERVALS * data.interval_s);
}

/** `loaded` is the view in which the trend was asked for. */
export function readingOf(tag, { points = [], max_gap_s }, loaded, context) {
  const last = points.at(-1);
  if (!last) return { tag };
  const time = Math.min(toSeconds(last.time), toSeconds(loaded.furnace.data.end ?? last.time));
  const keepsUp = toSeconds(loaded.furnace.data.last_reading_at) - time <= (max_gap_s ?? 0) + (last.covered_s ?? 0);
  // The trend too must be new: it is not, just after a lost connection has come back.
  const current = feedIsLive(context) && feedIsLive(loaded) && keepsUp && context.now - loaded.now < 60;
  return { tag, value: last.mean, time, current };
}

export function readingCard({ tag, value, time, current }, chart, context) {
  const { furnace, label, unit, now } = context;
  const doubted = current && furnace.monitor.state !== "stale" && furnace.monitor.last_verdict?.bad_tags.includes(tag);
  const told = () =>
    current
      ? element(
          "p",
          { className: "figure" },
          element("strong", {}, steady(value)),
          " ",
          element("span", { className: "note" }, unit(tag)),
        )
      : paragraph(
          t("Was {value}, {age}", { value: `${formatNumber(value)} ${unit(tag)}`.trim(), age: formatAge(time, now) }),
          "was",
        );
  const name = element("a", { href: furnaceUrl(furnace.id, "parameters", { tag }), title: label(tag) }, label(tag));
  return element(
    "li",
    { className: "panel", dataset: { key: tag } },
    element("header", {}, element("h3", { className: "name" }, name), doubted && chip(t("◇ Set aside"), "quiet")),
    value === undefined ? paragraph(t("No recent value"), "was") : told(),
    chart.root,
  );
}
