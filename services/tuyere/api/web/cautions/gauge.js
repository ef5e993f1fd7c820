// A small gauge of the caution level.

import { CAUTION_LIMIT } from "/constants.js";
import { div, element, inline, strong } from "../dom.js";
import { t } from "../text.js";
import { levelHint, levelText } from "./labels.js";

const FULL_SCALE = 5;

/** The scale is logarithmic, because the level is low most of the time. */
const position = (level) => `${100 * Math.min(1, Math.log1p(level) / Math.log1p(FULL_SCALE))}%`;

/** Returns null unless there is a current level. The published methods have none. */
export function cautionGauge({ furnace, disconnected }) {
  const level = furnace.monitor.caution_level;
  if (disconnected || level == null) return null;
  const meter = element(
    "div",
    {
      className: "track",
      role: "meter",
      ariaLabel: t("Caution level"),
      ariaValueMin: 0,
      ariaValueMax: Math.max(FULL_SCALE, level),
      ariaValueNow: level,
    },
    element("span", { className: "filled", style: { width: position(level) } }),
    element("span", { className: "mark", style: { left: position(CAUTION_LIMIT) } }, String(CAUTION_LIMIT)),
  );
  return element(
    "div",
    { className: "level", title: levelHint() },
    div("row", inline("", t("Caution level")), strong(levelText(level))),
    meter,
  );
}
