// The values of one place, as tiles. Each shows a value within its usual range, and links to its trend.

import { div, element, inline, strong } from "../dom.js";
import { formatAge, formatRange } from "../format.js";
import { clamp } from "../math.js";
import { furnaceUrl } from "../router.js";
import { formatList, lowerFirst, t } from "../text.js";
import { icon } from "../widgets.js";
import { tagsShowing } from "./marks.js";
import { departure } from "./values.js";

// The share of a gauge that the usual range takes. picture.css draws it in the middle.
const RANGE_SHARE = 0.5;
const TILE_EM = 18;

const spoken = (text) => text && inline("visually-hidden", ` ${text}`);

export const arrowOf = (value) => ({ 1: "↑", [-1]: "↓" })[departure(value)] ?? "";

/** The places on one side. It is no wider than its longest row of tiles needs. */
export function sideColumn(side, places, values, context) {
  const own = places.filter((place) => place.side === side);
  const width = `${TILE_EM * Math.max(0, ...own.map(({ tags }) => tags.length))}em`;
  const panels = own.map((place) => placePanel(place, values, context));
  return element("div", { className: `places ${side}`, style: { width } }, panels);
}

export function placePanel({ name, title, tags, marks }, values, context) {
  const tiles = tags.map((tag) => tile(values.get(tag), context));
  return element(
    "section",
    { className: "place", ariaLabel: title(), dataset: { key: name } },
    element("header", {}, element("h2", {}, title()), marks.map((mark) => markLabel(mark, tags, context))),
    element("ul", {}, tiles),
  );
}

/** Names the alarm or caution, and any of the monitor's own signals through which it points here. */
function markLabel({ tone, sign, name, signals }, tags, { label }) {
  const own = signals.filter((signal) => !tags.includes(signal) && tagsShowing(signal, tags).length > 0);
  const text = element("strong", { className: "mark", dataset: { tone } }, icon(`${sign} `), name);
  return [text, own.length > 0 && inline("note", formatList(own.map((signal) => lowerFirst(label(signal)))))];
}

function tile(value, context) {
  const { tag, state, mark } = value;
  const href = furnaceUrl(context.furnace.id, "parameters", { tag });
  const link = element(
    "a",
    { href, className: "value", dataset: { state, ...(mark && { tone: mark.tone }) } },
    inline("label", mark && icon(`${mark.sign} `), context.label(tag), " ", inline("unit", context.unit(tag)), " "),
    figure(value, context),
    " ",
    comparison(value, context),
    spoken(mark && mark.description),
  );
  return element("li", { dataset: { key: tag } }, link);
}

function figure(value, { now }) {
  const { state, format, isCurrent, isSample, time } = value;
  if (value.value === undefined) return inline("figure", "–");
  const text = format(value.value);
  if (!isCurrent) return inline("figure", t("was {value}", { value: text }));
  if (state === "faulty") return inline("figure", element("s", {}, text));
  return inline("figure", strong(text), icon(arrowOf(value), "arrow"), isSample && inline("age", " ", formatAge(time, now)));
}

/** The gauge, or else why the value cannot be compared with its range. */
function comparison(value, { furnace, disconnected, now }) {
  const { state, usual, time } = value;
  // A replay is meant to be old, and its last values are all that it can show.
  const isReplayed = state === "old" && furnace.source === "replay" && !disconnected;
  if (usual && (state === "current" || isReplayed)) return gauge(value);
  const reasons = {
    current: t("No usual range yet"),
    "off-blast": t("Off blast"),
    old: `${isReplayed ? "" : "? "}${formatAge(time, now)}`,
    missing: `? ${t("No recent value")}`,
    faulty: t("◇ Sensor fault"),
  };
  return inline(isReplayed ? "reason replayed" : "reason", reasons[state]);
}

function gauge(value) {
  const { usual, position, format } = value;
  const left = `${100 * clamp(0.5 + (position - 0.5) * RANGE_SHARE, 0, 1)}%`;
  const range = formatRange(...usual, format);
  const texts = {
    1: t("above the usual {range}", { range }),
    0: t("usually {range}", { range }),
    [-1]: t("below the usual {range}", { range }),
  };
  const scale = element(
    "span",
    { className: departure(value) ? "scale outside" : "scale", ariaHidden: "true" },
    inline("track", element("span", { className: "pointer", style: { left } })),
    inline("ends", usual.map((end) => inline("", format(end)))),
  );
  return [scale, spoken(texts[departure(value)])];
}

export function tileLegend() {
  const sample = inline("scale", inline("track", element("span", { className: "pointer", style: { left: "58%" } })));
  return div(
    "picture-legend note",
    inline("", sample, t("Usual range: the last 7 days, without alarms and stoppages")),
    inline("", t("↑ ↓ Outside it")),
  );
}
