// What each tag ran at under the conditions, beside the rest of the time, as a table and as distributions.

import { USUAL_SHARE } from "/constants.js";
import uPlot from "../../vendor/uplot/uPlot.esm.js";
import { createChartStack } from "../../charts/group.js";
import { legend } from "../../charts/legend.js";
import { cssColour } from "../../charts/painter.js";
import { createXyPlot } from "../../charts/xy.js";
import { div, element, inline, paragraph } from "../../dom.js";
import { formatComparison, formatNumber, formatPercent, formatRange } from "../../format.js";
import { sum } from "../../math.js";
import { joinSentences, joinWithDots, t } from "../../text.js";
import { chip, table } from "../../widgets.js";
import { formatHours, withBasis } from "./basis.js";
import { INDEX, tagTitle } from "./choice.js";
import { hasConditions, hasRangeOf } from "./conditions.js";

const FIGURES = ["hours", "median", "usual_low", "usual_high", "mean", "deviation", "lowest", "highest"];

const outline = (colour, options) => ({
  paths: uPlot.paths.stepped({ align: 1 }),
  stroke: () => cssColour(colour),
  width: 1.5,
  points: { show: false },
  ...options,
});

export function createLevels(group) {
  const series = [outline("series-1", { fill: () => `${cssColour("series-1")}55` }), outline("ink", { dash: [4, 3] })];
  const stack = createChartStack((parent) => createXyPlot(parent, group, { series, formatY: formatPercent }));

  function draw({ tags }, view) {
    stack.arrange(tags.map(({ tag }) => tag)).forEach((chart, i) => chart.draw(distribution(tags[i], view)));
  }

  function layout({ tags }, view) {
    const isCompared = hasConditions(view.choice);
    const share = formatPercent(USUAL_SHARE);
    const note = joinSentences(
      t("The usual range holds the middle {share} of the values.", { share }),
      isCompared
        ? t("A difference shows what went together, and not what caused what.")
        : t("Choose a condition, such as the grade GOOD, to compare its hours with the rest."),
      isCompared && t("Chance includes slow drift: the selected hours may simply lie in other weeks."),
      usesIndex(view.choice) &&
        tags.some(({ in_index }) => in_index) &&
        t("* The index is made from this tag, so some difference is there by design."),
    );
    const key = legend([t("Selected"), "band", "series-1"], isCompared && [t("The rest"), "dashed", "ink"]);
    return [
      div(isCompared ? "with-rest" : "", table(columns(isCompared, view), tags, { key: ({ tag }) => tag })),
      paragraph(note, "note"),
      div("row", element("h3", {}, t("Distributions")), key),
      stack.root,
    ];
  }

  return { query: () => ({}), draw, layout, csvRows };
}

function columns(isCompared, view) {
  const number = (header, cell) => ({ header, className: "number", cell });
  const medians = ({ selected, rest }) =>
    selected && rest
      ? formatComparison(selected.median, rest.median)
      : [selected, rest, null].map((level) => (level ? formatNumber(level.median) : "–"));
  const details = (side) => [
    number(t("Usual range"), ({ [side]: level }) => (level ? usualRange(level) : "–")),
    number(t("Hours"), ({ [side]: level }) => formatHours(level?.hours ?? 0)),
  ];
  const own = [
    { header: t("Tag"), cell: ({ tag }) => [view.label(tag), " ", inline("note nowrap", view.unit(tag))] },
    number(isCompared ? t("Selected: median") : t("Median"), (item) => element("b", {}, medians(item)[0])),
    ...details("selected"),
  ];
  const extreme = (header, name) => number(header, ({ selected }) => (selected ? formatNumber(selected[name]) : "–"));
  if (!isCompared) return [...own, extreme(t("Lowest"), "lowest"), extreme(t("Highest"), "highest")];
  return [
    ...own,
    number(t("The rest: median"), (item) => element("b", {}, medians(item)[1])),
    ...details("rest"),
    number(t("Difference"), (item) => medians(item)[2]),
    { header: t("Finding"), className: "nowrap", cell: (item) => finding(item, view.choice) },
  ];
}

