// Evidence in the furnace's own terms. A clue is `{ tag, actual, usual, unit, usual_at_full_wind, band }`.

import { formatComparison, largestFirst } from "../format.js";
import { formatList, joinClauses, lowerFirst, t } from "../text.js";
import { isHearthAlarm } from "./labels.js";

const MOST_QUOTED = 2;
const MOST_NAMED = 3;

export const withUnit = (figure, unit) => `${figure} ${unit}`.trim();

/** The usual value, and for one that is adjusted for the wind, also what it is at full wind. */
export function usualText({ tag, actual, usual, usual_at_full_wind: full }, unit = "") {
  const shown = withUnit(formatComparison(actual, usual)[1], unit);
  if (full == null) return shown;
  const values = { usual: shown, full: formatComparison(actual, full)[1] };
  // A cut of the top pressure raises the usual pressure drop, which less wind alone would not explain.
  return tag === "pressure_drop" && usual > full
    ? t("{usual} at this wind and top pressure; {full} at full wind", values)
    : t("{usual} at this wind; {full} at full wind", values);
}

export function bandText({ band }) {
  if (!band) return null;
  const [low, high] = formatComparison(...band);
  return t("{low} to {high}", { low, high });
}

const figures = (clue, label) => {
  const [actual, , difference] = formatComparison(clue.actual, clue.usual);
  const name = lowerFirst(label(clue.tag));
  return { name, actual: withUnit(actual, clue.unit), side: difference[0], by: difference.slice(1) };
};

/** The hearth is judged against its target, which is what its clues have as `usual`. */
export function offTargetText(clue, label) {
  const values = figures(clue, label);
  const texts = {
    "+": t("{name} {actual}, {by} over the target", values),
    "−": t("{name} {actual}, {by} under the target", values),
  };
  return texts[values.side] ?? t("{name} {actual}, on target", values);
}

/** Such as "pressure drop 236 kPa, 76 over". */
export function deviationText(clue, label) {
  const values = figures(clue, label);
  const texts = {
    "+": t("{name} {actual}, {by} over", values),
    "−": t("{name} {actual}, {by} under", values),
  };
  const text = texts[values.side] ?? t("{name} {actual}, as usual", values);
  if (clue.usual_at_full_wind == null) return text;
  return t("{departure} (usual {usual})", { departure: text, usual: usualText(clue, clue.unit) });
}

/** The first few clues, each as `told(clue, label)` puts it. */
export const quoteClues = (clues, label, told) =>
  joinClauses(clues.slice(0, MOST_QUOTED).map((clue) => told(clue, label)));

const leadingNames = ({ contributions }, label) =>
  formatList(
    largestFirst(contributions)
      .slice(0, MOST_NAMED)
      .map(([tag]) => label(tag)),
  );

/** For a table. The published methods give no values, so their leading signals are only named. */
export const alarmEvidence = (alarm, label) =>
  quoteClues(alarm.diagnosis?.evidence ?? [], label, isHearthAlarm(alarm) ? offTargetText : deviationText) ||
  leadingNames(alarm, label);

/** The values are those of the alarm's peak, and must not pass for the present ones. */
export function alarmSentence(alarm, label) {
  const evidence = alarmEvidence(alarm, label);
  if (!evidence) return null;
  return alarm.diagnosis?.evidence.length
    ? t("At its worst: {evidence}.", { evidence })
    : t("Shown most by: {tags}.", { tags: evidence });
}
