// The page's figures for CSV, each with the time that it speaks of.

import { verdictState } from "../../cautions/labels.js";
import {
  TARGETS,
  baselineForecasts,
  currentForecast,
  describeTarget,
  factorName,
  statusState,
} from "../../charts/targets.js";
import { csvTime } from "../../csv.js";
import { displayName, t } from "../../text.js";
import { gradeName } from "../../widgets.js";

export function kpiCsvRows(context, readings) {
  const { furnace, zone, label, unit } = context;
  const hour = furnace.status.last_hour;
  const verdict = furnace.monitor.last_verdict;
  const state = verdict && displayName(verdictState(verdict));
  const change = statusState(context) === "graded" && hour.change;
  const headers = [t("Time"), t("Part"), t("Name"), t("Value"), t("Unit"), t("State"), t("Band, low"), t("Band, high")];
  const moved = (part, changes, name) =>
    Object.entries(changes).map(([key, value]) => [
      hour.time,
      `${t("What moved the index")}: ${part}`,
      name(key),
      value,
      t("points"),
    ]);
  const forecast = (made) => {
    const { name, unit } = describeTarget(made.target, context);
    return [
      [made.due_at, t("Forecast"), name, made.value, unit, made.grade && gradeName(made.grade), made.low, made.high],
      ...baselineForecasts(made).map(([guess, value]) => [made.due_at, guess, name, value, unit]),
      made.chance_poor !== null && [
        made.due_at,
        t("Forecast"),
        t("Chance of POOR or worse"),
        Math.round(1000 * made.chance_poor) / 10,
        "%",
      ],
    ];
  };
  const rows = [
    hour && [
      hour.time,
      t("Status index"),
      t("Status index"),
      hour.index,
      t("points"),
      hour.grade ? gradeName(hour.grade) : displayName(hour.state),
    ],
    ...TARGETS.map((target) => currentForecast(context, target))
      .filter(Boolean)
      .flatMap(forecast),
    ...(change ? moved(t("By factor"), change.factors, (name) => factorName(name, context)) : []),
    ...(change ? moved(t("By parameter"), change.parameters, label) : []),
    ...Object.entries(furnace.last_cast).map(([tag, { value, sampled_at }]) => [
      sampled_at,
      t("Last cast"),
      label(tag),
      value,
      unit(tag),
    ]),
    verdict?.caution_level != null && [verdict.time, displayName("caution"), t("Caution level"), verdict.caution_level],
    verdict && [verdict.time, t("Distance from normal operation"), "D²", verdict.statistic, null, state],
    verdict && [verdict.time, t("Distance from normal operation"), t("Limit R²"), verdict.limit],
    ...readings.map(({ tag, value, time }) => [time, t("Key readings"), label(tag), value, unit(tag)]),
  ];
  return [headers, ...rows.filter(Boolean).map((row) => headers.map((_, i) => (i ? row[i] : csvTime(row[0], zone))))];
}
