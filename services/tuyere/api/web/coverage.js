// What a figure rests on: how much of its period it covers, and what was left out of it.

import { formatNumber } from "./format.js";
import { t } from "./text.js";

/** Rounded down, so that a gap of any size that matters never reads as 100%. */
export const formatCoverage = (share) => (share > 0 && share < 0.01 ? "<1%" : `${Math.floor(100 * share + 0.1)}%`);

/** Of a tag's figures in a report: the share of the period for readings, and the number of analyses or charges. */
export function coverageText({ coverage, samples }) {
  if (coverage != null) return formatCoverage(coverage);
  if (samples == null) return "–";
  return samples === 1 ? t("1 sample") : t("{count} samples", { count: formatNumber(samples) });
}

/** Such as `12 × −9,999`. */
export function invalidValuesText(count, low, high) {
  const values =
    low === high ? formatNumber(low) : t("{low} to {high}", { low: formatNumber(low), high: formatNumber(high) });
  return `${formatNumber(count)} × ${values}`;
}
