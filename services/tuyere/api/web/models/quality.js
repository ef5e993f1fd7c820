// The report on a version's training data.

import { element, inline, link, paragraph, strong } from "../dom.js";
import { HOUR, formatDuration, formatNumber, formatPercent, toSeconds } from "../format.js";
import { numberColumn } from "../lists.js";
import { messageText } from "../messages.js";
import { pageUrl } from "../router.js";
import { formatList, t } from "../text.js";
import { factList, panel, table } from "../widgets.js";
import { dayText, periodText, warning } from "./labels.js";

// Beyond these shares, a tag's figure is set in bold.
const MIN_COVERAGE = 0.9;
const MAX_OUT_OF_RANGE = 0.01;

export function learnedFaultsText({ learned_faults: faults, standing, order }, { zone }) {
  if (!faults.length) return null;
  const values = { periods: formatList(faults.map(({ start, end }) => periodText(start, end, zone))) };
  return !order || ["active", "retired"].includes(standing)
    ? t("It was trained over faults that have since been confirmed ({periods}), and may take them for normal.", values)
    : t(
        "It cannot be activated: it was trained over faults that have since been confirmed ({periods}). Train again, which leaves them out.",
        values,
      );
}

export const noVerdictText = ({ quality }) =>
  quality?.unjudged_alarms > 0 &&
  t(
    "Alarms in its period that had no verdict when it was trained: {count}, lasting {length}. If any was a real fault, it may have learned that as normal.",
    { count: quality.unjudged_alarms, length: formatDuration(quality.unjudged_alarm_h * HOUR) },
  );

export function noVerdictWarning(version, { furnace, zone }) {
  const days = { from: dayText(version.trained_from, zone), to: dayText(version.trained_to, zone) };
  const alarmsUrl = pageUrl("/alarms", { furnace: furnace.id, ...days });
  return warning(noVerdictText(version), link(alarmsUrl, t("See those alarms"), "button"));
}

function periodList(title, periods, zone) {
  if (!periods.length) return null;
  const items = periods.map(({ start, end }) => element("li", {}, periodText(start, end, zone)));
  const list = element("ul", { className: "periods" }, items);
  return element("details", { dataset: { key: title } }, element("summary", {}, `${title} (${periods.length})`), list);
}

function tagTable({ tags }, used, { label, unit }) {
  const share = (header, value, isPoor) => ({
    header,
    className: "number",
    cell: (tag) => (isPoor(value(tag)) ? strong(`! ${formatPercent(value(tag))}`) : formatPercent(value(tag))),
  });
  const isSparse = (value) => value < MIN_COVERAGE;
  const isOftenInvalid = (value) => value > MAX_OUT_OF_RANGE;
  const columns = [
    { header: t("Tag"), cell: ({ tag }) => [label(tag), " ", inline("note", unit(tag))] },
    { header: t("Used"), cell: ({ tag }) => (used.includes(tag) ? t("Yes") : t("No")) },
    share(t("Hours covered"), ({ coverage }) => coverage, isSparse),
    share(t("Out of range"), ({ out_of_range }) => out_of_range, isOftenInvalid),
    numberColumn(t("1st percentile"), ({ low }) => low),
    numberColumn(t("Median"), ({ median }) => median),
    numberColumn(t("99th percentile"), ({ high }) => high),
  ];
  const isSuspect = ({ coverage, out_of_range }) => isSparse(coverage) || isOftenInvalid(out_of_range);
  const suspectFirst = tags.toSorted((a, b) => isSuspect(b) - isSuspect(a));
  return table(columns, suspectFirst);
}

export function qualityPanel({ quality, order, left_out: leftOut, tags }, context) {
  const inPanel = (...content) => panel({ title: t("Training data"), className: "quality" }, content);
  if (!quality)
    return inPanel(paragraph(t("It was trained elsewhere, so nothing is known here of its data."), "empty"));
  const isOutside = ({ start, end }) =>
    toSeconds(end) <= toSeconds(order.start) || toSeconds(start) >= toSeconds(order.end);
  const notes = quality.notes.map((note) => element("li", {}, messageText(note)));
  return inPanel(
    factList(
      [t("Hours in the period"), formatNumber(quality.hours)],
      [t("Hours of data used"), formatNumber(quality.hours_with_data)],
      [t("Confirmed faults left out"), String(quality.faults.length)],
      [t("Alarms without a verdict"), String(quality.unjudged_alarms)],
    ),
    periodList(t("Spans left out"), leftOut, context.zone),
    periodList(t("Spans outside its period, which had no effect"), order.excluded.filter(isOutside), context.zone),
    periodList(t("Confirmed faults left out"), quality.faults, context.zone),
    notes.length > 0 && [element("h3", {}, t("Notes from the training")), element("ul", { className: "notes" }, notes)],
    tagTable(quality, tags, context),
  );
}
