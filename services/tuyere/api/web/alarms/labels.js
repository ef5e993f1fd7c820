// What every screen calls an alarm, and how they are ranked.

import { element } from "../dom.js";
import { toSeconds } from "../format.js";
import { displayName, t } from "../text.js";
import { chip } from "../widgets.js";

export const CONDITIONS = [
  "hanging",
  "slip",
  "channeling",
  "cold_hearth",
  "hot_hearth",
  "low_stockline",
  "water_leak",
  "unrecognised",
];

export const PRIORITY_STYLES = {
  high: { rank: 0, sign: "▲", tone: "alarm" },
  medium: { rank: 1, sign: "◆", tone: "amber" },
  low: { rank: 2, sign: "●", tone: "amber" },
};

const URGENCY = ["unacknowledged", "acknowledged", "returned", "shelved"];

export const conditionName = (condition) =>
  condition === "unrecognised" ? t("Unrecognised condition") : displayName(condition);

/** These are found in the casts. */
export const isHearthAlarm = ({ condition }) => condition === "cold_hearth" || condition === "hot_hearth";

/** A slip and the hearth are found by rules of their own, so D² and its contributions say nothing of them. */
export const isFoundByStatistic = (alarm) => !isHearthAlarm(alarm) && alarm.condition !== "slip";

export const awaitsAcknowledgement = ({ state }) => state === "unacknowledged" || state === "returned";
export const isActive = ({ state }) => state === "unacknowledged" || state === "acknowledged";

export const worstFirst = (alarms) =>
  alarms.toSorted(
    (a, b) =>
      isActive(b) - isActive(a) ||
      PRIORITY_STYLES[a.priority].rank - PRIORITY_STYLES[b.priority].rank ||
      URGENCY.indexOf(a.state) - URGENCY.indexOf(b.state) ||
      toSeconds(b.raised_at) - toSeconds(a.raised_at),
  );

export const stateName = ({ state }) => (state === "returned" ? t("Over, unacknowledged") : displayName(state));

/** An alarm stands while the data is away, but then nobody knows whether the trouble does. */
export const hasFreshAlarm = ({ monitor }) => Boolean(monitor?.alarm) && !monitor.stale_because;

export const foundLateText = ({ found_late }) => found_late && t("Found late");

/** Coloured only while the alarm stands. */
export function priorityChip(alarm) {
  const { sign, tone } = PRIORITY_STYLES[alarm.priority];
  return chip(`${sign} ${displayName(alarm.priority)}`, isActive(alarm) ? tone : "");
}

/** What awaits acknowledgement is told by weight and a mark that blinks, so not by colour. */
export const stateMark = (alarm) =>
  element("span", { className: awaitsAcknowledgement(alarm) ? "awaiting" : "" }, stateName(alarm));

/** Only "cleared" says that the trouble was over. */
export function endingText({ ended_by }) {
  if (ended_by === "normal") return t("cleared");
  if (ended_by === "alarm") return t("replaced by another alarm");
  return t("lost sight: {state}", { state: displayName(ended_by ?? "stale").toLowerCase() });
}

export const verdictName = (condition) =>
  condition ? t("Real: {condition}", { condition: conditionName(condition) }) : t("False alarm");
