// One furnace's card on the overview. An old value is only shown as "Was …", never as the current one.

import { stateMark } from "../alarms/labels.js";
import { cautionGauge } from "../cautions/gauge.js";
import { bandName, baselineForecasts, currentForecast, lastCastTime } from "../charts/targets.js";
import { div, element, inline, link, paragraph, strong } from "../dom.js";
import { HOUR, formatAge, formatIndex, formatMinute, formatRange, toSeconds } from "../format.js";
import {
  currentGradeChip,
  describeState,
  noValueText,
  predatesAlarmText,
  statusState,
  uncheckedLimits,
} from "../furnace-state.js";
import { hearthLine } from "../hearth/line.js";
import { modelsUrl, unfitChip } from "../models/labels.js";
import { alarmUrl, furnaceUrl } from "../router.js";
import { hasRole } from "../session.js";
import { t } from "../text.js";
import { definition, icon, sourceBadge } from "../widgets.js";
import { indexSparkline } from "./sparkline.js";

// A forecast within this many points of the index gets a level arrow.
const STEADY_POINTS = 5;

/** `hours` are the furnace's last hours, if there is room to draw them. */
export function furnaceCard(context, hours) {
  const { furnace } = context;
  const state = describeState(context);
  const forecast = currentForecast(context, "index");
  const name = element("h2", { className: "name", title: furnace.name }, link(furnaceUrl(furnace.id), furnace.name));
  return element(
    "article",
    { className: "card", ariaLabel: furnace.name, dataset: { key: furnace.id } },
    element("header", {}, name, unfitChip(furnace.monitor.model), sourceBadge(furnace)),
    stateBox(state, context),
    state.others.map(otherRow),
    hearthLine(context, 1),
    element("dl", { className: "gauges" }, indexGauge(context), forecastGauge(forecast, context), castGauge(context)),
    hours && indexSparkline(hours, forecast, context),
    footer(context),
  );
}

function stateBox({ tone, sign, headline, lines, alarm }, context) {
  const { furnace, disconnected } = context;
  const href = alarm ? alarmUrl(alarm) : furnace.monitor.state === "no_model" && modelsUrl(furnace);
  return element(
    href ? "a" : "div",
    { className: "state", dataset: { tone }, ...(href && { href }) },
    icon(sign, "sign"),
    strong(headline, "headline"),
    alarm && !alarm.shelf && div("handling", stateMark(alarm)),
    ["normal", "caution"].includes(tone) && cautionGauge(context),
    paragraph(disconnected ? lines.at(-1) : lines[0], "why"),
  );
}

const otherRow = ({ tone, sign, headline, alarm }) =>
  element(
    alarm ? "a" : "div",
    { className: "other", dataset: { key: alarm?.id ?? "caution", tone }, ...(alarm && { href: alarmUrl(alarm) }) },
    icon(sign),
    strong(headline),
    alarm && !alarm.shelf && stateMark(alarm),
  );

const gauge = (className, name, ...content) => definition(name, content, className);

function indexGauge(context) {
  const { furnace } = context;
  const state = statusState(context);
  const hour = furnace.status.last_hour;
  const time = hour && formatMinute(toSeconds(hour.time), furnace);
  if (state === "graded") {
    const value = paragraph([strong(formatIndex(hour.index)), currentGradeChip(hour.grade, furnace)], "reading");
    return gauge("index", t("Status index"), value, paragraph(t("Hour ending {time}", { time }), "aside"));
  }
  const was = state === "stale" && hour?.grade && t("Was {index} at {time}", { index: formatIndex(hour.index), time });
  const aside = paragraph(was || "\u00a0", "aside");
  return gauge("index", t("Status index"), paragraph(noValueText(state), "absent"), aside);
}

function arrow(change) {
  if (Math.abs(change) < STEADY_POINTS) return icon("→", "arrow");
  return icon(change > 0 ? "↗" : "↘", "arrow");
}

function forecastGauge(forecast, { furnace }) {
  if (!forecast) return gauge("ahead", t("Forecast"), paragraph("–", "absent"));
  const { value, low, high, grade, method, issued_at, due_at } = forecast;
  const change = value - (furnace.status.last_hour?.index ?? value);
  const time = formatMinute(toSeconds(due_at), furnace);
  const band = t("{time}; {band} {range}", { time, band: bandName(), range: formatRange(low, high, formatIndex) });
  const baselines = baselineForecasts(forecast).map(([name, index]) => inline("", `${name} ${formatIndex(index)}`));
  return gauge(
    "ahead",
    t("Forecast, +{hours} h", { hours: (toSeconds(due_at) - toSeconds(issued_at)) / HOUR }),
    paragraph([arrow(change), strong(formatIndex(value)), currentGradeChip(grade, furnace)], "reading"),
    paragraph(predatesAlarmText(forecast, furnace) || band, "aside"),
    paragraph(baselines, "aside baselines"),
    paragraph({ no_change: t("Assumes no change"), trailing_mean: t("Assumes the recent mean") }[method], "aside"),
  );
}

function castGauge({ furnace, unit, now }) {
  const { hot_metal_si: silicon, hot_metal_temperature: temperature } = furnace.last_cast;
  if (!silicon && !temperature) return gauge("cast", t("Last cast"), paragraph("–", "absent"));
  // The two may come from different casts, so show the age of the older one.
  const oldest = Math.min(...[silicon, temperature].filter(Boolean).map(({ sampled_at }) => toSeconds(sampled_at)));
  const values = [
    silicon && inline("", "Si ", strong(silicon.value.toFixed(2)), ` ${unit("hot_metal_si")}`),
    temperature && inline("", strong(temperature.value.toFixed(0)), ` ${unit("hot_metal_temperature")}`),
  ];
  return gauge("cast", t("Last cast"), paragraph(values, "reading"), paragraph(formatAge(oldest, now), "aside"));
}

function footer(context) {
  const { furnace, now } = context;
  const unchecked = uncheckedLimits(context).length;
  const lastReading = toSeconds(furnace.data.last_reading_at);
  const lastCast = lastCastTime(furnace);
  const count = furnace.monitor.open_notices.length;
  return element(
    "footer",
    {},
    paragraph(lastReading ? t("Data {age}", { age: formatAge(lastReading, now) }) : t("No data yet")),
    lastCast > 0 && paragraph(t("Cast {age}", { age: formatAge(lastCast, now) }), "cast-age"),
    count > 0 && paragraph(`◇ ${t("Sensors to check: {count}", { count })}`, "sensors"),
    unchecked > 0 && paragraph(`◇ ${t("Limits with no value: {count}", { count: unchecked })}`, "sensors"),
    hasRole("engineer") && Object.keys(furnace.candidates).length > 0 && paragraph(t("A model waits for a decision")),
  );
}
