// Finds the signals to which the active alarms and the caution point.
//
// A mark is `{ tone, sign, name, description, clues, signals }`. Its tone and sign are those of the banner.

import { cluesOf } from "../alarms/clues.js";
import { PRIORITY_STYLES, conditionName, isFoundByStatistic, isNamed } from "../alarms/labels.js";
import { isHourly } from "../alarms/limits.js";
import { CAUTION_SIGN, causeName } from "../cautions/labels.js";
import { largestFirst, sum } from "../math.js";
import { t } from "../text.js";
import { membersOf } from "./places.js";

// Every signal adds a little to an alarm, so only one with this share of the contributions is marked.
const MIN_SHARE = 0.2;
// The tags that show each of the monitor's own signals.
const SOURCES = {
  top_temperature_spread: ["top_temperature"],
  rod_travel: ["stockline"],
  soft_water_loss: ["soft_water_flow", "soft_water_return_flow"],
};

/** The marks, the most urgent first. Without a connection, nothing is known to be active. */
export function marksOf({ disconnected, furnace: { monitor, open_alarms } }) {
  if (disconnected) return [];
  const alarms = open_alarms.filter(({ limit }) => !limit || !isHourly(limit)).map(alarmMark);
  // Only the first reason is sure to be true now.
  const reason = monitor.caution && monitor.open_caution?.reasons[0];
  return reason ? [...alarms, cautionMark(reason)] : alarms;
}

function alarmMark(alarm) {
  const { tone, sign } = PRIORITY_STYLES[alarm.priority];
  const name = isNamed(alarm) ? conditionName(alarm.condition) : t("ALARM");
  const description = isNamed(alarm) ? t("ALARM: {condition}", { condition: name }) : name;
  const leading = isFoundByStatistic(alarm) ? leadingSignals(alarm.contributions) : [];
  const signals = alarm.limit ? [alarm.limit.tag] : [...new Set([...evidenceSignals(cluesOf(alarm)), ...leading])];
  return { tone: alarm.shelf ? "shelved" : tone, sign, name, description, clues: cluesOf(alarm), signals };
}

function cautionMark(reason) {
  const name = causeName(reason);
  const description = t("CAUTION: {cause}", { cause: name });
  const clues = reason.evidence;
  return { tone: "caution", sign: CAUTION_SIGN, name, description, clues, signals: evidenceSignals(clues) };
}

/** The hearth's evidence lists every analysis. After the first, which leads, only those outside their band count. */
function evidenceSignals(clues) {
  const isInBand = ({ actual, band }) => band && band[0] <= actual && actual <= band[1];
  return clues.filter((clue, i) => i === 0 || !isInBand(clue)).map(({ tag }) => tag);
}

/** The largest contribution, and any other with a large share. */
function leadingSignals(contributions) {
  const positive = largestFirst(contributions).filter(([, value]) => value > 0);
  const total = sum(positive.map(([, value]) => value));
  return positive.filter(([, value], i) => i === 0 || value >= MIN_SHARE * total).map(([signal]) => signal);
}

/** Which of some tags show a signal. The monitor watches a family as one, so its signal points to every member. */
export function tagsShowing(signal, tags) {
  return (SOURCES[signal] ?? [signal]).flatMap((source) => {
    const members = membersOf(source, tags);
    // A mean says nothing of the spread or the travel of its members.
    const isShown = tags.includes(source) && (source === signal || !members.length);
    return isShown ? [source, ...members] : members;
  });
}

/** The tags to mark. If only some members of a family are unusual, only those are marked, which shows the side. */
export function markedTags({ signals }, tags, isUnusual) {
  return signals.flatMap((signal) => {
    const shown = tagsShowing(signal, tags);
    const members = shown.filter((tag) => tag !== signal);
    return members.some(isUnusual) ? shown.filter((tag) => tag === signal || isUnusual(tag)) : shown;
  });
}
