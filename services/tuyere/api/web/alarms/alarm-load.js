// How heavily alarms weigh on the operators, beside ISA-18.2's guides.

import { div, element, paragraph } from "../dom.js";
import { formatDuration, formatNumber } from "../format.js";
import { displayName, formatList, t } from "../text.js";
import { chip } from "../widgets.js";
import { conditionName } from "./labels.js";

/** Each is its name, its value, the guide in words, and the most that the guide allows. */
const figures = (load) => [
  [t("Alarms an hour"), load.per_hour, t("Guide: up to 6, from all systems"), 6],
  [t("Most in 10 minutes"), load.most_in_10_min, t("Guide: up to 10"), 10],
  [t("Floods"), load.floods, t("Guide: none"), 0],
  [t("Chattering"), load.chattering, t("Guide: none"), 0],
  [t("Stood over 24 h"), load.long_standing, t("Guide: fewer than 5"), 4],
  [t("Never acknowledged"), load.never_acknowledged, t("Of {count} raised", { count: load.alarms })],
];

function figure(name, value, guide, isOver) {
  const over = isOver && chip(`! ${t("Over")}`, "amber");
  return div(
    "",
    element("dt", {}, name),
    element("dd", {}, element("strong", {}, value), over, paragraph(guide, "note")),
  );
}

export function alarmLoadFigures(load) {
  const counts = (counted, name) =>
    formatList(
      Object.entries(counted).map(([key, count]) => `${name(key)} ${count}`),
      8,
    );
  const waited = load.median_acknowledgement_s;
  return [
    element(
      "dl",
      { className: "load" },
      figures(load).map(([name, value, guide, most]) => figure(name, formatNumber(value, 2), guide, value > most)),
      figure(t("Time to acknowledge"), waited === null ? "–" : formatDuration(waited), t("Median")),
      figure(t("Real / false"), `${load.real} / ${load.false}`, t("By operators' verdicts")),
    ),
    load.alarms > 0 &&
      paragraph(
        t("By priority: {priorities}. By condition: {conditions}.", {
          priorities: counts(load.by_priority, displayName),
          conditions: counts(load.by_condition, conditionName),
        }),
        "note",
      ),
  ];
}

export const alarmLoadRows = (load) => [
  [t("Figure"), t("Value"), t("Note")],
  ...figures(load).map((row) => row.slice(0, 3)),
  [t("Time to acknowledge"), load.median_acknowledgement_s, `${t("Median")}, s`],
  [t("Real"), load.real, t("By operators' verdicts")],
  [t("False alarm"), load.false, t("By operators' verdicts")],
];
