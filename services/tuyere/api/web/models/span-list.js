// A list of time spans that can be typed in.

import { button, element, persistent } from "../dom.js";
import { MAX_DATE, MINUTE, MIN_DATE, formatInputTime, parseTime } from "../format.js";
import { t } from "../text.js";

export const timeInput = (properties) =>
  element("input", {
    type: "datetime-local",
    required: true,
    min: `${MIN_DATE}T00:00`,
    max: `${MAX_DATE}T00:00`,
    ...properties,
  });

/** The span in two time inputs, or null if it is incomplete or ends before it starts. */
export function readSpan(from, to, zone) {
  const start = parseTime(from.value, zone);
  const end = parseTime(to.value, zone);
  return start !== null && end > start ? { start, end } : null;
}

/** The browser refuses to submit the form while a span ends before it starts. */
export function createSpanList(zone, onChange, afterRemoval) {
  const root = persistent(element("ol", { className: "spans" }));

  const read = (row) => readSpan(...row.querySelectorAll("input"), zone);

  /** Add a span, widened to whole minutes. Returns its first input. */
  function add({ start, end }) {
    const field = (ariaLabel, time) => timeInput({ ariaLabel, value: formatInputTime(time, zone), oninput: check });
    const from = field(t("Left out from"), start);
    const to = field(t("Left out to"), MINUTE * Math.ceil(end / MINUTE));
    const row = element("li", { className: "row" }, from, "–", to, button(t("Remove"), remove, { className: "minor" }));

    function check() {
      to.setCustomValidity(read(row) ? "" : t("The end must be after the start."));
      onChange();
    }

    function remove() {
      row.remove();
      onChange();
      afterRemoval();
    }

    root.append(row);
    return from;
  }

  return { root, add, count: () => root.childElementCount, spans: () => [...root.children].map(read).filter(Boolean) };
}
