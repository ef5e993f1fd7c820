// The texts of cautions, which every screen shares. A caution asks for attention, but is not an alarm.

import { CAUTION_LIMIT } from "/constants.js";
import { cluesOf, deviationText, offTargetText, quoteClues } from "../alarms/clues.js";
import { formatComparison, withUnit } from "../format.js";
import { formatList, joinSentences, lowerFirst, t } from "../text.js";

export const CAUTION_SIGN = "!";

/** For a restless furnace, a clue holds the size of a signal's swings and not its value. */
function swingText({ tag, actual, usual, unit }, label) {
  const [size, usualSize] = formatComparison(actual, usual);
  const values = { name: lowerFirst(label(tag)), size: withUnit(size, unit), usual: usualSize };
  return t("{name} swings by {size}, usually {usual}", values);
}

const causes = () => ({
  restless: { name: t("Restless"), meaning: t("The furnace is swinging more than usual."), describeClue: swingText },
  drifting: {
    name: t("Drifting"),
    meaning: t("A signal is moving away from its usual level."),
    describeClue: deviationText,
  },
  low_wind: { name: t("Low wind"), meaning: t("The wind is being kept low."), describeClue: deviationText },
  cooling: { name: t("Hearth cooling"), meaning: t("The casts are getting cold."), describeClue: offTargetText },
  warming: { name: t("Hearth warming"), meaning: t("The casts are getting hot."), describeClue: offTargetText },
});

export const causeName = ({ cause }) => causes()[cause].name;

/** Such as "Restless, Low wind". */
export const causeNames = (reasons) => formatList(reasons.map(causeName), reasons.length);

export const reasonEvidence = ({ cause, evidence }, label) => quoteClues(evidence, label, causes()[cause].describeClue);

/** A reason as sentences. They say that the values are from the peak, so that nobody reads them as current. */
export function reasonSentences(reason, label) {
  const evidence = reasonEvidence(reason, label);
  return joinSentences(causes()[reason.cause].meaning, evidence && t("At its worst: {evidence}.", { evidence }));
}

/** Whether a caution only reports drift in a signal that one of these alarms already shows. */
export function repeatsAlarm({ reasons }, alarms) {
  const alarmed = alarms.flatMap(cluesOf).map(({ tag }) => tag);
  return reasons.every(({ cause, evidence }) => cause === "drifting" && alarmed.includes(evidence[0]?.tag));
}

export const levelHint = () => t("0 is calm, and a caution begins at {limit}.", { limit: CAUTION_LIMIT });

/** Rounded down, so that the level shows 1.0 only once a caution begins. */
export const levelText = (level) => (Math.floor(10 * level + 1e-9) / 10).toFixed(1);

/** The state to show for a verdict or a point of /verdicts. During a caution, its own `state` is still "normal". */
export function verdictState({ state, alarm, caution, caution_share }) {
  if (alarm) return "alarm";
  return state === "normal" && (caution || caution_share > 0) ? "caution" : state;
}
