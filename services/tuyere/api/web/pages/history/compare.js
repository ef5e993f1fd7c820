// Chooses a second period to compare with. The URL gives it as a number of seconds `earlier`, so that the two periods
// move and zoom together. If it has another length, as months do, that is `compared_span`.

import { element } from "../../dom.js";
import { DAY } from "../../format.js";
import { setQuery } from "../../router.js";
import { t } from "../../text.js";
import { openTimesDialog } from "../../timespan/dialog.js";
import { parseSeconds } from "../../timespan/url.js";
import { select } from "../../widgets.js";

/** The seconds by which the second period is earlier. Negative if it is later, and null if there is none. */
export const comparisonOffset = ({ route }) => parseSeconds(route.query.get("earlier"));

/** The second period, or null. */
export function comparedSpan(view) {
  const earlier = comparisonOffset(view);
  const start = view.span.start - earlier;
  return earlier && { start, end: start + (ownLength(view) ?? view.span.length) };
}

function ownLength({ route }) {
  const length = parseSeconds(route.query.get("compared_span"));
  return length > 0 ? length : null;
}

export function compareMenu(view) {
  const { span, zone } = view;
  const earlier = comparisonOffset(view);
  const choices = new Map([
    ["", t("Nothing")],
    [span.length, t("The period before")],
    [DAY, t("A day earlier")],
    [7 * DAY, t("A week earlier")],
  ]);
  const isListed = choices.has(earlier ?? "") && !(earlier && ownLength(view));
  const chosen = isListed ? (earlier ?? "") : "other";
  if (!isListed) choices.set(chosen, t("Another period"));

  function onchange({ target }) {
    if (target.value !== "ask") return setQuery({ earlier: target.value || null, compared_span: null });
    target.value = chosen;
    const compared = comparedSpan(view);
    const fields = [
      [t("From"), compared?.start ?? span.start - span.length],
      [t("To, for another length"), compared && ownLength(view) && compared.end],
    ];
    openTimesDialog(t("Compare with another period"), zone, fields, (start, end) => {
      if (start === span.start) return t("That is the period shown. Choose another.");
      if (end !== null && end <= start) return t("The end must be after the start.");
      setQuery({ earlier: span.start - start, compared_span: end && end - start });
    });
  }

  const menu = select({ onchange }, [...choices, ["ask", t("Choose…")]], chosen);
  return element("label", { className: "row" }, t("Compare with"), menu);
}
