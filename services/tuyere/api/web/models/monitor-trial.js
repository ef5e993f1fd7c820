// Two fault monitors' back-tests, side by side. A side is `{ name, trial }`, and the version in view comes first.

import { conditionName } from "../alarms/labels.js";
import { legend } from "../charts/legend.js";
import { createTimeline } from "../charts/timeline.js";
import { div, element, link, paragraph, persistent } from "../dom.js";
import { formatDuration, formatNumber, formatPercent, toSeconds } from "../format.js";
import { alarmUrl } from "../router.js";
import { t } from "../text.js";
import { table } from "../widgets.js";
import { timeText } from "./labels.js";
import { sideBySide } from "./side-by-side.js";

// Heights tell them apart as well as colours do.
const roles = () => ({
  fault: { text: t("At a fault"), colour: "ink", height: 0.8 },
  false: { text: t("False alarm"), colour: "amber-ink", height: 0.55 },
  unjudged: { text: t("No verdict"), colour: "series-5", height: 0.3 },
});

export function monitorDoubts({ faults, candidate, active }) {
  const isUnjudged = !faults.length && !candidate.false_alarms && !active?.false_alarms;
  return [
    candidate.judged_h === 0 && t("It could judge none of this period, so its lack of alarms means nothing."),
    candidate.missed > 0 &&
      t("Confirmed faults that it missed: {missed} of {count}.", { missed: candidate.missed, count: faults.length }),
    isUnjudged
      ? t("There are no verdicts to go by in this period, so it is unknown which alarms are right.")
      : !faults.length && t("No fault was confirmed in this period, so it is unknown whether it catches faults."),
  ];
}

const knownShare = (share) => (share == null ? t("Unknown") : formatPercent(share));

const warningText = (length) =>
  length > 0 && paragraph(t("Warned {length} before", { length: formatDuration(length) }), "note");

function delayText(delay) {
  if (delay === null) return element("strong", {}, t("No new alarm"));
  if (delay === 0) return t("At the same time");
  const length = formatDuration(Math.abs(delay));
  return delay < 0 ? t("{length} earlier", { length }) : t("{length} later", { length });
}

function faultTable(faults, sides, { furnace, zone }) {
  const fault = ([, { start, condition }]) =>
    link(
      alarmUrl({ furnace: furnace.id, id: Math.floor(toSeconds(start)) }),
      `${timeText(start, zone)} · ${conditionName(condition)}`,
    );
  const delay = ({ name, trial }) => ({
    header: name,
    className: "number",
    cell: ([i]) => [delayText(trial.delays_s[i]), warningText(trial.warnings_s?.[i])],
  });
  return div(
    "faults",
    table([{ header: t("Confirmed fault"), cell: fault }, ...sides.map(delay)], [...faults.entries()]),
    paragraph(t("Each model's alarm is timed against the one that the control room had."), "note"),
    sides.some(({ trial }) => trial.warnings_s?.some(Boolean)) &&
      paragraph(t("A warning is a caution or an alarm that stood without a break until then."), "note"),
  );
}

export function createMonitorTrial(group) {
  const holder = persistent(div("charts"));
  const chart = createTimeline(holder, group);

  function draw({ faults }, sides, view) {
    const interval = (start, end, look) => ({
      start: toSeconds(start),
      end: end ? toSeconds(end) : view.span.end,
      ...look,
    });
    const confirmed = faults.map(({ start, end, condition }) =>
      interval(start, end, { text: conditionName(condition), colour: "alarm", height: 0.8 }),
    );
    const lanes = sides.map(({ name, trial }) => ({
      name,
      intervals: trial.alarms.map(({ raised_at, ended_at, role }) => interval(raised_at, ended_at, roles()[role])),
    }));
    const summary = t("Each model's alarms on a time line, under the confirmed faults");
    chart.draw({ lanes: [{ name: t("Confirmed faults"), intervals: confirmed }, ...lanes], summary }, view);
  }

  function show({ faults }, sides, context) {
    const ofFaults = (name) => (trial) =>
      faults.length ? t("{part} of {whole}", { part: trial[name], whole: faults.length }) : t("Unknown");
    const isJudged = faults.length > 0 || sides.some(({ trial }) => trial.false_alarms > 0);
    const figures = [
      [t("Confirmed faults caught"), ofFaults("caught")],
      sides.some(({ trial }) => trial.already_in_alarm) && [t("Came while in alarm"), ofFaults("already_in_alarm")],
      [t("Confirmed faults missed"), ofFaults("missed")],
      [t("Alarms outside confirmed faults"), (trial) => String(trial.false_alarms + trial.unjudged_alarms)],
      [t("Of those, judged false"), ({ false_alarms }) => (isJudged ? String(false_alarms) : t("Unknown"))],
      [t("Of those, without a verdict"), ({ unjudged_alarms }) => String(unjudged_alarms)],
      [t("Time in alarm, outside faults"), ({ alarm_share }) => knownShare(alarm_share)],
      [t("Cautions"), ({ cautions }) => (cautions == null ? t("Unknown") : String(cautions))],
      [t("Time in caution, outside faults"), ({ caution_share }) => knownShare(caution_share)],
      [t("Hours judged"), ({ judged_h }) => formatNumber(judged_h, 3)],
    ];
    const isCut = ({ trial }) => trial.false_alarms + trial.unjudged_alarms > trial.alarms.length;
    return [
      div("halves", sideBySide(figures, sides), faults.length > 0 && faultTable(faults, sides, context)),
      div(
        "row chart-title",
        element("h3", {}, t("Alarms")),
        legend(
          [t("Confirmed fault"), "block", "alarm"],
          ...Object.entries(roles()).map(([role, { text, colour }]) => [text, `block ${role}`, colour]),
        ),
      ),
      holder,
      sides.some(isCut) &&
        paragraph(t("There were too many alarms to draw, so the later ones are left out."), "caveat"),
    ];
  }

  return { draw, show };
}
