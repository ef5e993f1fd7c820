// Where one model took over from another. A step in a chart there may be the model's doing, and not the furnace's.

import { element } from "../dom.js";
import { formatMinute, toSeconds } from "../format.js";
import { t } from "../text.js";

// Shares of a chart's width.
const WHOLE_NAME = 0.15;
const SHORT_NAME = 0.05;

/** Those of a kind within the span, from an answer of /takeovers. */
export const takeoversIn = (response, kind, { start, end }) =>
  (Array.isArray(response) ? response : []).filter(
    (each) => each.kind === kind && toSeconds(each.time) >= start && toSeconds(each.time) <= end,
  );

export const takeoverText = ({ number, time }, furnace) =>
  t("Model version {number} took over at {time}.", { number, time: formatMinute(toSeconds(time), furnace) });

/** A name stands on the side of its own results, and is shortened or left out where there is no room for it. */
export function takeoverMarks(takeovers, { start, end }) {
  const shares = takeovers.map(({ time }) => (toSeconds(time) - start) / (end - start));
  return takeovers.map(({ number }, i) => {
    const room = (shares[i + 1] ?? 1) - shares[i];
    const name = room < WHOLE_NAME ? `v${number}` : t("Model v{number}", { number });
    const isNamed = room >= SHORT_NAME || i === takeovers.length - 1;
    const style = { left: `${100 * shares[i]}%` };
    return element("div", { className: "takeover", style }, isNamed && element("span", {}, name));
  });
}

/** Whether more than one status model graded some spans. The answer must cover them and the time between them. */
export function indexScaleChanged(response, spans) {
  const all = takeoversIn(response, "status", { start: -Infinity, end: Infinity });
  const after = (start) => all.findLast(({ time }) => toSeconds(time) <= start)?.model_id ?? all[0]?.previous_id;
  const graders = spans.flatMap(({ start, end }) => [
    after(start),
    ...all.filter(({ time }) => toSeconds(time) > start && toSeconds(time) < end).map(({ model_id }) => model_id),
  ]);
  return new Set(graders).size > 1;
}
