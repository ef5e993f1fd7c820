// The operators' alarm load, compared with the guide values of ISA-18.2.

import { FLOOD_COUNT, LONG_STANDING_S } from "/constants.js";
import { downloadCsv } from "../csv.js";
import { button, element, paragraph, strong } from "../dom.js";
import { HOUR, formatDateMinute, formatDuration, formatNumber, toSeconds } from "../format.js";
import { displayName, formatList, t } from "../text.js";
import { chip, definition, panel } from "../widgets.js";
import { conditionName } from "./labels.js";

const MAX_PER_HOUR = 6;
const LONG_STANDING_LIMIT = 5;

/** Each is `[name, value, note, the highest value that the guide allows]`. */
function loadCounts(load) {
  const perHourGuide = t("Guide: up to {count}, from all systems", { count: MAX_PER_HOUR });
  const longStanding = t("Open for over {hours} h", { hours: LONG_STANDING_S / HOUR });
  const longStandingGuide = t("Guide: fewer than {count}", { count: LONG_STANDING_LIMIT });
  return [
    [t("Alarms per hour"), load.per_hour, perHourGuide, MAX_PER_HOUR],
    [t("Most in 10 minutes"), load.most_in_10_min, t("Guide: up to {count}", { count: FLOOD_COUNT }), FLOOD_COUNT],
    [t("Floods"), load.floods, t("Guide: none"), 0],
    [t("Chattering"), load.chattering, t("Guide: none"), 0],
    [longStanding, load.long_standing, longStandingGuide, LONG_STANDING_LIMIT - 1],
    [t("Never acknowledged"), load.never_acknowledged, t("Of {count} raised", { count: load.alarms })],
  ];
}

function figure(name, value, note, isTooHigh) {
  return definition(name, [strong(value), isTooHigh && chip(`! ${t("Too high")}`, "amber"), paragraph(note, "note")]);
}

function breakdownText({ by_priority, by_condition }) {
  function list(counts, nameOf) {
    const texts = Object.entries(counts).map(([key, count]) => `${nameOf(key)} ${count}`);
    return formatList(texts, texts.length);
  }
  const values = { priorities: list(by_priority, displayName), conditions: list(by_condition, conditionName) };
  return t("By priority: {priorities}. By condition: {conditions}.", values);
}

const loadCsvRows = (load) => [
  [t("Figure"), t("Value"), t("Note")],
  ...loadCounts(load).map((row) => row.slice(0, 3)),
  [t("Time to acknowledge"), load.median_acknowledgement_s, `${t("Median")}, s`],
  [t("Real"), load.real, t("By operators' verdicts")],
  [t("False alarm"), load.false, t("By operators' verdicts")],
];

export function alarmLoadPanel(load, { zone }) {
  const [from, to] = [load.start, load.end].map((time) => formatDateMinute(toSeconds(time), zone));
  const waitS = load.median_acknowledgement_s;
  const figures = [
    loadCounts(load).map(([name, value, note, max]) => figure(name, formatNumber(value, 2), note, value > max)),
    figure(t("Time to acknowledge"), waitS === null ? "–" : formatDuration(waitS), t("Median")),
    figure(t("Real / false"), `${load.real} / ${load.false}`, t("By operators' verdicts")),
  ];
  const save = () => downloadCsv("tuyere-alarm-load.csv", loadCsvRows(load));
  const tools = button(t("Export CSV"), save, { className: "minor" });
  return panel(
    { title: t("Alarm load"), note: t("{from} to {to}, against ISA-18.2", { from, to }), tools },
    element("dl", { className: "load" }, figures),
    load.alarms > 0 && paragraph(breakdownText(load), "note"),
  );
}
