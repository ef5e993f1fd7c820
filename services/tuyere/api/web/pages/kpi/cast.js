// The panel of the last cast: its analyses with their age, and the forecasts of silicon and temperature.

import { FORECAST_TARGETS } from "/constants.js";
import { bandName, baselineForecasts, currentForecast, describeTarget, lastCastTime } from "../../charts/targets.js";
import { inline, paragraph, strong } from "../../dom.js";
import { formatAge, formatMinute, formatRange, toSeconds, withUnit } from "../../format.js";
import { statusState } from "../../furnace-state.js";
import { formatList, t } from "../../text.js";
import { panel, table } from "../../widgets.js";
import { OLD_ANALYSIS_S, dueTime } from "./tiles.js";

const CAST_TARGETS = FORECAST_TARGETS.filter((target) => target !== "index");
const MAX_OTHERS = 5;
const SYMBOLS = {
  hot_metal_s: "[S]",
  hot_metal_p: "[P]",
  hot_metal_mn: "[Mn]",
  hot_metal_ti: "[Ti]",
  hot_metal_v: "[V]",
};
// The cast's temperature is taken from these, so they would only repeat it.
const TAPHOLE = /^hot_metal_temperature_\d+$/;

export const hasCasts = ({ last_cast, status }) =>
  Object.keys(last_cast).length > 0 || status.targets.some(({ target }) => CAST_TARGETS.includes(target));

export function castPanel(context) {
  const { furnace, now } = context;
  const describe = (tag) => ({
    tag,
    ...describeTarget(tag, context),
    sample: furnace.last_cast[tag],
    forecast: currentForecast(context, tag),
  });
  const items = CAST_TARGETS.map(describe).filter(({ sample, forecast }) => sample || forecast);
  const forecastItems = items.filter(({ forecast }) => forecast);
  const otherTags = Object.keys(furnace.last_cast).filter((tag) => !CAST_TARGETS.includes(tag) && !TAPHOLE.test(tag));
  const others = otherTags.slice(0, MAX_OTHERS).map(describe);
  const columns = [
    { header: inline("visually-hidden", t("Name")), cell: ({ name, unit }) => [name, " ", inline("note", unit)] },
    { header: t("Sampled"), cell: (item) => sampleCell(item, context), className: "number" },
  ];
  if (forecastItems.length) {
    const values = { time: dueTime(forecastItems[0].forecast, context), band: bandName() };
    columns.push({ header: t("For {time}, with {band}", values), cell: forecastCell, className: "number" });
  }
  const sampled = lastCastTime(furnace);
  const note = sampled > 0 && `${formatMinute(sampled, furnace)}, ${formatAge(sampled, now)}`;
  return panel(
    { title: t("Last cast"), note, className: "cast" },
    table(columns, items, { empty: !others.length && t("No analysis has arrived.") }),
    baselinesLine(forecastItems),
    others.length > 0 && otherAnalysesLine(others, now),
    methodCaveats(forecastItems),
  );
}

function sampleCell({ sample, text }, context) {
  if (!sample) return "–";
  const time = toSeconds(sample.sampled_at);
  const value = text(sample.value);
  const isOld = statusState(context) === "stale" || context.now - time > OLD_ANALYSIS_S;
  return [isOld ? t("was {value}", { value }) : strong(value), paragraph(formatAge(time, context.now), "note")];
}

function forecastCell({ forecast, text }) {
  if (!forecast) return "–";
  return [strong(text(forecast.value)), paragraph(formatRange(forecast.low, forecast.high, text), "note")];
}

/** Such as "Recent mean 0.47 %, 1490 °C". */
function baselinesLine(items) {
  const valuesByName = new Map();
  for (const { forecast, text, unit } of items) {
    for (const [name, value] of baselineForecasts(forecast)) {
      valuesByName.set(name, [...(valuesByName.get(name) ?? []), `${text(value)} ${unit}`]);
    }
  }
  const parts = [...valuesByName].map(([name, values]) => inline("", `${name} ${formatList(values)}`));
  return parts.length > 0 && paragraph(parts, "baselines note");
}

function otherAnalysesLine(items, now) {
  const texts = items.map(({ tag, name, unit, text, sample }) =>
    withUnit(`${SYMBOLS[tag] ?? name} ${text(sample.value)}`, unit),
  );
  const oldest = Math.min(...items.map(({ sample }) => toSeconds(sample.sampled_at)));
  const parts = [...texts, formatAge(oldest, now)].map((text) => inline("", text));
  return paragraph(parts, "others note");
}

function methodCaveats(items) {
  const namesWith = (method) =>
    formatList(items.filter(({ forecast }) => forecast.method === method).map(({ name }) => name));
  const unchanged = namesWith("no_change");
  const averaged = namesWith("trailing_mean");
  return [
    unchanged && paragraph(t("Assumes “no change” for {names}", { names: unchanged }), "caveat"),
    averaged && paragraph(t("Assumes the recent mean for {names}", { names: averaged }), "caveat"),
  ];
}