const usesIndex = (choice) => choice.grades.length > 0 || hasRangeOf(INDEX, choice);

function finding({ tag, beyond_chance, in_index }, choice) {
  if (tag === INDEX ? usesIndex(choice) : hasRangeOf(tag, choice)) return inline("note", t("Set by a condition"));
  const verdict = beyond_chance
    ? chip(t("Beyond chance"))
    : inline("note", beyond_chance === null ? t("Cannot be judged") : t("Could be chance"));
  return [verdict, in_index && usesIndex(choice) && " *"];
}

function usualRange({ usual_low, usual_high }) {
  const [low, high] = formatComparison(usual_low, usual_high);
  return formatRange(low, high, String);
}

/** Each group's bins are shares of its own hours, so that a small group can be seen beside a large one. */
function distribution({ tag, histogram, selected, rest }, view) {
  const title = tagTitle(tag, view);
  const summary = t("No values in this period");
  if (!histogram) return { title, xRange: [0, 1], yRange: [0, 1], marks: [], summary };
  const { start, width } = histogram;
  const groups = [histogram.selected, histogram.rest];
  const shares = groups.map((counts) => counts.map((count) => (sum(counts) ? count / sum(counts) : null)));
  const bins = shares[0].slice(1, -1).map((share, i) => [start + i * width, share, shares[1][i + 1]]);
  const end = start + bins.length * width;
  const floor = shares.map(([share]) => (share === null ? null : 0));
  const marks = bins.map(([low, own, other]) => ({ x: low + width / 2, y: own ?? other, low, own, other }));
  const formatEdge = (value) => formatNumber(Math.abs(value) < width / 2 ? 0 : value, 7);
  const describe = ({ low, own, other }) =>
    joinWithDots(
      formatRange(low, low + width, formatEdge),
      own !== null && `${t("Selected")} ${formatPercent(own)}`,
      other !== null && `${t("The rest")} ${formatPercent(other)}`,
    );
  const levels = [selected, rest].filter(Boolean);
  const lowest = formatNumber(Math.min(...levels.map((level) => level.lowest)));
  const highest = formatNumber(Math.max(...levels.map((level) => level.highest)));
  const [below, above] = [0, -1].map((end) => sum(groups.map((counts) => counts.at(end))));
  return {
    title,
    xTitle: joinWithDots(
      below > 0 && t("{count} lower, down to {lowest}", { count: below, lowest }),
      above > 0 && t("{count} higher, up to {highest}", { count: above, highest }),
    ),
    xRange: [start - width, end + width],
    yRange: [0, 1.1 * Math.max(...bins.flatMap(([, ...values]) => values))],
    rows: [[start - width, ...floor], ...bins, [end, ...floor], [end + width, ...floor]],
    marks,
    describe,
    summary: t("distribution from {lowest} to {highest}", { lowest, highest }),
  };
}

function csvRows({ basis, tags }, view) {
  const names = [t("Tag"), t("Name"), t("Unit"), t("Group")];
  const figures = [t("Hours"), t("Median"), t("Usual from"), t("Usual to"), t("Mean"), t("Standard deviation")];
  const header = [...names, ...figures, t("Lowest"), t("Highest"), t("Beyond chance")];
  const sides = Object.entries({ selected: t("Selected"), ...(hasConditions(view.choice) && { rest: t("The rest") }) });
  const rows = tags.flatMap((item) =>
    sides.map(([side, name]) => {
      const values = FIGURES.map((figure) => (item[side] ?? { hours: 0 })[figure]);
      return [item.tag, view.label(item.tag), view.unit(item.tag), name, ...values, item.beyond_chance];
    }),
  );
  return withBasis([header, ...rows], basis, view);
}
