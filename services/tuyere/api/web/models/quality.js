// What a version was trained on.

import { element, link, paragraph } from "../dom.js";
import { HOUR, formatDuration, formatNumber, formatPercent } from "../format.js";
import { numberColumn } from "../lists.js";
import { pageUrl } from "../router.js";
import { formatList, t } from "../text.js";
import { factList, panel, table } from "../widgets.js";
import { dayText, periodText, warning } from "./labels.js";

// Beyond these shares, a tag's figure is set in bold.
const [LEAST_COVERAGE, MOST_IMPOSSIBLE] = [0.9, 0.01];

export function learnedText({ learned_faults: faults, standing, order }, { zone }) {
  if (!faults.length) return null;
  const periods = formatList(faults.map(({ start, end }) => periodText(start, end, zone)));
  return !order || ["active", "retired"].includes(standing)
    ? t("It was trained over faults that have since been confirmed ({periods}), and may take them for normal.", {
        periods,
      })
    : t(
        "It cannot be activated: it was trained over faults that have since been confirmed ({periods}). Train again, which leaves them out.",
        { periods },
      );
}

export const unjudgedText = ({ quality }) =>
  quality?.unjudged_alarms > 0 &&
  t(
    "Alarms in its period that had no verdict when it was trained: {count}, lasting {length}. If any was a real fault, it may have learned that as normal.",
    { count: quality.unjudged_alarms, length: formatDuration(quality.unjudged_alarm_h * HOUR) },
  );

export function unjudgedWarning(version, { furnace, zone }) {
  const days = { from: dayText(version.trained_from, zone), to: dayText(version.trained_to, zone) };
  const list = pageUrl("/alarms", { furnace: furnace.id, ...days });
  return warning(unjudgedText(version), link(list, t("See those alarms"), "button"));
}

function spans(title, periods, zone) {
  const items = periods.map(({ start, end }) => element("li", {}, periodText(start, end, zone)));
  return (
    periods.length > 0 &&
    element(
      "details",
      { dataset: { key: title } },
      element("summary", {}, `${title} (${periods.length})`),
      element("ul", { className: "periods" }, items),
    )
  );
}

function tagTable({ tags }, used, { label, unit }) {
  const share = (header, value, isPoor) => ({
    header,
    className: "number",
    cell: (tag) =>
      isPoor(value(tag)) ? element("strong", {}, `! ${formatPercent(value(tag))}`) : formatPercent(value(tag)),
  });
  const [isSparse, isWild] = [(value) => value < LEAST_COVERAGE, (value) => value > MOST_IMPOSSIBLE];
  const columns = [
    { header: t("Tag"), cell: ({ tag }) => [label(tag), " ", element("span", { className: "note" }, unit(tag))] },
    { header: t("Used"), cell: ({ tag }) => (used.includes(tag) ? t("Yes") : t("No")) },
    share(t("Hours covered"), ({ coverage }) => coverage, isSparse),
    share(t("Out of range"), ({ out_of_range }) => out_of_range, isWild),
    numberColumn(t("1st percentile"), ({ low }) => low),
    numberColumn(t("Median"), ({ median }) => median),
    numberColumn(t("99th percentile"), ({ high }) => high),
  ];
  const doubt = ({ coverage, out_of_range }) => isSparse(coverage) || isWild(out_of_range);
  return table(
    columns,
    tags.toSorted((a, b) => doubt(b) - doubt(a)),
  );
}

export function qualityPanel({ quality, order, tags }, context) {
  const framed = (...content) => panel({ title: t("Training data"), className: "quality" }, content);
  if (!quality) return framed(paragraph(t("It was trained elsewhere, so nothing is known here of its data."), "empty"));
  return framed(
    factList(
      [t("Hours in the period"), formatNumber(quality.hours)],
      [t("Hours of data used"), formatNumber(quality.hours_with_data)],
      [t("Confirmed faults left out"), String(quality.faults.length)],
      [t("Alarms without a verdict"), String(quality.unjudged_alarms)],
    ),
    spans(t("Spans left out"), order?.excluded ?? [], context.zone),
    spans(t("Confirmed faults left out"), quality.faults, context.zone),
    quality.notes.length > 0 && [
      element("h3", {}, t("What the fit noted")),
      element(
        "ul",
        { className: "notes" },
        quality.notes.map((note) => element("li", {}, note)),
      ),
    ],
    tagTable(quality, tags, context),
  );
}
