// Says how much data a figure is based on, and what was left out of it.

import { formatNumber, formatRange } from "./format.js";
import { t } from "./text.js";

/** Rounded down, so that a period with a real gap never shows as 100%. */
export const formatCoverage = (share) => (share > 0 && share < 0.01 ? "<1%" : `${Math.floor(100 * share + 0.1)}%`);

/** The share of the period that a tag's readings cover, or else its number of analyses or charges. */
export function coverageText({ coverage, samples }) {
  if (coverage != null) return formatCoverage(coverage);
  if (samples == null) return "–";
  return samples === 1 ? t("1 sample") : t("{count} samples", { count: formatNumber(samples) });
}

/** Such as `12 × −9,999`. */
export function invalidValuesText(count, low, high) {
  const values = low === high ? formatNumber(low) : formatRange(low, high, formatNumber);
  return `${formatNumber(count)} × ${values}`;
}
