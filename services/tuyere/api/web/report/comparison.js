// What differed between two periods, and what it cost the index. Both a report and the History page show these.

import { MIN_COVERAGE } from "/constants.js";
import { element, inline, link } from "../dom.js";
import { formatComparison, formatFixed, formatIndex, formatNumber, nameAndUnit, toIso } from "../format.js";
import { numberColumn } from "../lists.js";
import { sum } from "../math.js";
import { furnaceUrl } from "../router.js";
import { joinSentences, t } from "../text.js";
import { toApiSpan } from "../timespan/url.js";
import { emptyText } from "../widgets.js";
import { figureColumns } from "./figures.js";

export function fetchComparison(fetchHistory, span, compared) {
  const { start, end } = toApiSpan(compared);
  return fetchHistory("comparison", span, { compared_start: start, compared_end: end });
}

/** The History page, comparing two periods. */
export function comparisonUrl({ id }, { start, end }, compared) {
  const length = compared.end - compared.start;
  const second = { earlier: start - compared.start, compared_span: length === end - start ? null : length };
  return furnaceUrl(id, "history", { start: toIso(start), end: toIso(end), ...second });
}

const signed = (value) => formatFixed(value, 1, "exceptZero");

/** A column of signed numbers. Each of `drawn` has a bar from the middle, and a full bar is at least `minScale`. */
function barColumn(header, value, drawn, minScale) {
  const scale = Math.max(minScale, ...drawn.map((item) => Math.abs(value(item) ?? 0)));
  function cell(item) {
    const number = value(item);
    if (number === null) return "–";
    const width = (50 * Math.abs(number)) / scale;
    const bar = element("span", { style: { marginLeft: `${number < 0 ? 50 - width : 50}%`, width: `${width}%` } });
    return inline("signed-bar", inline("track", drawn.includes(item) && bar), signed(number));
  }
  return { ...numberColumn(header, value), cell };
}

/** `names` are the headers of the two periods, and `span` is the first. The screen has at most `maxRows`. */
export function differencesSection(comparison, { names, span, maxRows }, { furnace, label, unit }) {
  const items = comparison.differences ?? [];
  const texts = ({ shown, compared }) => formatComparison(shown.value, compared.value);
  const tagName = ({ tag }) => nameAndUnit(label(tag), unit(tag));
  const trendUrl = ({ tag }) => furnaceUrl(furnace.id, "parameters", { tag, ...toApiSpan(span) });
  const columns = [
    { header: t("Tag"), cell: (item) => link(trendUrl(item), tagName(item)), csv: tagName, className: "figure-name" },
    ...["shown", "compared"].flatMap((side, i) =>
      figureColumns(
        names[i],
        (item) => item[side],
        (item) => () => texts(item)[i],
      ).slice(0, 2),
    ),
    { header: t("Difference"), className: "number", cell: (item) => texts(item)[2], csv: null },
    numberColumn(
      t("Usual spread"),
      ({ spread }) => spread,
      (spread) => formatNumber(spread, 2),
    ),
    barColumn(t("In spreads"), ({ spreads }) => spreads, items.slice(0, maxRows), 2),
  ];
  const isPoor = ({ shown, compared }) => Math.min(shown.coverage, compared.coverage) < MIN_COVERAGE;
  const note = joinSentences(
    t(
      "Means on blast. The usual spread is the deviation of a tag's hours in the four weeks up to either period's end, whichever were calmer.",
    ),
    items.slice(0, maxRows).some(isPoor) && t("? marks a mean that rests on too little data."),
    items.length > maxRows && t("The CSV file has all {count} tags.", { count: items.length }),
  );
  const empty = emptyText(comparison, t("No tag has values on blast in both periods."));
  const shown = { columns, items: items.slice(0, maxRows) };
  return { title: t("What differed"), columns, items, shown, empty, note: items.length > 0 && note };
}

/** Whether more than one status model graded the two periods. */
export function spansModels(comparison) {
  const { index, no_index_because } = comparison || {};
  if (!index) return no_index_because === "different_models";
  return [index.shown, index.compared].some(({ hours, graded_hours }) => hours < graded_hours);
}

function costNote(comparison) {
  const { shown, compared } = comparison.index;
  const means = { shown: formatIndex(shown.mean), compared: formatIndex(compared.mean) };
  const hoursOf = ({ hours, graded_hours }) => `${formatNumber(hours)} / ${formatNumber(graded_hours)}`;
  const counts = { first: formatNumber(shown.hours), second: formatNumber(compared.hours) };
  return joinSentences(
    t("The index was {shown} over {first} graded hours, against {compared} over {second}.", { ...means, ...counts }),
    spansModels(comparison) &&
      t("The status model changed, so only the hours of one model count: {shown} and {compared}.", {
        shown: hoursOf(shown),
        compared: hoursOf(compared),
      }),
    t("These are the index's own parts. They show where it moved, and do not prove a cause."),
  );
}

export function costSection(comparison, { label }) {
  const title = t("What it cost the index");
  const { index, no_index_because } = comparison;
  if (!index) {
    const why =
      no_index_because === "different_models"
        ? t("Different status models graded these periods. Each has its own scale, so their points do not compare.")
        : t("One of the periods has no graded hour.");
    return { title, columns: [], items: [], empty: emptyText(comparison, why) };
  }
  const parts = Object.entries(index.parameters).map(([tag, points]) => ({ name: label(tag), points }));
  const items = [...parts, { name: t("Total"), points: sum(parts.map(({ points }) => points)) }];
  const columns = [
    { header: t("Parameter"), cell: ({ name }) => name, className: "figure-name" },
    barColumn(t("Index points"), ({ points }) => points, parts, 10),
  ];
  return { title, columns, items, note: costNote(comparison), className: "with-total", narrow: true };
}
