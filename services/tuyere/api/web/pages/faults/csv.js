// The page for CSV.

import { verdictState } from "../../cautions/labels.js";
import { csvTime } from "../../csv.js";
import { largestFirst } from "../../format.js";
import { displayName, t } from "../../text.js";

/** One table holds the whole page, a row for each figure, so that a spreadsheet can filter or pivot it. */
export function faultsCsvRows({ verdicts, samples, sums }, { zone, span, label, unit }) {
  const headers = [
    t("Time"),
    t("Chart"),
    t("Name"),
    t("Value"),
    t("Limit R²"),
    t("State"),
    t("Actual"),
    t("Expected"),
    t("Unit"),
  ];
  const points = verdicts.points ?? [];
  const step = (point, ...figures) => [
    csvTime(point.time, zone),
    ...figures,
    displayName(verdictState(point)),
    null,
    null,
    null,
  ];
  const judged = points.map((point) =>
    step(point, t("Distance from normal operation"), "D²", point.statistic, point.limit),
  );
  const levels = points
    .filter(({ caution_level }) => caution_level != null)
    .map((point) => step(point, t("Caution level"), t("Caution level"), point.caution_level, null));
  const sampled = Object.entries(samples.contributions ?? {}).flatMap(([signal, values]) =>
    values.map((value, i) => {
      const sides = [samples.actual[signal]?.[i], samples.expected[signal]?.[i]];
      return [
        csvTime(samples.judged_at[i], zone),
        t("Contributions by sample"),
        label(signal),
        value,
        null,
        null,
        ...sides,
        unit(signal),
      ];
    }),
  );
  const summed = largestFirst(sums.contributions ?? {}).map(([signal, sum]) => [
    csvTime(span.end, zone),
    t("Accumulated contributions"),
    label(signal),
    sum,
    null,
    null,
    null,
    null,
    null,
  ]);
  return [headers, ...judged, ...levels, ...sampled, ...summed];
}
