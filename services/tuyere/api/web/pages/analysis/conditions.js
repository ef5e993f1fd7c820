// The conditions that choose the hours of an analysis.

import { ANALYSIS_STEPS_S, GRADES, MAX_ANALYSIS_RANGES } from "/constants.js";
import { RefusedError } from "../../api.js";
import { button, div, element, inline } from "../../dom.js";
import { formatPreset, formatRange, withMinus, withUnit } from "../../format.js";
import { input, openFormDialog } from "../../forms.js";
import { setQuery } from "../../router.js";
import { joinClauses, t } from "../../text.js";
import { field, gradeName, panel, select } from "../../widgets.js";
import { storedTags } from "../parameters/selection.js";
import { queryMenu, tagTitle, takeOutButton } from "./choice.js";

export const hasConditions = ({ grades, shifts, ranges }) => grades.length + shifts.length + ranges.length > 0;

export function conditionsPanel(view) {
  const { choice, furnace } = view;
  const clear = () => setQuery({ grade: null, shift: null, range: null });
  const steps = Object.entries(ANALYSIS_STEPS_S).map(([name, length]) => [name, formatPreset(length)]);
  const isFull = choice.ranges.length >= MAX_ANALYSIS_RANGES;
  const tools = [
    hasConditions(choice) && button(t("Clear the conditions"), clear, { className: "minor" }),
    queryMenu(t("Step"), "step", [["", t("Automatic")], ...steps], choice.step ?? ""),
  ];
  return panel(
    { title: t("Conditions"), tools, className: "conditions" },
    div(
      "row",
      toggles(t("Grade"), "grade", GRADES, choice.grades, gradeName),
      furnace.shifts.length > 1 && toggles(t("Shift"), "shift", furnace.shifts, choice.shifts, String),
      takeOutButton(t("On blast only"), "keep_stoppages", choice.keepStoppages),
      choice.ranges.map((range) => rangeButtons(range, view)),
      button(t("Add a range…"), () => openRangeDialog(null, view), { disabled: isFull || !view.tags.size }),
    ),
  );
}

/** The conditions in words, for a file that must stand by itself. */
export function describeConditions(view) {
  const { grades, shifts, ranges, keepStoppages } = view.choice;
  const parts = [
    grades.length > 0 && `${t("Grade")} ${grades.map(gradeName).join(", ")}`,
    shifts.length > 0 && `${t("Shift")} ${shifts.join(", ")}`,
    ...ranges.map((range) => describeRange(range, view)),
    !keepStoppages && t("On blast only"),
  ];
  return joinClauses(parts.filter(Boolean));
}

function toggles(label, name, values, chosen, format) {
  function toggle(value) {
    const isChosen = chosen.includes(value);
    const next = isChosen ? chosen.filter((other) => other !== value) : [...chosen, value];
    return button(format(value), () => setQuery({ [name]: next }), { ariaPressed: String(isChosen) });
  }
  const group = element("div", { className: "group", role: "group", ariaLabel: label }, values.map(toggle));
  return div("row", inline("", label), group);
}

export const hasRangeOf = (tag, { ranges }) => ranges.some((range) => splitRange(range)[0] === tag);

/** `[tag, low, high]`, as text. A tag may have colons of its own. */
const splitRange = (range) => range.match(/^(.*):(.*):(.*)$/s)?.slice(1) ?? [range, "", ""];

function describeRange(range, { label, unit }) {
  const [tag, low, high] = splitRange(range);
  const oneSided = low ? `≥ ${withMinus(low)}` : `≤ ${withMinus(high)}`;
  return withUnit(`${label(tag)} ${low && high ? formatRange(low, high, withMinus) : oneSided}`, unit(tag));
}

function rangeButtons(range, view) {
  const name = describeRange(range, view);
  const remove = () => setQuery({ range: view.choice.ranges.filter((other) => other !== range) });
  return div(
    "group range",
    button(name, () => openRangeDialog(range, view), { ariaPressed: "true" }),
    button("×", remove, { ariaLabel: t("Remove {name}", { name }) }),
  );
}

/** Change a range, or with null add one. */
function openRangeDialog(range, view) {
  const { ranges, y } = view.choice;
  const [tag, low, high] = range ? splitRange(range) : [y, "", ""];
  const options = storedTags(view.tags).map(({ name }) => [name, tagTitle(name, view)]);
  options.sort(([, a], [, b]) => a.localeCompare(b, document.documentElement.lang, { numeric: true }));
  const number = (name, defaultValue) => input(name, { type: "number", step: "any", required: false, defaultValue });

  function onSubmit({ tag, low, high }) {
    if (!low && !high) throw new RefusedError(t("Give a lowest value, a highest value, or both."), 422);
    if (low && high && Number(low) > Number(high)) throw new RefusedError(t("The lowest is above the highest."), 422);
    setQuery({ range: [...new Set([...ranges.filter((other) => other !== range), `${tag}:${low}:${high}`])] });
  }

  openFormDialog(
    { title: t("A tag's range"), submitLabel: t("Show"), onSubmit, draftKey: `range ${view.furnace.id} ${range}` },
    field(t("Tag"), select({ name: "tag" }, options, tag)),
    field(t("Lowest"), number("low", low)),
    field(t("Highest"), number("high", high), t("Both ends are included. Either may be empty.")),
  );
}
