// How entries are shown in a table or an exported file.

import { csvTime } from "../csv.js";
import { div, inline, link, paragraph } from "../dom.js";
import { nameAndUnit } from "../format.js";
import { timeColumn } from "../lists.js";
import { t } from "../text.js";
import { chip, icon } from "../widgets.js";
import { KIND_SIGNS, entrySummary, entryUrl, kindName } from "./labels.js";

export const entryKey = ({ kind, start, id }) => `${kind} ${start} ${id}`;

/** Empty for an entry that stands as it was first entered. */
export function standingText({ withdrawn, version }) {
  if (withdrawn) return t("Withdrawn");
  return version > 1 ? t("Corrected") : "";
}

export const contentColumn = (context) => ({
  header: t("Entry"),
  className: "wide",
  cell: (entry) => contentCell(entry, context),
  csv: (entry) => entrySummary(entry, context),
});

export function contentCell(entry, context) {
  const className = entry.withdrawn ? "prose withdrawn" : "prose";
  return [entrySummary(entry, context), entry.text].map((text) => paragraph(text, className));
}

/** The columns of a list of entries and of the plant's lines. An export gets a column for each of `valueTags`. */
export function entryColumns(context, valueTags = []) {
  const { furnace, zone, label, unit } = context;
  const kindCell = ({ kind, id }) =>
    inline(
      "nowrap",
      icon(KIND_SIGNS[kind], "entry-sign"),
      kind === "plant_line" ? kindName(kind) : link(entryUrl(furnace, id), kindName(kind)),
    );
  const byCell = (entry) => div("row", entry.entered_by, standingText(entry) && chip(standingText(entry), "quiet"));
  return [
    timeColumn(t("Time"), "start", context),
    { header: t("End"), csv: ({ end }) => csvTime(end, zone) },
    { header: t("Kind"), cell: kindCell, csv: ({ kind }) => kindName(kind) },
    contentColumn(context),
    { header: t("Text"), csv: ({ text }) => text },
    ...valueTags.map((tag) => ({ header: nameAndUnit(label(tag), unit(tag)), csv: ({ values }) => values?.[tag] })),
    { header: t("By"), cell: byCell, csv: ({ entered_by }) => entered_by },
    { header: t("State"), csv: standingText },
  ];
}
