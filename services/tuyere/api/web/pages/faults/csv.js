// The Faults page as CSV. It is one table with a row for each value, so that a spreadsheet can filter or pivot it.

import { verdictState } from "../../cautions/labels.js";
import { csvTime } from "../../csv.js";
import { textColumn } from "../../lists.js";
import { largestFirst } from "../../math.js";
import { displayName, t } from "../../text.js";
import { csvRows } from "../../widgets.js";

export function faultsCsvRows({ verdicts: { points = [] }, samples, sums }, { zone, span, label, unit }) {
  const columns = [
    { header: t("Time"), cell: ({ time }) => csvTime(time, zone) },
    textColumn(t("Chart"), "chart"),
    textColumn(t("Name"), "name"),
    textColumn(t("Value"), "value"),
    textColumn(t("Limit R²"), "limit"),
    textColumn(t("State"), "state"),
    textColumn(t("Actual"), "actual"),
    textColumn(t("Expected"), "expected"),
    textColumn(t("Unit"), "unit"),
  ];
  const pointRow = (point, chart, name, value, limit) => {
    return { time: point.time, chart, name, value, limit, state: displayName(verdictState(point)) };
  };
  const statistics = points.map((point) =>
    pointRow(point, t("Distance from normal operation"), "D²", point.statistic, point.limit),
  );
  const levels = points
    .filter(({ caution_level }) => caution_level != null)
    .map((point) => pointRow(point, t("Caution level"), t("Caution level"), point.caution_level));
  const contributions = Object.entries(samples.contributions ?? {}).flatMap(([signal, values]) =>
    values.map((value, i) => ({
      time: samples.judged_at[i],
      chart: t("Contributions by sample"),
      name: label(signal),
      value,
      actual: samples.actual[signal]?.[i],
      expected: samples.expected[signal]?.[i],
      unit: unit(signal),
    })),
  );
  const totals = largestFirst(sums.contributions ?? {}).map(([signal, value]) => {
    return { time: span.end, chart: t("Accumulated contributions"), name: label(signal), value };
  });
  return csvRows(columns, [...statistics, ...levels, ...contributions, ...totals]);
}
