// Spans of time as rows that can be typed in.

import { button, element, persistent } from "../dom.js";
import { MINUTE, formatInputTime, parseTime } from "../format.js";
import { t } from "../text.js";

export const timeInput = (properties) =>
  element("input", {
    type: "datetime-local",
    required: true,
    min: "1970-01-02T00:00",
    max: "2198-12-31T00:00",
    ...properties,
  });

/** `changed()` hears of each change. The browser itself stops a form that has a span which ends before it starts. */
export function createSpanList(zone, changed, afterRemoval) {
  const root = persistent(element("ol", { className: "spans" }));

  function read(row) {
    const [start, end] = [...row.querySelectorAll("input")].map(({ value }) => parseTime(value, zone));
    return start !== null && end > start ? { start, end } : null;
  }

  /** It is widened to whole minutes. Returns its first field. */
  function add({ start, end }) {
    const field = (ariaLabel, time) => timeInput({ ariaLabel, value: formatInputTime(time, zone), oninput: check });
    const [from, to] = [field(t("Left out from"), start), field(t("Left out to"), MINUTE * Math.ceil(end / MINUTE))];
    const row = element("li", { className: "row" }, from, "–", to, button(t("Remove"), remove, { className: "minor" }));

    function check() {
      to.setCustomValidity(read(row) ? "" : t("The end must be after the start."));
      changed();
    }

    function remove() {
      row.remove();
      changed();
      afterRemoval();
    }

    root.append(row);
    return from;
  }

  return { root, add, count: () => root.childElementCount, spans: () => [...root.children].map(read).filter(Boolean) };
}
