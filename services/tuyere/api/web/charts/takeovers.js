// Marks the times at which one model took over from another. A jump there may come from the model, not the furnace.

import { element, inline } from "../dom.js";
import { formatMinute, toSeconds } from "../format.js";
import { t } from "../text.js";

// The shares of a chart's width that the labels need.
const FULL_LABEL_SHARE = 0.15;
const SHORT_LABEL_SHARE = 0.05;

/** The takeovers of one kind within a span, from a response of /takeovers. */
export const takeoversIn = (response, kind, { start, end }) =>
  (Array.isArray(response) ? response : []).filter(
    (each) => each.kind === kind && toSeconds(each.time) >= start && toSeconds(each.time) <= end,
  );

export const takeoverText = ({ number, time }, furnace) =>
  t("Model version {number} took over at {time}.", { number, time: formatMinute(toSeconds(time), furnace) });

/** A label is on the side of its own model's results. It is shortened or left out if there is no room. */
export function takeoverMarks(takeovers, { start, end }) {
  const shares = takeovers.map(({ time }) => (toSeconds(time) - start) / (end - start));
  return takeovers.map(({ number }, i) => {
    const room = (shares[i + 1] ?? 1) - shares[i];
    const name = room < FULL_LABEL_SHARE ? `v${number}` : t("Model v{number}", { number });
    const isNamed = room >= SHORT_LABEL_SHARE || i === takeovers.length - 1;
    const style = { left: `${100 * shares[i]}%` };
    return element("div", { className: "takeover", style }, isNamed && inline("", name));
  });
}

/** Whether more than one status model graded these spans. The response must also cover the time between them. */
export function indexScaleChanged(response, spans) {
  const all = takeoversIn(response, "status", { start: -Infinity, end: Infinity });
  const modelAt = (start) => all.findLast(({ time }) => toSeconds(time) <= start)?.model_id ?? all[0]?.previous_id;
  const modelIds = spans.flatMap(({ start, end }) => [
    modelAt(start),
    ...all.filter(({ time }) => toSeconds(time) > start && toSeconds(time) < end).map(({ model_id }) => model_id),
  ]);
  return new Set(modelIds).size > 1;
}
