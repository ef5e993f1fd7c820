// The controls above a report, and above the list of the best and worst periods.

import { button, div, element } from "../dom.js";
import { MAX_DATE, MIN_DATE, formatDateMinute, parseTime, toIso } from "../format.js";
import { setQuery } from "../router.js";
import { t } from "../text.js";
import { chosenPeriod, periodWords } from "./periods.js";

const toggle = (text, isPressed, change) => button(text, () => setQuery(change), { ariaPressed: String(isPressed) });

export const isRanking = ({ query }) => query.get("view") === "ranking";

export const labelled = (text, control) => element("label", { className: "row" }, text, control);

export function dateInput(ariaLabel, day, onDay) {
  const onchange = ({ target }) => target.validity.valid && onDay(target.value);
  return element("input", { type: "date", ariaLabel, defaultValue: day, min: MIN_DATE, max: MAX_DATE, onchange });
}

/** `controls` belong to the view in use, and `tools` stand at the right. */
export function toolbar({ route }, controls, tools) {
  const { period } = chosenPeriod(route);
  const periods = Object.entries(periodWords()).map(([each, { name }]) =>
    toggle(name, each === period, { period: each }),
  );
  const views = [
    toggle(t("Report"), !isRanking(route), { view: null }),
    toggle(t("Best and worst"), isRanking(route), { view: "ranking" }),
  ];
  const group = (ariaLabel, buttons) => element("div", { className: "group", role: "group", ariaLabel }, buttons);
  return div(
    "row toolbar",
    group(t("Length of the period"), periods),
    group(t("View"), views),
    div("tools", tools),
    div("row controls", controls),
  );
}

/** The buttons that move from one report to another. `report` is the last one that was loaded. */
export function reportControls({ span, before }, { route, zone, now }) {
  const { period, at, against } = chosenPeriod(route);
  const words = periodWords()[period];
  const show = (time) => time !== null && setQuery({ at: toIso(time) });
  const clock = formatDateMinute(span.start, zone).slice(11);
  const dayOf = (time) => formatDateMinute(time, zone).slice(0, 10);
  const timeOn = (day) => parseTime(`${day} ${clock}`, zone);
  const compare = (day) => setQuery({ against: timeOn(day) && toIso(timeOn(day)) });
  return [
    div(
      "group",
      button(`‹ ${words.previous}`, () => show(before.start)),
      button(`${words.next} ›`, () => show(span.end), { disabled: span.end > now }),
    ),
    dateInput(t("Date"), dayOf(at ?? span.start), (day) => show(timeOn(day))),
    button(t("Latest"), () => setQuery({ at: null }), { disabled: !route.query.has("at") }),
    labelled(t("Compare with"), dateInput(null, against ? dayOf(against) : "", compare)),
  ];
}
