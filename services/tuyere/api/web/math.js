export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export const sum = (values) => values.reduce((total, value) => total + value, 0);

/** An object's `[key, value]` pairs, by falling value. */
export const largestFirst = (values) => Object.entries(values).sort((a, b) => b[1] - a[1]);
