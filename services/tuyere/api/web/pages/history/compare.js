// Chooses a second period to compare with. The URL gives it as a number of seconds `earlier`, so that the two periods
// move and zoom together.

import { element } from "../../dom.js";
import { DAY } from "../../format.js";
import { setQuery } from "../../router.js";
import { t } from "../../text.js";
import { openTimesDialog } from "../../timespan/dialog.js";
import { parseSeconds } from "../../timespan/url.js";
import { select } from "../../widgets.js";

/** The seconds by which the second period is earlier. Negative if it is later, and null if there is none. */
export const comparisonOffset = ({ route }) => parseSeconds(route.query.get("earlier"));

export function compareMenu(view) {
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
    const fields = [[t("From"), span.start - (earlier ?? span.length)]];
    openTimesDialog(t("Compare with another period"), zone, fields, (from) => {
      // The field holds whole minutes.
      const shift = 60 * Math.floor(span.start / 60) - from;
      if (!shift) return t("That is the period shown. Choose another.");
      setQuery({ earlier: shift });
    });
  }

  const options = [...choices, ["ask", t("Choose…")]].map(([value, text]) => [value ?? "", text]);
  const menu = select({ onchange }, options, earlier ?? "");
  return element("label", { className: "row" }, t("Compare with"), menu);
}
