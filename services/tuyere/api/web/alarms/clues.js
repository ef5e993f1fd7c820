// An alarm's evidence as text. A clue is one signal's `{ tag, actual, usual, unit, usual_at_full_wind, band }`.

import { formatComparison, withUnit } from "../format.js";
import { largestFirst } from "../math.js";
import { formatList, joinClauses, lowerFirst, t } from "../text.js";
import { isHearthAlarm } from "./labels.js";
import { breachText } from "./limits.js";

const MAX_QUOTED = 2;
const MAX_NAMED = 3;

export const cluesOf = ({ diagnosis }) => diagnosis?.evidence ?? [];

/** The usual value. If it is adjusted for the wind, the text also gives the value at full wind. */
export function usualText({ tag, actual, usual, usual_at_full_wind: full }, unit = "") {
  const text = withUnit(formatComparison(actual, usual)[1], unit);
  if (full == null) return text;
  const values = { usual: text, full: formatComparison(actual, full)[1] };
  // A lower top pressure raises the usual pressure drop. Less wind alone would not explain that.
  return tag === "pressure_drop" && usual > full
    ? t("{usual} at this wind and top pressure; {full} at full wind", values)
    : t("{usual} at this wind; {full} at full wind", values);
}

function compareClue(clue, label) {
  const [actual, , difference] = formatComparison(clue.actual, clue.usual);
  const name = lowerFirst(label(clue.tag));
  return { name, actual: withUnit(actual, clue.unit), sign: difference[0], by: difference.slice(1) };
}

/** Describe a clue about the hearth, whose `usual` is its target. */
export function offTargetText(clue, label) {
  const values = compareClue(clue, label);
  if (values.sign === "+") return t("{name} {actual}, {by} above target", values);
  if (values.sign === "−") return t("{name} {actual}, {by} below target", values);
  return t("{name} {actual}, on target", values);
}

/** Such as "pressure drop 236 kPa, 76 above usual". */
export function deviationText(clue, label) {
  const values = compareClue(clue, label);
  const texts = {
    "+": t("{name} {actual}, {by} above usual", values),
    "−": t("{name} {actual}, {by} below usual", values),
  };
  const text = texts[values.sign] ?? t("{name} {actual}, as usual", values);
  if (clue.usual_at_full_wind == null) return text;
  return t("{departure} (usual {usual})", { departure: text, usual: usualText(clue, clue.unit) });
}

/** The first few clues, each described by `describe(clue, label)`. */
export const quoteClues = (clues, label, describe) =>
  joinClauses(clues.slice(0, MAX_QUOTED).map((clue) => describe(clue, label)));

/** The evidence for a table's cell. The published methods give no values, so only their leading signals are named. */
export function alarmEvidence(alarm, label) {
  if (alarm.limit) return breachText(alarm);
  const quoted = quoteClues(cluesOf(alarm), label, isHearthAlarm(alarm) ? offTargetText : deviationText);
  const leading = largestFirst(alarm.contributions).slice(0, MAX_NAMED);
  return quoted || formatList(leading.map(([tag]) => label(tag)));
}

/** The evidence as a sentence. It says that the values are from the peak, so that nobody reads them as current. */
export function alarmSentence(alarm, label) {
  const evidence = alarmEvidence(alarm, label);
  if (!evidence) return null;
  return alarm.limit || cluesOf(alarm).length
    ? t("At its worst: {evidence}.", { evidence })
    : t("Main signals: {tags}.", { tags: evidence });
}
