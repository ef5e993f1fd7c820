// Why the monitor took an alarm for what it did.

import { div, element, paragraph } from "../dom.js";
import { formatComparison, largestFirst } from "../format.js";
import { csvButton, numberColumn } from "../lists.js";
import { t, translateApiText } from "../text.js";
import { panel, table } from "../widgets.js";
import { bandText, usualText } from "./clues.js";
import { isHearthAlarm } from "./labels.js";

const MOST_BARS = 5;

export function evidencePanel(alarm, { label }) {
  const { diagnosis } = alarm;
  const items = diagnosis?.evidence ?? [];
  const side = (header, place, csv) => ({
    header,
    className: "number",
    cell: ({ actual, usual }) => formatComparison(actual, usual)[place],
    csv,
  });
  const columns = [
    { header: t("Signal"), cell: ({ tag }) => label(tag) },
    { ...side(t("Actual"), 0, ({ actual }) => actual), className: "number caveat" },
    {
      header: isHearthAlarm(alarm) ? t("Target") : t("Usual"),
      className: "number usual",
      cell: (clue) => usualText(clue),
      csv: ({ usual }) => usual,
    },
    items.some(({ usual_at_full_wind: full }) => full != null) && {
      header: t("Usual at full wind"),
      csv: ({ usual_at_full_wind: full }) => full,
    },
    items.some(({ band }) => band) && { header: t("Target band"), className: "number", cell: bandText },
    side(t("Difference"), 2, null),
    { header: t("Unit"), cell: ({ unit }) => unit },
  ].filter(Boolean);
  const empty = diagnosis ? t("No single signal stands out.") : t("This model's method gives no diagnosis.");
  const tools = items.length > 0 && csvButton("evidence", columns, () => ({ items }));
  const note = isHearthAlarm(alarm)
    ? t("The median of the last casts, at its worst")
    : t("When it showed most strongly");
  return panel({ title: t("Evidence"), note, tools }, table(columns, items, { empty }));
}

export function contributionsPanel({ contributions }, { label }) {
  // One below zero was quieter than usual, and has no share in the alarm.
  const shares = largestFirst(contributions).filter(([, value]) => value > 0);
  const total = shares.reduce((sum, [, value]) => sum + value, 0);
  const bar = ([, value]) => div("share", element("span", { style: { width: `${(100 * value) / shares[0][1]}%` } }));
  const columns = [
    { header: t("Signal"), cell: ([tag]) => label(tag) },
    { header: t("Contribution"), cell: bar, csv: ([, value]) => value, className: "wide" },
    numberColumn(
      t("Share"),
      ([, value]) => value / total,
      (share) => `${(100 * share).toFixed(1)}%`,
    ),
  ];
  return panel(
    {
      title: t("Contributions"),
      note: t("Summed while over the limit"),
      tools: csvButton("contributions", columns, () => ({ items: shares })),
    },
    table(columns, shares.slice(0, MOST_BARS), { empty: t("No single signal stands out.") }),
  );
}

export const whatToCheckPanel = ({ diagnosis }) =>
  diagnosis &&
  panel(
    { title: t("What to check"), note: t("General practice. The plant's own procedures come first.") },
    paragraph(translateApiText(diagnosis.what_to_check), "to-check"),
  );
