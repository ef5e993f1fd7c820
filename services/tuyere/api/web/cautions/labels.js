// What every screen says of a caution: the furnace needs attention, but nobody is called.

import { deviationText, offTargetText, quoteClues, withUnit } from "../alarms/clues.js";
import { formatComparison } from "../format.js";
import { formatList, joinSentences, lowerFirst, t } from "../text.js";

export const CAUTION_SIGN = "!";

/** For a restless furnace, a clue holds the size of a signal's swings and not its value. */
function swing({ tag, actual, usual, unit }, label) {
  const [size, usualSize] = formatComparison(actual, usual);
  const values = { name: lowerFirst(label(tag)), size: withUnit(size, unit), usual: usualSize };
  return t("{name} swings by {size}, usually {usual}", values);
}

const causes = () => ({
  restless: { name: t("Restless"), meaning: t("The furnace is swinging more than usual."), told: swing },
  drifting: { name: t("Drifting"), meaning: t("The furnace is leaving its usual level."), told: deviationText },
  low_wind: { name: t("Low wind"), meaning: t("The wind is being held down."), told: deviationText },
  cooling: { name: t("Hearth cooling"), meaning: t("The casts are getting cold."), told: offTargetText },
  warming: { name: t("Hearth warming"), meaning: t("The casts are getting hot."), told: offTargetText },
});

export const causeName = ({ cause }) => causes()[cause].name;

/** Such as "Restless, Low wind". */
export const causeNames = (reasons) => formatList(reasons.map(causeName), reasons.length);

export const reasonEvidence = ({ cause, evidence }, label) => quoteClues(evidence, label, causes()[cause].told);

/** The values are those of the reason's peak, and must not pass for the present ones. */
export function reasonSentences(reason, label) {
  const evidence = reasonEvidence(reason, label);
  return joinSentences(causes()[reason.cause].meaning, evidence && t("At its worst: {evidence}.", { evidence }));
}

/** Whether it only says that a signal drifts, and one of these alarms is about that signal already. */
export function repeatsAlarm({ reasons }, alarms) {
  const alarmed = alarms.flatMap(({ diagnosis }) => diagnosis?.evidence ?? []).map(({ tag }) => tag);
  return reasons.every(({ cause, evidence }) => cause === "drifting" && alarmed.includes(evidence[0]?.tag));
}

/** Rounded down, so that no level reads 1.0 before a caution begins. */
export const levelText = (level) => (Math.floor(10 * level + 1e-9) / 10).toFixed(1);

/** Of a verdict, or a point of /verdicts. Its `state` stays normal under a caution, but the furnace is not called so. */
export const verdictState = ({ state, alarm, caution, caution_share }) =>
  alarm ? "alarm" : state === "normal" && (caution || caution_share > 0) ? "caution" : state;
