// The period that is laid over the one shown. The address says how many seconds `earlier` it is, so that the two
// move and zoom together.

import { element } from "../../dom.js";
import { DAY } from "../../format.js";
import { t } from "../../text.js";
import { openTimesDialog } from "../../timespan/dialog.js";
import { parseSeconds } from "../../timespan/url.js";

/** Null without a comparison. Negative for a later period. */
export const comparisonOffset = ({ route }) => parseSeconds(route.query.get("earlier"));

export const shiftBack = ({ start, end }, earlier) => ({ start: start - earlier, end: end - earlier });

export function compareMenu(view, setQuery) {
  const { span, zone } = view;
  const earlier = comparisonOffset(view);
  const choices = new Map([
    [null, t("Nothing")],
    [span.length, t("The period before")],
    [DAY, t("A day earlier")],
    [7 * DAY, t("A week earlier")],
  ]);
  if (!choices.has(earlier)) choices.set(earlier, t("Another period"));

  function onchange({ target }) {
    if (target.value !== "ask") return setQuery({ earlier: target.value || null });
    target.value = earlier ?? "";
    openTimesDialog(
      t("Compare with another period"),
      zone,
      [[t("From"), span.start - (earlier ?? span.length)]],
      (from) => {
        // The field holds whole minutes.
        const shift = 60 * Math.floor(span.start / 60) - from;
        if (!shift) return t("That is the period shown. Choose another.");
        setQuery({ earlier: shift });
      },
    );
  }

  // Each is keyed by whether it is chosen, since a menu that has been used no longer follows its options' defaults.
  const option = ([value, text]) =>
    element(
      "option",
      { value: value ?? "", defaultSelected: value === earlier, dataset: { key: `${text} ${value === earlier}` } },
      text,
    );
  const menu = element("select", { onchange }, [...choices, ["ask", t("Choose…")]].map(option));
  return element("label", { className: "row" }, t("Compare with"), menu);
}
