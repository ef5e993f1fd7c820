// The panel that answers "is the hearth heading cold?". An old level is only shown as "Was …".

import { FORECAST_H } from "/constants.js";
import { div, element, inline, paragraph } from "../../dom.js";
import { formatAge, formatChance, formatMinute, formatRange, toSeconds } from "../../format.js";
import { predatesAlarmText } from "../../furnace-state.js";
import { degrees, describeHearth, stateBadge, stateName, temperatureText } from "../../hearth/state.js";
import { clamp } from "../../math.js";
import { joinSentences, t } from "../../text.js";
import { definition, panel } from "../../widgets.js";

// The target band takes the middle of the gauge, between these shares of its width.
const BAND_START = 0.2;
const BAND_END = 0.8;

/** `details` is the response of /hearth, or null until that is of the present hour. */
export function statePanel(details, context) {
  const { furnace, now } = context;
  const state = describeHearth(context);
  const hour = details?.last_hour;
  const header = { title: t("Hearth heat"), className: "hearth-heat" };
  if (!state.isKnown) return panel(header, stateBadge(state), paragraph(state.why), paragraph(wasText(hour, context)));
  const { time } = furnace.hearth;
  const when = { time: formatMinute(toSeconds(time), furnace), age: formatAge(toSeconds(time), now) };
  return panel(
    { ...header, note: t("At {time}, {age}", when) },
    div("row", stateBadge(state), figures(furnace.hearth)),
    bandGauge(furnace.hearth),
    paragraph(insideBandText(furnace.hearth)),
    hour && paragraph(sourceText(hour, context), "note"),
    paragraph(predatesAlarmText({ issued_at: time }, furnace), "caveat"),
  );
}

function wasText(hour, { furnace, now }) {
  if (hour?.heat == null) return null;
  const time = toSeconds(hour.time);
  const values = { level: temperatureText(hour.heat), time: formatMinute(time, furnace), age: formatAge(time, now) };
  return t("The level was {level} at {time}, {age}.", values);
}

function figures({ heat, forecast, chance_cold }) {
  const hours = { hours: FORECAST_H };
  const level = (value) => (value === null ? "–" : [degrees(value), inline("note", " °C")]);
  return element(
    "dl",
    {},
    definition(t("Heat level"), level(heat)),
    definition(t("In {hours} h, with no change", hours), level(forecast)),
    definition(t("Chance of cold in {hours} h", hours), chance_cold === null ? "–" : formatChance(chance_cold)),
  );
}

/** The level and its forecast on a bar, with the cold side at the left. */
function bandGauge({ heat, forecast, band: [low, target, high] }) {
  const share = (value) => clamp(BAND_START + ((BAND_END - BAND_START) * (value - low)) / (high - low), 0, 1);
  const at = (value, className, text) =>
    element("span", { className, style: { left: `${100 * share(value)}%` } }, text);
  const inside = { left: `${100 * BAND_START}%`, right: `${100 * (1 - BAND_END)}%` };
  return element(
    "div",
    {
      className: "band-gauge",
      role: "img",
      ariaLabel: `${t("Target band")} ${formatRange(low, high, temperatureText)}`,
    },
    element("span", { className: "inside", style: inside }),
    at(low, "tick", t("Cold under {level}", { level: degrees(low) })),
    at(target, "tick", `${t("Target")} ${degrees(target)}`),
    at(high, "tick", t("Hot over {level}", { level: degrees(high) })),
    forecast !== null && at(forecast, "pointer ahead"),
    at(heat, "pointer"),
  );
}

/** COLD and HOT end as the alarm does, so they may stand while the level is just inside the band. */
function insideBandText({ state, heat, band: [low, , high] }) {
  const isInside = ["cold", "hot"].includes(state) && heat >= low && heat <= high;
  return isInside && t("It reads {state} until the casts are well inside the band.", { state: stateName(state) });
}

function sourceText({ cast_at, lead }, { furnace, now }) {
  const time = toSeconds(cast_at);
  const values = time && { time: formatMinute(time, furnace), age: formatAge(time, now) };
  return joinSentences(
    t("● is the level, and ○ its forecast."),
    values && t("Its newest cast was sampled at {time}, {age}.", values),
    lead === "hot_metal_si" && t("It comes from silicon, converted to a temperature."),
  );
}
