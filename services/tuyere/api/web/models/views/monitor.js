// The fault monitor's view. Its comparison shows which confirmed faults each model caught.

import { conditionName } from "../../alarms/labels.js";
import { legend } from "../../charts/legend.js";
import { createTimeline } from "../../charts/timeline.js";
import { div, element, link, paragraph, persistent, strong } from "../../dom.js";
import { formatDuration, formatNumber, formatPercent, toSeconds } from "../../format.js";
import { entryUrl, kindName } from "../../logbook/labels.js";
import { alarmUrl, furnaceUrl, pageUrl } from "../../router.js";
import { joinWithDots, t } from "../../text.js";
import { factList, table } from "../../widgets.js";
import { dayText, orUnknown, timeText } from "../labels.js";
import { sideBySide } from "./side-by-side.js";

export default {
  methodNames: () => ({
    adaptive: t("adaptive"),
    linear: t("linear (adaptive without its GRU)"),
    paper: "GRU-SVDD",
    lstm: "LSTM",
    pca: "PCA",
  }),
  noModelText: () => t("Without one, no alarm can be raised."),
  driftScaleText: () => t("Each day's median residual, in the signal's usual swings."),
  performance: alarmFacts,
  comparisonField: "monitor",
  comparisonWarnings: findWarnings,
  createComparison: createAlarmComparison,
};

// By an alarm's role. The heights differ too, for people who cannot tell the colours apart.
const alarmStyles = () => ({
  fault: { text: t("At a fault"), colour: "ink", height: 0.8 },
  false: { text: t("False alarm"), colour: "amber-ink", height: 0.55 },
  unjudged: { text: t("No verdict"), colour: "series-5", height: 0.3 },
});

function findWarnings({ faults, candidate, active }) {
  const hasNoVerdicts = !faults.length && !candidate.false_alarms && !active?.false_alarms;
  return [
    candidate.judged_h === 0 && t("It could not monitor any of this period, so its lack of alarms means nothing."),
    candidate.missed > 0 &&
      t("Confirmed faults that it missed: {missed} of {count}.", { missed: candidate.missed, count: faults.length }),
    hasNoVerdicts
      ? t("No alarm in this period has a verdict, so it is unknown which alarms are right.")
      : !faults.length && t("No fault was confirmed in this period, so it is unknown whether it catches faults."),
  ];
}

const earlyWarningNote = (length) =>
  length > 0 && paragraph(t("Warned {length} before", { length: formatDuration(length) }), "note");

function delayText(delay) {
  if (delay === null) return strong(t("No new alarm"));
  if (delay === 0) return t("At the same time");
  const length = formatDuration(Math.abs(delay));
  return delay < 0 ? t("{length} earlier", { length }) : t("{length} later", { length });
}

function faultTable(faults, sides, { furnace, zone }) {
  function faultLink([, { start, condition, entry_id }]) {
    const alarm = { furnace: furnace.id, id: Math.floor(toSeconds(start)) };
    const text = joinWithDots(timeText(start, zone), conditionName(condition), entry_id && kindName("missed_fault"));
    return link(entry_id ? entryUrl(furnace, entry_id) : alarmUrl(alarm), text);
  }
  const delayColumn = ({ name, run }) => ({
    header: name,
    className: "number",
    cell: ([i]) => [delayText(run.delays_s[i]), earlyWarningNote(run.warnings_s?.[i])],
  });
  return div(
    "faults",
    table([{ header: t("Confirmed fault"), cell: faultLink }, ...sides.map(delayColumn)], [...faults.entries()]),
    paragraph(t("Each model's alarm is compared with the time of the alarm in the control room."), "note"),
    faults.some(({ entry_id }) => entry_id) &&
      paragraph(t("For a missed fault, it is compared with the start that is in the logbook."), "note"),
    sides.some(({ run }) => run.warnings_s?.some(Boolean)) &&
      paragraph(t("A warning is a caution or an alarm that was active without a break until then."), "note"),
  );
}

