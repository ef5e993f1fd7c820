// The health of an active model: its concerns, its performance and its drift.

import { DRIFT_LIMIT } from "/constants.js";
import { createChartGroup } from "../charts/group.js";
import { LINE_STYLES, createLinesChart } from "../charts/lines.js";
import { div, element, paragraph, persistent } from "../dom.js";
import { DAY, HOUR, formatDateMinute, formatDuration, formatIndex, toSeconds } from "../format.js";
import { messageText } from "../messages.js";
import { formatList, joinSentences, t, translateApiText } from "../text.js";
import { factList } from "../widgets.js";
import { findKind } from "./kinds.js";
import { concernText, dayText, periodText, warning } from "./labels.js";
import { viewOf } from "./views/index.js";

const MIN_SCORED_HOURS = 24;

/** A signal is a tag, or one of the kind's outputs. */
function signalName(kind, signal, { label }) {
  const output = findKind(kind)?.outputs.find(({ name }) => name === signal);
  return output ? translateApiText(output.label) : label(signal);
}

function concernWarning(kind, { reason, since, signals }, context) {
  const names = signals.map((signal) => signalName(kind, signal, context));
  const values = { day: since && dayText(since, context.zone), signals: formatList(names, 5) };
  return warning(joinSentences(concernText(reason), reason === "drift" && t("Since {day}, in: {signals}.", values)));
}

export function createHealth(kind) {
  const group = createChartGroup();
  const chartRoot = persistent(div("charts drift"));
  const chart = createLinesChart(chartRoot, group, {
    limits: [DRIFT_LIMIT, -DRIFT_LIMIT].map((value) => [value, t("Limit")]),
    when: (time, { zone }) => t("24 h to {time}", { time: formatDateMinute(time, zone) }),
    text: formatIndex,
  });

  function draw(health, context) {
    if (!health?.drift.length) return;
    const series = health.drift.slice(0, LINE_STYLES.length).map(({ signal, days, levels }) => {
      return { name: signalName(kind, signal, context), times: days.map(toSeconds), values: levels };
    });
    const first = Math.min(...series.map(({ times }) => times[0]));
    const furthest = { name: series[0].name, level: formatIndex(series[0].values.at(-1)) };
    const summary = t("Furthest from its level in training: {name}, at {level}", furthest);
    const span = { start: first - DAY, end: toSeconds(health.end) };
    chart.draw({ series, step: DAY, summary }, { ...context, span });
  }

  function driftSection({ drift: { length } }) {
    const scale = viewOf(kind).driftScaleText();
    const truncated = t("The {most} largest of {count} are shown.", { most: LINE_STYLES.length, count: length });
    return [
      element("h3", {}, t("Drift by signal")),
      length > 0
        ? [paragraph(joinSentences(scale, length > LINE_STYLES.length && truncated), "note"), chartRoot]
        : paragraph(t("Unknown: this model has not yet scored enough hours of one day."), "note"),
    ];
  }

  function show({ health, problem, past }, context) {
    const heading = element("h3", {}, t("Health"));
    if (problem) {
      const values = { problem: messageText(problem) };
      return [heading, warning(t("Unknown: the code of this kind failed. {problem}", values))];
    }
    if (!health) return [heading, paragraph(t("Unknown: this furnace has no readings."), "note")];
    const { start, end, judged_h, age_days, refit_at, concerns } = health;
    const covered = { length: formatDuration(judged_h * HOUR), period: periodText(start, end, context.zone) };
    const isKnown = judged_h >= MIN_SCORED_HOURS;
    const unknown = past
      ? t("Unknown: it has scored less than a day since its training period.")
      : t("Unknown: it has scored less than a day.");
    const noConcerns = isKnown ? t("No concern has been found so far.") : unknown;
    const outputs = findKind(kind)?.outputs ?? [];
    const canDrift = outputs.length === 0 || outputs.some(({ shows_drift }) => shows_drift);
    return [
      heading,
      concerns.length > 0 ? concerns.map((concern) => concernWarning(kind, concern, context)) : paragraph(noConcerns),
      factList(
        [t("Age"), formatDuration(age_days * DAY)],
        [t("Next refit"), refit_at ? dayText(refit_at, context.zone) : t("None is planned")],
      ),
      viewOf(kind).performance(health, context),
      judged_h > 0 && paragraph(t("From {length} of its results within {period}.", covered), "note"),
      canDrift && driftSection(health),
    ];
  }

  return { draw, show, leave: group.destroy };
}
