// Helpers for the hourly results and their forecasts. A target is a value that is forecast, such as the index.

import { BAND_PERCENT } from "/constants.js";
import { HOUR, formatIndex, toSeconds, withMinus } from "../format.js";
import { displayName, t } from "../text.js";

// The decimals that a lab reports.
const DECIMALS = {
  hot_metal_temperature: 0,
  hot_metal_si: 2,
  hot_metal_s: 3,
  hot_metal_p: 3,
  hot_metal_mn: 2,
  hot_metal_ti: 3,
  hot_metal_v: 3,
};
const UNITS = { hot_metal_si: "%", hot_metal_temperature: "°C" };

/** `{ name, unit, text }`. `text(value, extra)` formats a value, with `extra` decimals for a mean or an error. */
export function describeTarget(target, { tags, label, unit }) {
  if (target === "index") return { name: t("Status index"), unit: t("points"), text: formatIndex };
  const decimals = DECIMALS[target];
  const text = (value, extra = 0) =>
    withMinus(decimals === undefined ? String(Number(value.toPrecision(4))) : value.toFixed(decimals + extra));
  const name = tags.has(target) ? label(target) : displayName(target);
  return { name, unit: unit(target) || (UNITS[target] ?? ""), text };
}

/** A factor's label. The API names it after one or two themes or tags, with a number if that name is taken. */
export function factorName(name, { tags, label }) {
  const partName = (part) => (tags.has(part) && part !== "permeability" ? label(part) : themeName(part));
  const [, parts, number = ""] = tags.has(name) ? [null, name] : name.match(/^(.*?)(?:_(\d+))?$/s);
  const [first, second] = parts.split("_and_").map(partName);
  const text = second ? t("{first} and {second}", { first, second: second.toLowerCase() }) : first;
  return `${text} ${number}`.trim();
}

const themeName = (theme) => (theme === "driving" ? t("Driving rate") : displayName(theme));

export const bandName = () => t("{percent}% band", { percent: BAND_PERCENT });

/** When the newest analysis of a cast was sampled, or -Infinity if there is none. */
export const lastCastTime = ({ last_cast }) =>
  Math.max(...Object.values(last_cast).map(({ sampled_at }) => toSeconds(sampled_at)));

export const currentForecast = ({ disconnected, furnace }, target) =>
  disconnected ? undefined : furnace.status.forecasts.find((forecast) => forecast.target === target);

/**
 * How many seconds ahead a target is forecast, or 0. The current forecast may be an earlier model's, so it is read
 * first.
 */
export function forecastHorizon({ furnace: { status } }, target) {
  const forecast = status.forecasts.find((each) => each.target === target);
  if (forecast) return toSeconds(forecast.due_at) - toSeconds(forecast.issued_at);
  return HOUR * (status.targets.find((each) => each.target === target)?.horizon_h ?? 0);
}

/** `[name, value]` for the two simple forecasts that a model should beat. An old forecast has no recent mean. */
export const baselineForecasts = ({ latest, trailing_mean }) =>
  [
    [t("“No change”"), latest],
    [t("Recent mean"), trailing_mean],
  ].filter(([, value]) => value != null);

/** The errors of those two baselines in a track record or a validation, formatted by `text(error)`. */
export function baselineErrorsText({ no_change_rmse, trailing_mean_rmse }, text) {
  const unchanged = text(no_change_rmse);
  if (trailing_mean_rmse == null) return t("{unchanged} for “no change”", { unchanged });
  return t("{unchanged} for “no change” and {mean} for the recent mean", { unchanged, mean: text(trailing_mean_rmse) });
}

const SCORES = ["rmse", "no_change_rmse", "trailing_mean_rmse", "trailing_span_h", "band_coverage"];

/** A model's validation scores for one target. */
export const validationScores = (model, target) =>
  Object.fromEntries(SCORES.map((score) => [score, model?.validation[`${target}.${score}`]]));
