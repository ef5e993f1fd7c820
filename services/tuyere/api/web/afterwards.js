// The words for results that were found afterwards, by scoring the stored past. Nobody saw them at the time.

import { formatDuration, toSeconds } from "./format.js";
import { sum } from "./math.js";
import { joinSentences, t } from "./text.js";

export const isInTraining = ({ afterwards }) => afterwards === "in_training";
export const totalSeconds = (spans) => sum(spans.map(({ start, end }) => toSeconds(end) - toSeconds(start)));
const totalLength = (spans) => formatDuration(totalSeconds(spans));

/** The mark of a result or of a span. Null for what was shown live. */
export function afterwardsText(item) {
  if (!item?.afterwards) return null;
  return isInTraining(item) ? t("Found afterwards, in training") : t("Found afterwards, out of training");
}

/** The span of a response's `found_afterwards` that holds a time, if any does. */
export const pastSpanAt = ({ found_afterwards = [] }, time) =>
  found_afterwards.find(({ start, end }) => toSeconds(start) < time && time <= toSeconds(end));

/** A table's column, for CSV files only. */
export const afterwardsColumn = () => ({ header: t("Found afterwards"), csv: afterwardsText });

/** What an alarm's mark means, in full. */
export const afterwardsExplanation = (alarm) =>
  joinSentences(
    t("This alarm was found afterwards, in stored history, so nobody was called."),
    isInTraining(alarm)
      ? t("It lies in its model's training period.")
      : t("It lies outside its model's training period."),
    t("A verdict on it counts like any other."),
  );

/** A sentence each on how much of a period's monitoring and grading was done afterwards. */
export function afterwardsCaveats({ found_afterwards = [] }) {
  const sentences = {
    monitor: (length) => t("For {length}, the states, cautions and alarms were found afterwards.", { length }),
    status: (length) => t("For {length}, the grades were found afterwards.", { length }),
  };
  return Object.entries(sentences).flatMap(([kind, sentence]) => {
    const spans = found_afterwards.filter((span) => span.kind === kind);
    return spans.length ? [joinSentences(sentence(totalLength(spans)), trainingText(spans))] : [];
  });
}

function trainingText(spans) {
  const learned = spans.filter(isInTraining);
  if (!learned.length) return t("The model was not trained on that time.");
  if (learned.length === spans.length) return t("The model was trained on that time.");
  return t("The model was trained on {length} of it.", { length: totalLength(learned) });
}