function figureTable(faults, sides) {
  const ofFaults = (name) => (run) =>
    faults.length ? t("{part} of {whole}", { part: run[name], whole: faults.length }) : t("Unknown");
  const hasVerdicts = faults.length > 0 || sides.some(({ run }) => run.false_alarms > 0);
  const figures = [
    [t("Confirmed faults caught"), ofFaults("caught")],
    sides.some(({ run }) => run.already_in_alarm) && [t("Began during an alarm"), ofFaults("already_in_alarm")],
    [t("Confirmed faults missed"), ofFaults("missed")],
    [t("Alarms outside confirmed faults"), (run) => String(run.false_alarms + run.unjudged_alarms)],
    [t("Of those, marked false"), (run) => (hasVerdicts ? String(run.false_alarms) : t("Unknown"))],
    [t("Of those, without a verdict"), (run) => String(run.unjudged_alarms)],
    [t("Time in alarm, outside faults"), (run) => orUnknown(run.alarm_share, formatPercent)],
    [t("Cautions"), (run) => orUnknown(run.cautions, String)],
    [t("Time in caution, outside faults"), (run) => orUnknown(run.caution_share, formatPercent)],
    [t("Hours monitored"), (run) => formatNumber(run.judged_h, 3)],
  ];
  return sideBySide(figures, sides);
}

function createAlarmComparison(group) {
  const chartRoot = persistent(div("charts"));
  const chart = createTimeline(chartRoot, group);

  function draw({ faults }, sides, view) {
    const interval = (start, end, style) => ({
      start: toSeconds(start),
      end: end ? toSeconds(end) : view.span.end,
      ...style,
    });
    const confirmed = faults.map(({ start, end, condition }) =>
      interval(start, end, { text: conditionName(condition), colour: "alarm", height: 0.8 }),
    );
    const lanes = sides.map(({ name, run }) => ({
      name,
      intervals: run.alarms.map(({ raised_at, ended_at, role }) => interval(raised_at, ended_at, alarmStyles()[role])),
    }));
    const summary = t("Each model's alarms on a time line, under the confirmed faults");
    chart.draw({ lanes: [{ name: t("Confirmed faults"), intervals: confirmed }, ...lanes], summary }, view);
  }

  function show({ faults }, sides, context) {
    const styles = Object.entries(alarmStyles()).map(([role, { text, colour }]) => [text, `block ${role}`, colour]);
    const key = legend([t("Confirmed fault"), "block", "alarm"], ...styles);
    const isTruncated = ({ run }) => run.false_alarms + run.unjudged_alarms > run.alarms.length;
    return [
      div("halves", figureTable(faults, sides), faults.length > 0 && faultTable(faults, sides, context)),
      div("row chart-title", element("h3", {}, t("Alarms")), key),
      chartRoot,
      sides.some(isTruncated) &&
        paragraph(t("There were too many alarms to draw, so the later ones are left out."), "caveat"),
    ];
  }

  return { draw, show };
}

function falseAlarmRate({ real, false: falseCount, unjudged, false_a_day }) {
  if (false_a_day === null || (unjudged > 0 && real + falseCount === 0)) return t("Unknown");
  return unjudged > 0 ? t("At least {count}", { count: formatNumber(false_a_day, 2) }) : formatNumber(false_a_day, 2);
}

function alarmFacts({ alarms, start }, { furnace, zone }) {
  const alarmsUrl = pageUrl("/alarms", { furnace: furnace.id, from: dayText(start, zone) });
  const missedUrl = furnaceUrl(furnace.id, "logbook", { kind: "missed_fault" });
  return factList(
    [t("False alarms a day"), falseAlarmRate(alarms)],
    [t("Real / false"), `${alarms.real} / ${alarms.false}`],
    [t("Alarms without a verdict"), alarms.unjudged ? link(alarmsUrl, String(alarms.unjudged)) : "0"],
    [t("Missed faults"), alarms.missed ? link(missedUrl, String(alarms.missed)) : "0"],
    [t("Time in unconfirmed alarms"), orUnknown(alarms.alarm_share, formatPercent)],
  );
}
