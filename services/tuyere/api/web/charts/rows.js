// Helpers for a chart's rows. A row is `[time, ...one value for each series]`.

import { HOUR } from "../format.js";

/**
 * Insert an empty row wherever two rows are more than `maxGap` apart, so that no line crosses a gap.
 * `covered` gives, for each row, the extra time after it that does not count as a gap.
 */
export function withGaps(rows, maxGap, covered = []) {
  // Where the clocks go back, a long step is an hour longer.
  const longest = maxGap >= 2 * HOUR ? maxGap + HOUR : maxGap;
  return rows.flatMap((row, i) => {
    const before = rows[i - 1]?.[0];
    return row[0] - before > longest + (covered[i - 1] ?? 0) + 1e-3 ? [[(row[0] + before) / 2], row] : [row];
  });
}

/** Move a last step that ends after the span to its end. It has the newest values, so it must stay visible. */
export const clampToSpan = (rows, { end }) => rows.map(([time, ...values]) => [Math.min(time, end), ...values]);

export const hasValues = (row) => row.length > 1;

/** The row with values that is closest to a time. Null if none is within `maxDistance`. */
export function nearestRow(rows, time, maxDistance) {
  const distance = (row) => Math.abs(row[0] - time);
  const near = rows.filter((row) => hasValues(row) && distance(row) <= maxDistance);
  return near.sort((a, b) => distance(a) - distance(b))[0] ?? null;
}

/** The same for a chart of verdicts, whose steps may be narrower than the pointer can aim. */
export const nearestVerdictRow = ({ rows, response, start, end }, time) =>
  nearestRow(rows, time, Math.max(response.step_s, (end - start) / 400));
