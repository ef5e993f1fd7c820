// One furnace at a glance. An old figure is only ever given in a sentence about the past.

import { stateMark } from "../alarms/labels.js";
import { cautionGauge } from "../cautions/gauge.js";
import { baselineForecasts } from "../charts/targets.js";
import { div, element, link, paragraph } from "../dom.js";
import { HOUR, formatAge, formatIndex, formatMinute, toSeconds } from "../format.js";
import { sourceBadge } from "../frame/heading.js";
import { currentGradeChip, describeState, predatesAlarmText } from "../furnace-state.js";
import { candidatesOf, modelsUrl, unfitChip } from "../models/labels.js";
import { alarmUrl, furnaceUrl } from "../router.js";
import { hasRole } from "../session.js";
import { displayName, t } from "../text.js";
import { indexSparkline } from "./sparkline.js";

// Index points. A forecast nearer than this to the index is drawn as level.
const LEVEL = 5;

/** `hours` are its last ones, where there is room to draw them. */
export function furnaceCard(context, hours) {
  const { furnace, disconnected } = context;
  const { tone, sign, headline, lines, alarm, others } = describeState(context);
  const status = disconnected ? { ...furnace.status, state: "stale", forecasts: [] } : furnace.status;
  const forecast = status.forecasts.find(({ target }) => target === "index");
  const href = alarm ? alarmUrl(alarm) : furnace.monitor.state === "no_model" && modelsUrl(furnace);
  return element(
    "article",
    { className: "card", ariaLabel: furnace.name, dataset: { key: furnace.id } },
    element(
      "header",
      {},
      element("h2", { className: "name", title: furnace.name }, link(furnaceUrl(furnace.id), furnace.name)),
      unfitChip(furnace.monitor.model),
      sourceBadge(furnace),
    ),
    element(
      href ? "a" : "div",
      { className: "state", dataset: { tone }, ...(href && { href }) },
      element("span", { className: "sign", ariaHidden: "true" }, sign),
      element("strong", { className: "headline" }, headline),
      alarm && !alarm.shelf && div("handling", stateMark(alarm)),
      ["normal", "caution"].includes(tone) && cautionGauge(context),
      paragraph(disconnected ? lines.at(-1) : lines[0], "why"),
    ),
    others.map(other),
    element("dl", { className: "gauges" }, index(status, context), ahead(forecast, status, context), cast(context)),
    hours && indexSparkline(hours, forecast, context),
    footer(context),
  );
}

const other = ({ tone, sign, headline, alarm }) =>
  element(
    alarm ? "a" : "div",
    { className: "other", dataset: { key: alarm?.id ?? "caution", tone }, ...(alarm && { href: alarmUrl(alarm) }) },
    element("span", { ariaHidden: "true" }, sign),
    strong(headline),
    alarm && !alarm.shelf && stateMark(alarm),
  );

const gauge = (className, name, ...said) => div(className, element("dt", {}, name), element("dd", {}, said));
const reading = (...parts) => element("p", { className: "reading" }, parts);
const strong = (text) => element("strong", {}, text);

function index({ state, last_hour: hour }, { furnace }) {
  const time = toSeconds(hour?.time);
  if (state === "graded") {
    const when = t("Hour to {time}", { time: formatMinute(time, furnace) });
    return gauge(
      "index",
      t("Status index"),
      reading(strong(formatIndex(hour.index)), currentGradeChip(hour.grade, furnace)),
      paragraph(when, "aside"),
    );
  }
  const was =
    state === "stale" &&
    hour?.grade &&
    t("Was {index} at {time}", { index: formatIndex(hour.index), time: formatMinute(time, furnace) });
  const absent = state === "stale" ? t("No current value") : displayName(state);
  return gauge("index", t("Status index"), paragraph(absent, "absent"), paragraph(was || "\u00a0", "aside"));
}

function ahead(forecast, { last_hour: hour }, { furnace }) {
  if (!forecast) return gauge("ahead", t("Forecast"), paragraph("–", "absent"));
  const { value, low, high, grade, method, issued_at, due_at } = forecast;
  const change = value - (hour?.index ?? value);
  const arrow = element(
    "span",
    { className: "arrow", ariaHidden: "true" },
    Math.abs(change) < LEVEL ? "→" : change > 0 ? "↗" : "↘",
  );
  const band = { time: formatMinute(toSeconds(due_at), furnace), low: formatIndex(low), high: formatIndex(high) };
  const guesses = baselineForecasts(forecast).map(([name, guess]) =>
    element("span", {}, `${name} ${formatIndex(guess)}`),
  );
  return gauge(
    "ahead",
    t("Forecast, +{hours} h", { hours: (toSeconds(due_at) - toSeconds(issued_at)) / HOUR }),
    reading(arrow, strong(formatIndex(value)), currentGradeChip(grade, furnace)),
    paragraph(predatesAlarmText(forecast, furnace) || t("{time}; 90% band {low} to {high}", band), "aside"),
    element("p", { className: "aside guesses" }, guesses),
    paragraph({ no_change: t("Assumes no change"), trailing_mean: t("Assumes the recent mean") }[method], "aside"),
  );
}

function castAge({ furnace, now }) {
  const times = Object.values(furnace.last_cast).map(({ sampled_at }) => toSeconds(sampled_at));
  return times.length > 0 && formatAge(Math.max(...times), now);
}

function cast(context) {
  const { hot_metal_si: silicon, hot_metal_temperature: heat } = context.furnace.last_cast;
  // The two may be of different casts, and the older must not pass for the newer.
  const sampled = Math.min(...[silicon, heat].filter(Boolean).map(({ sampled_at }) => toSeconds(sampled_at)));
  const value = (analysis, tag, prefix, digits) =>
    analysis && element("span", {}, prefix, strong(analysis.value.toFixed(digits)), ` ${context.unit(tag)}`);
  if (!silicon && !heat) return gauge("cast", t("Last cast"), paragraph("–", "absent"));
  return gauge(
    "cast",
    t("Last cast"),
    reading(value(silicon, "hot_metal_si", "Si ", 2), value(heat, "hot_metal_temperature", "", 0)),
    paragraph(formatAge(sampled, context.now), "aside"),
  );
}

function footer(context) {
  const { furnace, now } = context;
  const last = toSeconds(furnace.data.last_reading_at);
  const count = furnace.monitor.open_notices.length;
  const cast = castAge(context);
  return element(
    "footer",
    {},
    paragraph(last ? t("Data {age}", { age: formatAge(last, now) }) : t("No data yet")),
    cast && paragraph(t("Cast {age}", { age: cast }), "cast-age"),
    count > 0 && paragraph(`◇ ${t("Sensors to check: {count}", { count })}`, "sensors"),
    hasRole("engineer") && candidatesOf(furnace).length > 0 && paragraph(t("A model waits for a decision")),
  );
}
