// A value as a tile, which shows it within its usual range and links to its trend.

import { div, element, inline, strong } from "../dom.js";
import { MINUTE, formatAge, formatRange } from "../format.js";
import { clamp } from "../math.js";
import { furnaceUrl } from "../router.js";
import { t } from "../text.js";
import { icon } from "../widgets.js";
import { arrowOf, departure, positionOf } from "./values.js";

// The share of a gauge that the usual range takes. picture.css draws it in the middle.
const RANGE_SHARE = 0.5;
// A number with more characters is written smaller.
const SHORT_NUMBER = 5;
// An hourly value is current for a long time, so it is shown with its age.
const NOTICEABLE_AGE_S = 5 * MINUTE;

const spoken = (text) => text && inline("visually-hidden", ` ${text}`);

export function tile(value, context) {
  const { tag, state, mark } = value;
  const href = furnaceUrl(context.furnace.id, "parameters", { tag });
  const link = element(
    "a",
    { href, className: "reading-tile", dataset: { state, ...(mark && { tone: mark.tone }) } },
    inline("label", mark && icon(`${mark.sign} `), context.label(tag), " ", inline("unit", context.unit(tag)), " "),
    figure(value, context),
    " ",
    value.usual && ["current", "replayed"].includes(state) ? gauge(value) : reason(value, context),
    spoken(mark?.description),
  );
  return element("li", { dataset: { key: tag } }, link);
}

function figure(value, { now }) {
  const { state, format, isCurrent, isSample, time } = value;
  if (value.value === undefined) return inline("figure", "–");
  const text = format(value.value);
  if (!isCurrent) return inline("figure", t("was {value}", { value: text }));
  if (state === "faulty") return inline("figure", element("s", {}, text));
  const number = strong([text, icon(arrowOf(value))], text.length > SHORT_NUMBER ? "long" : "");
  const hasAge = isSample || now - time > NOTICEABLE_AGE_S;
  return inline("figure", number, hasAge && inline("age", " ", formatAge(time, now)));
}

/** Why a value has no gauge. */
function reason({ state, time, mayPause }, { now }) {
  if (state === "off-blast") return inline("reason", t("Off blast"));
  if (state === "faulty") return inline("reason", t("◇ Sensor fault"));
  if (state === "current" || state === "replayed") return inline("reason", t("No usual range yet"));
  const text = state === "old" ? formatAge(time, now) : t("No recent value");
  return mayPause ? inline("reason", text) : inline("reason unknown", `? ${text}`);
}

function track(position) {
  const left = `${100 * clamp(0.5 + (position - 0.5) * RANGE_SHARE, 0, 1)}%`;
  return inline("track", element("span", { className: "pointer", style: { left } }));
}

function gauge(value) {
  const { usual, format } = value;
  const range = formatRange(...usual, format);
  const texts = {
    1: t("above the usual {range}", { range }),
    0: t("usually {range}", { range }),
    [-1]: t("below the usual {range}", { range }),
  };
  const ends = usual.map((end) => inline("", format(end)));
  const className = departure(value) ? "scale outside" : "scale";
  const scale = element("span", { className, ariaHidden: "true" }, track(positionOf(value)), inline("ends", ends));
  return [scale, spoken(texts[departure(value)])];
}

export const tileLegend = () =>
  div(
    "picture-legend note",
    inline("", inline("scale", track(0.65)), t("Usual range: the last 7 days, without alarms and stoppages")),
    inline("", t("↑ ↓ Outside it")),
  );
