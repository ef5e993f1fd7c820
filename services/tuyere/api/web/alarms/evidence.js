// The panels that explain an alarm's diagnosis.

import { div, element, paragraph } from "../dom.js";
import { formatComparison } from "../format.js";
import { csvButton, numberColumn, textColumn } from "../lists.js";
import { largestFirst, sum } from "../math.js";
import { t, translateApiText } from "../text.js";
import { panel, table } from "../widgets.js";
import { cluesOf, usualText } from "./clues.js";
import { isHearthAlarm } from "./labels.js";

const MAX_BARS = 5;

function bandText({ band }) {
  const [low, high] = band ? formatComparison(...band) : [];
  return band && t("{low} to {high}", { low, high });
}

export function evidencePanel(alarm, { label }) {
  const clues = cluesOf(alarm);
  const compare = ({ actual, usual }) => formatComparison(actual, usual);
  const atFullWind = (clue) => clue.usual_at_full_wind;
  const usualHeader = isHearthAlarm(alarm) ? t("Target") : t("Usual");
  const columns = [
    { header: t("Signal"), cell: ({ tag }) => label(tag) },
    { header: t("Actual"), className: "number caveat", cell: (clue) => compare(clue)[0], csv: ({ actual }) => actual },
    { header: usualHeader, className: "number usual", cell: (clue) => usualText(clue), csv: ({ usual }) => usual },
    clues.some((clue) => atFullWind(clue) != null) && { header: t("Usual at full wind"), csv: atFullWind },
    clues.some(({ band }) => band) && { header: t("Target band"), className: "number", cell: bandText },
    { header: t("Difference"), className: "number", cell: (clue) => compare(clue)[2], csv: null },
    textColumn(t("Unit"), "unit"),
  ].filter(Boolean);
  const empty = alarm.diagnosis ? t("No single signal stands out.") : t("This model's method gives no diagnosis.");
  const tools = clues.length > 0 && csvButton("evidence", columns, clues);
  const note = isHearthAlarm(alarm)
    ? t("The median of the last casts, at the peak of the alarm")
    : t("At the peak of the alarm");
  return panel({ title: t("Evidence"), note, tools }, table(columns, clues, { empty }));
}

export function contributionsPanel({ contributions }, { label }) {
  // A negative contribution means that the signal was quieter than usual, so it has no share in the alarm.
  const shares = largestFirst(contributions).filter(([, value]) => value > 0);
  const total = sum(shares.map(([, value]) => value));
  const bar = ([, value]) => div("share", element("span", { style: { width: `${(100 * value) / shares[0][1]}%` } }));
  const percentage = (share) => `${(100 * share).toFixed(1)}%`;
  const columns = [
    { header: t("Signal"), cell: ([tag]) => label(tag) },
    { header: t("Contribution"), cell: bar, csv: ([, value]) => value, className: "wide" },
    numberColumn(t("Share"), ([, value]) => value / total, percentage),
  ];
  const tools = csvButton("contributions", columns, shares);
  return panel(
    { title: t("Contributions"), note: t("Summed while over the limit"), tools },
    table(columns, shares.slice(0, MAX_BARS), { empty: t("No single signal stands out.") }),
  );
}

export const whatToCheckPanel = ({ what_to_check }) =>
  panel(
    { title: t("What to check"), note: t("General practice. The plant's own procedures come first.") },
    paragraph(translateApiText(what_to_check), "to-check"),
  );
