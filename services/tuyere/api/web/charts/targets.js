// What the views agree on about the hourly results: their names, their digits, and how far forecasts reach.

import { HOUR, formatIndex, toSeconds } from "../format.js";
import { displayName, t } from "../text.js";

export const TARGETS = ["index", "hot_metal_si", "hot_metal_temperature"];

// As a lab reports them.
const DECIMALS = { hot_metal_temperature: 0, hot_metal_si: 2, hot_metal_s: 3, hot_metal_ti: 3, hot_metal_v: 3 };
const UNITS = { hot_metal_si: "%", hot_metal_temperature: "°C" };

/** `text(value, finer)` gives a value with its usual decimals, and `finer` more for a mean or an error. */
export function describeTarget(target, { tags, label, unit }) {
  if (target === "index") return { name: t("Status index"), unit: t("points"), text: (value) => formatIndex(value) };
  const decimals = DECIMALS[target];
  const text = (value, finer = 0) =>
    (decimals === undefined ? String(Number(value.toPrecision(4))) : value.toFixed(decimals + finer)).replace("-", "−");
  return {
    name: tags.has(target) ? label(target) : displayName(target),
    unit: unit(target) || (UNITS[target] ?? ""),
    text,
  };
}

/** A factor is named after one or two themes, or a plant's own tags, and numbered if its name is taken. */
export function factorName(name, { tags, label }) {
  const part = (theme) => (tags.has(theme) && theme !== "permeability" ? label(theme) : themeName(theme));
  const [, themes, count = ""] = tags.has(name) ? [null, name] : name.match(/^(.*?)(?:_(\d+))?$/s);
  const [first, second] = themes.split("_and_").map(part);
  return `${second ? t("{first} and {second}", { first, second: second.toLowerCase() }) : first} ${count}`.trim();
}

const themeName = (theme) =>
  ({
    driving: t("Driving"),
    production: t("Production"),
    injection: t("Injection"),
    fuel_use: t("Fuel use"),
    gas_use: t("Gas use"),
    wall_heat: t("Wall heat"),
    hearth_heat: t("Hearth heat"),
    metal_quality: t("Metal quality"),
    scrap: t("Scrap"),
  })[theme] ?? displayName(theme);

export const statusState = ({ disconnected, furnace }) => (disconnected ? "stale" : furnace.status.state);

export const currentForecast = ({ disconnected, furnace }, target) =>
  disconnected ? undefined : furnace.status.forecasts.find((made) => made.target === target);

/** In seconds; 0 if the target is not forecast. A forecast may be an earlier model's, so its own reach comes first. */
export function forecastHorizon({ furnace: { status } }, target) {
  const made = status.forecasts.find((each) => each.target === target);
  if (made) return toSeconds(made.due_at) - toSeconds(made.issued_at);
  return HOUR * (status.targets.find((each) => each.target === target)?.horizon_h ?? 0);
}

/** What the two plain guesses would have said in a forecast's place. An old forecast lacks the recent mean. */
export const baselineForecasts = ({ latest, trailing_mean }) =>
  [
    [t("“No change”"), latest],
    [t("Recent mean"), trailing_mean],
  ].filter(([, value]) => value != null);

/** The errors of those two guesses in a track record or a validation, each as `text(error)` gives it. */
export function baselineErrorsText({ no_change_rmse, trailing_mean_rmse }, text) {
  const unchanged = text(no_change_rmse);
  if (trailing_mean_rmse == null) return t("{unchanged} for “no change”", { unchanged });
  return t("{unchanged} for “no change” and {mean} for the recent mean", { unchanged, mean: text(trailing_mean_rmse) });
}

const SCORES = ["rmse", "no_change_rmse", "trailing_mean_rmse", "trailing_span_h", "band_coverage"];

/** How a model's forecasts of a target did in validation. */
export const validationScores = (model, target) =>
  Object.fromEntries(SCORES.map((score) => [score, model?.validation[`${target}.${score}`]]));
