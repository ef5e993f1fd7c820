// Helpers for the charts of a /contributions response.

/** The signals with the highest contributions. They keep the model's order, so they do not move at every load. */
export function leadingSignals({ contributions = {} }, count) {
  const peaks = Object.entries(contributions).map(([signal, values]) => [signal, Math.max(...values)]);
  const leading = new Set(peaks.toSorted((a, b) => b[1] - a[1]).slice(0, count));
  return peaks.filter((peak) => leading.has(peak)).map(([signal]) => signal);
}

/** The index of the sample with the highest D². The readouts show it when there is no cursor. */
export const peakSample = ({ statistics = [] }) => statistics.indexOf(Math.max(...statistics));
