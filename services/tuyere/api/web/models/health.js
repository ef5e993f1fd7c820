// How an active model is doing. What has not been measured is called unknown, since a zero would pass for good.

import { createChartGroup } from "../charts/group.js";
import { LINE_STYLES, createLinesChart } from "../charts/lines.js";
import { describeTarget } from "../charts/targets.js";
import { div, element, link, paragraph, persistent } from "../dom.js";
import {
  DAY,
  HOUR,
  formatDateTime,
  formatDuration,
  formatIndex,
  formatNumber,
  formatPercent,
  toSeconds,
} from "../format.js";
import { pageUrl } from "../router.js";
import { formatList, joinSentences, t } from "../text.js";
import { factList, table } from "../widgets.js";
import { dayText, periodText, warning } from "./labels.js";

const DRIFT_LIMIT = 2;
const FEWEST_HOURS = 24;

function concernText({ reason, since, signals }, { zone, label }) {
  const drift = { signals: formatList(signals.map(label), 5), day: since && dayText(since, zone) };
  const texts = {
    age: t("It is due for its regular refit."),
    drift: t("Since {day} the furnace has stayed away from what the model learned, in: {signals}.", drift),
    false_alarms: t("It has raised a false alarm a day or more lately."),
    much_alarm: t("It has alarmed often or for long lately, with no confirmed fault."),
    learned_fault: t("It was trained over a fault that has since been confirmed, and may take that for normal."),
    forecast_error: t("Its forecast of the index has been worse than “no change”."),
    more_data: t("It is the first model, and there is now enough data for a better one."),
    misses_chills: t("It is from an older version, and can miss a cold hearth."),
    narrow_band: t("Its 90% band has held too few of the outcomes."),
  };
  return texts[reason] ?? reason;
}

function falseADay({ real, false: wrong, unjudged, false_a_day }) {
  if (false_a_day === null || (unjudged > 0 && real + wrong === 0)) return t("Unknown");
  return unjudged > 0 ? t("At least {count}", { count: formatNumber(false_a_day, 2) }) : formatNumber(false_a_day, 2);
}

function alarmFacts({ alarms, start }, { furnace, zone }) {
  const list = pageUrl("/alarms", { furnace: furnace.id, from: dayText(start, zone) });
  return [
    [t("False alarms a day"), falseADay(alarms)],
    [t("Real / false"), `${alarms.real} / ${alarms.false}`],
    [t("Alarms without a verdict"), alarms.unjudged ? link(list, String(alarms.unjudged)) : "0"],
    [t("Time in unconfirmed alarms"), alarms.alarm_share === null ? t("Unknown") : formatPercent(alarms.alarm_share)],
  ];
}

function forecastTable({ forecasts }, context) {
  const figure = (header, cell) => ({ header, className: "number", cell: ([target, record]) => cell(record, target) });
  const error = (value, target) => (value == null ? t("Unknown") : describeTarget(target, context).text(value, 1));
  function name([target]) {
    const { name, unit } = describeTarget(target, context);
    return [name, " ", element("span", { className: "note" }, unit)];
  }
  const columns = [
    { header: t("Forecast"), cell: name },
    figure(t("Typical error"), ({ rmse }, target) => error(rmse, target)),
    figure(t("“No change”"), ({ no_change_rmse }, target) => error(no_change_rmse, target)),
    figure(t("Recent mean"), ({ trailing_mean_rmse }, target) => error(trailing_mean_rmse, target)),
    figure(t("Within the 90% band"), ({ band_coverage }) => formatPercent(band_coverage)),
    figure(t("Came due"), ({ count }) => formatNumber(count)),
  ];
  return table(columns, Object.entries(forecasts), {
    empty: t("Forecast error and band coverage are unknown: no forecast of this model has come due."),
  });
}

export function createHealth(kind) {
  const [group, holder] = [createChartGroup(), persistent(div("charts drift"))];
  const chart = createLinesChart(holder, group, {
    limits: [
      [DRIFT_LIMIT, t("Limit")],
      [-DRIFT_LIMIT, t("Limit")],
    ],
    when: (time, { zone }) => t("24 h to {time}", { time: formatDateTime(time, zone).slice(0, -3) }),
    text: formatIndex,
  });

  function draw(health, context) {
    if (!health?.drift.length) return;
    const series = health.drift
      .slice(0, LINE_STYLES.length)
      .map(({ signal, days, levels }) => ({ name: context.label(signal), times: days.map(toSeconds), values: levels }));
    const first = Math.min(...series.map(({ times }) => times[0]));
    const summary = t("Furthest from its level in training: {name}, at {level}", {
      name: series[0].name,
      level: formatIndex(series[0].values.at(-1)),
    });
    chart.draw(
      { series, step: DAY, summary },
      { ...context, span: { start: first - DAY, end: toSeconds(health.end) } },
    );
  }

  function drift({ drift: { length } }) {
    const scale =
      kind === "monitor"
        ? t("Each day's median residual, in the signal's usual swings.")
        : t(
            "Each day's median against its level in training. The unit is its standard deviation, or the least change that matters if that is larger.",
          );
    const cut = t("The {most} furthest out of {count}.", { most: LINE_STYLES.length, count: length });
    return [
      element("h3", {}, t("Drift by signal")),
      length > 0
        ? [paragraph(joinSentences(scale, length > LINE_STYLES.length && cut), "note"), holder]
        : paragraph(t("Unknown: this model has not yet judged enough of a day."), "note"),
    ];
  }

  function show(health, context) {
    const heading = element("h3", {}, t("Health"));
    if (!health) return [heading, paragraph(t("Unknown: this furnace has no readings."), "note")];
    const { start, end, judged_h, age_days, refit_at, concerns } = health;
    const covered = { length: formatDuration(judged_h * HOUR), period: periodText(start, end, context.zone) };
    const calm =
      judged_h < FEWEST_HOURS ? t("Unknown: it has judged less than a day.") : t("No concern has been found so far.");
    return [
      heading,
      concerns.length > 0 ? concerns.map((concern) => warning(concernText(concern, context))) : paragraph(calm),
      factList(
        [t("Age"), formatDuration(age_days * DAY)],
        [t("Next refit"), refit_at ? dayText(refit_at, context.zone) : t("None is planned")],
        ...(health.alarms ? alarmFacts(health, context) : []),
      ),
      kind === "status" && forecastTable(health, context),
      judged_h > 0 && paragraph(t("From {length} of its results within {period}.", covered), "note"),
      drift(health),
    ];
  }

  return { draw, show, leave: group.destroy };
}
