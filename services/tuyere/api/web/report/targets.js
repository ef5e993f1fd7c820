// The sections of a report that show its figures against their targets, and its set-point changes.

import { inline, link } from "../dom.js";
import { formatComparison, formatDateMinute, formatNumber, formatRange, nameAndUnit, toSeconds } from "../format.js";
import { numberColumn } from "../lists.js";
import { joinClauses, joinSentences, t } from "../text.js";
import { describeFigure, figureColumns, figureKey, ironSourceText, targetText } from "./figures.js";
import { comparedName, isShort, periodName, periodWords, reportUrl } from "./periods.js";

// The rows that fit side by side on A4.
const DAILY_FIGURES = [
  "iron_per_day",
  "fuel_rate",
  "silicon_deviation",
  "in_specification",
  "downtime",
  "alarms",
  "index",
];

const NO_GAP = 0.99;

/** Without a specification no cast can be judged, which is not the same as having no data. */
const shownRows = ({ rows, specification }) =>
  rows.filter(({ figure }) => figure !== "in_specification" || Object.keys(specification).length > 0);

function specificationText({ specification }, { label, unit }) {
  const limits = Object.entries(specification).map(
    ([tag, [low, high]]) => `${label(tag)} ${formatRange(low, high, formatNumber)} ${unit(tag)}`,
  );
  if (!limits.length) return t("No specification of the casts is set in plant.toml.");
  return t("Specification: {limits}.", { limits: joinClauses(limits) });
}

export function againstTargets(report, context) {
  const words = periodWords()[report.period];
  const formatOf = (row) => describeFigure(row).format;
  const shiftName = (clock) => t("Shift from {clock}", { clock });
  const columns = [
    { header: t("Figure"), cell: (row) => describeFigure(row).name, className: "figure-name" },
    {
      header: t("Target"),
      className: "number target",
      cell: (row) => targetText(row.target, formatOf(row)),
      csv: ({ target }) => target?.value,
    },
    figureColumns(words.name, ({ whole }) => whole, formatOf, "whole"),
    report.shifts.map((clock, i) => figureColumns(shiftName(clock), ({ shifts }) => shifts[i], formatOf)),
    figureColumns(comparedName(report, context.zone), ({ compared }) => compared, formatOf, "before"),
  ].flat(2);
  const hasGap = report.rows.find(({ figure }) => figure === "downtime").whole.coverage < NO_GAP;
  const note = joinSentences(
    figureKey(),
    !report.rows.some(({ target }) => target) && t("No targets are set in plant.toml."),
    hasGap && t("A gap in the readings counts as downtime only once a stoppage is entered in the logbook."),
    ironSourceText(report.iron_source),
    specificationText(report, context),
  );
  return { title: t("Against targets"), columns, items: shownRows(report), note };
}

export function dayByDay(report, { furnace, zone }) {
  const isListed = ({ figure, tag }) => DAILY_FIGURES.includes(figure) || tag?.name === "hot_metal_si";
  const rows = shownRows(report).filter((row) => isListed(row) && row.whole.value !== null);
  const dayName = ({ start }) => periodName("day", start, zone);
  const columns = [
    {
      header: t("Day"),
      className: "nowrap",
      cell: (day) => link(reportUrl(furnace, "day", day.start), dayName(day)),
      csv: dayName,
    },
    ...rows.flatMap((row) => {
      const { name, format } = describeFigure(row);
      return figureColumns(
        name,
        ({ i }) => row.days[i],
        () => format,
      );
    }),
  ];
  const items = report.days.map(({ start }, i) => ({ start: toSeconds(start), i }));
  return items.length > 0 && rows.length > 0 && { title: t("Day by day"), columns, items };
}

/** A long period has many changes, so on the screen each tag's share one row. */
export function settingChanges(report, { clockColumn, label, unit, zone }) {
  const tagName = (tag) => nameAndUnit(label(tag), unit(tag));
  const texts = ({ before, after }) => formatComparison(after, before);
  const columns = [
    clockColumn(t("Time"), "time"),
    { header: t("Tag"), cell: ({ tag }) => tagName(tag), className: "prose" },
    { ...numberColumn(t("Before"), ({ before }) => before), cell: (change) => texts(change)[1] },
    { ...numberColumn(t("After"), ({ after }) => after), cell: (change) => texts(change)[0] },
    { header: t("Difference"), className: "number", cell: (change) => texts(change)[2], csv: null },
  ];
  const section = {
    title: t("Set-point changes"),
    columns,
    items: report.setting_changes,
    empty: t("None was found."),
  };
  if (isShort(report.period)) return section;

  function changeText(change) {
    const time = formatDateMinute(toSeconds(change.time), zone).slice(5);
    return [
      inline("nowrap setting-change", inline("note", `${time} `), `${texts(change)[1]} → ${texts(change)[0]}`),
      " ",
    ];
  }
  const byTag = [
    { header: t("Tag"), cell: ([tag]) => tagName(tag), className: "figure-name" },
    { header: t("Changes"), cell: ([, changes]) => changes.map(changeText) },
  ];
  return { ...section, shown: { columns: byTag, items: [...Map.groupBy(section.items, ({ tag }) => tag)] } };
}
