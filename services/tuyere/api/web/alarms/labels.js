// The names, signs and order of alarms, which every screen shares.

import { HEARTH_CONDITIONS, PRIORITIES } from "/constants.js";
import { afterwardsText } from "../afterwards.js";
import { inline } from "../dom.js";
import { toSeconds } from "../format.js";
import { displayName, t } from "../text.js";
import { chip } from "../widgets.js";

export const PRIORITY_STYLES = {
  high: { sign: "▲", tone: "alarm" },
  medium: { sign: "◆", tone: "amber" },
  low: { sign: "●", tone: "amber" },
};

const STATES_BY_URGENCY = ["unacknowledged", "acknowledged", "returned", "shelved"];

/** A higher priority has a higher rank. */
export const priorityRank = ({ priority }) => PRIORITIES.indexOf(priority);

export const conditionName = (condition) =>
  condition === "unrecognised" ? t("Unrecognised condition") : displayName(condition);

export const isHearthAlarm = ({ condition }) => HEARTH_CONDITIONS.includes(condition);

/** Slips and hearth alarms are found by their own rules, so D² and its contributions do not explain them. */
export const isFoundByStatistic = (alarm) => !isHearthAlarm(alarm) && alarm.condition !== "slip";

export const awaitsAcknowledgement = ({ state }) => state === "unacknowledged" || state === "returned";

/** Whether an alarm is open, and neither shelved nor suppressed. */
export const isActive = ({ state }) => state === "unacknowledged" || state === "acknowledged";

export const worstFirst = (alarms) =>
  alarms.toSorted(
    (a, b) =>
      isActive(b) - isActive(a) ||
      priorityRank(b) - priorityRank(a) ||
      STATES_BY_URGENCY.indexOf(a.state) - STATES_BY_URGENCY.indexOf(b.state) ||
      toSeconds(b.raised_at) - toSeconds(a.raised_at),
  );

export const stateName = (alarm) =>
  afterwardsText(alarm) ?? (alarm.state === "returned" ? t("Ended, unacknowledged") : displayName(alarm.state));

/** Whether a current verdict confirms a furnace's alarm. An alarm also stays open while there is no data. */
export const hasFreshAlarm = ({ monitor }) => Boolean(monitor?.alarm) && !monitor.stale_because;

export const foundLateText = ({ found_late }) => found_late && t("Found late");

/** The chip is coloured only while the alarm is active. */
export function priorityChip(alarm) {
  const { sign, tone } = PRIORITY_STYLES[alarm.priority];
  return chip(`${sign} ${displayName(alarm.priority)}`, isActive(alarm) ? tone : "");
}

/** An unacknowledged alarm gets bold text and a blinking mark, so that it stands out without colour. */
export const stateMark = (alarm) => inline(awaitsAcknowledgement(alarm) ? "awaiting" : "", stateName(alarm));

/** How an alarm ended. Only "cleared" means that the trouble was over. */
export function endingText({ ended_by }) {
  if (ended_by === "normal") return t("cleared");
  if (ended_by === "alarm") return t("replaced by another alarm");
  return t("monitoring stopped: {state}", { state: displayName(ended_by ?? "stale").toLowerCase() });
}

export const verdictName = (condition) =>
  condition ? t("Real: {condition}", { condition: conditionName(condition) }) : t("False alarm");
