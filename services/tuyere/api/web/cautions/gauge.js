// The caution level as a small gauge, to watch it rise.

import { div, element } from "../dom.js";
import { t } from "../text.js";
import { levelText } from "./labels.js";

const FULL_LEVEL = 5;

/** The scale is stretched at its foot, where the level is for most of the time. */
const place = (level) => `${100 * Math.min(1, Math.log1p(level) / Math.log1p(FULL_LEVEL))}%`;

/** Nothing unless the level is current. The published methods have none. */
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
      ariaValueMax: Math.max(FULL_LEVEL, level),
      ariaValueNow: level,
    },
    element("span", { className: "filled", style: { width: place(level) } }),
    element("span", { className: "mark", style: { left: place(1) } }, "1"),
  );
  return element(
    "div",
    { className: "level", title: t("0 is calm, and a caution begins at 1.") },
    div("row", element("span", {}, t("Caution level")), element("strong", {}, levelText(level))),
    meter,
  );
}
