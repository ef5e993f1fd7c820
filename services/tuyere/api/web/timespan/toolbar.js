// Choosing the span. Whatever dragging on a chart does can be done here by keyboard or touch.

import { button, div, element, paragraph } from "../dom.js";
import { DAY, HOUR, MINUTE, formatAge, formatDateTime, toIso, toSeconds } from "../format.js";
import { t } from "../text.js";
import { openTimesDialog } from "./dialog.js";

function lengthName(length) {
  if (length > DAY) return t("{count} d", { count: length / DAY });
  return length >= HOUR ? t("{count} h", { count: length / HOUR }) : t("{count} min", { count: length / MINUTE });
}

/** `2024-05-01 08:00 to 20:00`, with no more than tells the two apart. */
export function formatSpan({ start, end }, zone) {
  const [from, to] = [start, end].map((time) => formatDateTime(time, zone).slice(0, end - start < HOUR ? 19 : 16));
  return t("{from} to {to}", { from, to: to.replace(from.slice(0, 11), "") });
}

function standing({ span, disconnected, now }) {
  if (disconnected) return t("Not updating");
  if (span.fixed) return span.end > now ? t("Fixed period") : t("Past, {age}", { age: formatAge(span.end, now) });
  return span.live ? t("Up to now") : t("End of the data, {age}", { age: formatAge(span.end, now) });
}

/** `zoom(start, end)` and `go(change)` move it, and `tools` stand at its far end. */
export function spanToolbar(view, { presets, shortest, zoom, setQuery, tools }) {
  const { span, furnace, zone, route } = view;
  const { start, end, length } = span;
  const group = (ariaLabel, ...buttons) => element("div", { className: "group", role: "group", ariaLabel }, buttons);
  const toggle = (text, pressed, onclick) => button(text, onclick, { ariaPressed: String(pressed) });
  const sign = (text, name, onclick, idle = false) =>
    button(text, idle ? null : onclick, {
      ariaLabel: name,
      title: name,
      ariaDisabled: String(idle),
      className: "sign",
    });
  const move = (from, to) => () => zoom(start + from * length, end + to * length);
  const preset = (each) =>
    toggle(lengthName(each), each === length, () =>
      span.fixed ? zoom(end - each, end) : setQuery({ start: null, end: null, span: each }),
    );
  // A step covers the time after its start, so the very first reading needs a second more.
  const first = furnace.data.start && toIso(Math.floor(toSeconds(furnace.data.start)) - 1);

  const choose = () =>
    openTimesDialog(
      t("Choose a period"),
      zone,
      [
        [t("From"), start],
        [t("To"), end],
      ],
      (from, to) => {
        if (from >= to) return t("The end must be after the start.");
        setQuery({ start: toIso(from), end: toIso(to), span: null });
      },
    );

  return div(
    "span-bar",
    group(
      t("Length of the period"),
      presets.map(preset),
      first &&
        toggle(t("All"), !span.fixed && route.query.get("start") === first, () =>
          setQuery({ start: first, end: null, span: null }),
        ),
    ),
    group(
      t("Move"),
      sign("‹", t("Earlier"), move(-0.5, -0.5)),
      sign("›", t("Later"), move(0.5, 0.5), !span.fixed),
      toggle(t("Latest"), !span.fixed, () => setQuery({ start: null, end: null, span: length })),
    ),
    group(
      t("Zoom"),
      sign("+", t("Zoom in"), span.fixed ? move(0.25, -0.25) : move(0.5, 0), length <= shortest),
      sign("−", t("Zoom out"), move(-0.5, 0.5)),
    ),
    button(t("Period…"), choose),
    element(
      "p",
      { className: "period" },
      element("b", {}, standing(view)),
      " ",
      element("span", {}, formatSpan(span, zone)),
    ),
    div("tools", tools),
    span.flawed && paragraph(t("Part of the period in this address could not be used."), "problem"),
  );
}
