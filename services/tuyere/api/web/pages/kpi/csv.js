// The KPI page as CSV. A row is `[time, part, name, value, unit, state, low, high]`, and may stop early.

import { FORECAST_TARGETS } from "/constants.js";
import { verdictState } from "../../cautions/labels.js";
import { baselineForecasts, currentForecast, describeTarget, factorName } from "../../charts/targets.js";
import { timedRows } from "../../csv.js";
import { statusState } from "../../furnace-state.js";
import { displayName, t } from "../../text.js";
import { gradeName } from "../../widgets.js";

export function kpiCsvRows(context, readings) {
  const { furnace, zone, label, unit } = context;
  const header = [t("Time"), t("Part"), t("Name"), t("Value"), t("Unit"), t("State"), t("Band, low"), t("Band, high")];
  const casts = Object.entries(furnace.last_cast);
  const rows = [
    ...indexRows(furnace.status.last_hour),
    ...FORECAST_TARGETS.flatMap((target) => forecastRows(currentForecast(context, target), context)),
    ...changeRows(furnace.status.last_hour, context),
    ...casts.map(([tag, { value, sampled_at }]) => [sampled_at, t("Last cast"), label(tag), value, unit(tag)]),
    ...verdictRows(furnace.monitor.last_verdict),
    ...readings.map(({ tag, value, time }) => [time, t("Key readings"), label(tag), value, unit(tag)]),
  ].filter(Boolean);
  return timedRows(header, rows, zone);
}

function indexRows(hour) {
  if (!hour) return [];
  const state = hour.grade ? gradeName(hour.grade) : displayName(hour.state);
  return [[hour.time, t("Status index"), t("Status index"), hour.index, t("points"), state]];
}

function forecastRows(forecast, context) {
  if (!forecast) return [];
  const { target, due_at, value, grade, low, high, chance_poor } = forecast;
  const { name, unit } = describeTarget(target, context);
  const chancePercent = Math.round(1000 * chance_poor) / 10;
  return [
    [due_at, t("Forecast"), name, value, unit, grade && gradeName(grade), low, high],
    ...baselineForecasts(forecast).map(([baseline, baselineValue]) => [due_at, baseline, name, baselineValue, unit]),
    chance_poor !== null && [due_at, t("Forecast"), t("Chance of POOR or worse"), chancePercent, "%"],
  ];
}

function changeRows(hour, context) {
  if (statusState(context) !== "graded" || !hour.change) return [];
  const row = (part, name, value) => [hour.time, `${t("What changed the index")}: ${part}`, name, value, t("points")];
  const { factors, parameters } = hour.change;
  return [
    ...Object.entries(factors).map(([name, value]) => row(t("By factor"), factorName(name, context), value)),
    ...Object.entries(parameters).map(([tag, value]) => row(t("By parameter"), context.label(tag), value)),
  ];
}

function verdictRows(verdict) {
  if (!verdict) return [];
  const { time, caution_level, statistic, limit } = verdict;
  return [
    caution_level != null && [time, displayName("caution"), t("Caution level"), caution_level],
    [time, t("Distance from normal operation"), "D²", statistic, null, displayName(verdictState(verdict))],
    [time, t("Distance from normal operation"), t("Limit R²"), limit],
  ];
}
