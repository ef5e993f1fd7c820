// The words for a limit and for its alarm. A limit is the API's `{ name, tag, forecast, side, value, unit, … }`.

import { formatComparison, formatDuration, formatNumber, withUnit } from "../format.js";
import { lowerFirst, t, translateApiText } from "../text.js";

/** The name of the hearth model's output that it limits, if it is on one. */
export const hearthOutput = ({ tag }) => tag.match(/^hearth\.(heat|forecast|chance_cold)$/)?.[1];

/** Whether a model gives its values. */
export const isHourly = (limit) => limit.forecast || limit.tag === "index" || Boolean(hearthOutput(limit));

/** The name of what it limits. */
export function limitedName({ tag, label, forecast }) {
  const name = tag === "index" ? t("Status index") : translateApiText(label);
  return forecast ? t("Forecast of {name}", { name: lowerFirst(name) }) : name;
}

/** Such as "above 350 °C". */
export function thresholdText({ side, value, unit }) {
  const values = { value: withUnit(formatNumber(value, 7), unit) };
  return side === "above" ? t("above {value}", values) : t("below {value}", values);
}

/** Such as "top temperature 372 °C, 22 above its limit of 350". */
export function breachText({ limit, peak }) {
  const [actual, value, difference] = formatComparison(peak, limit.value);
  const name = lowerFirst(limitedName(limit));
  const values = { name, actual: withUnit(actual, limit.unit), by: difference.replace(/^[+−]/, ""), value };
  return limit.side === "above"
    ? t("{name} {actual}, {by} above its limit of {value}", values)
    : t("{name} {actual}, {by} below its limit of {value}", values);
}

export const delayText = (seconds) => (seconds ? formatDuration(seconds) : t("None"));

export const whenText = ({ when }) =>
  ({ always: t("Always"), on_blast: t("While on blast"), full_wind: t("At full wind") })[when];
