// The names and amounts of the levers. `changes` are amounts to add, by lever.

import { LEVERS, LEVER_UNITS } from "/constants.js";
import { formatFixed, withUnit } from "../format.js";
import { formatList, lowerFirst, t } from "../text.js";

const DECIMALS = { coal: 1, moisture: 1 };
const LEAST_EFFECT_C = 2;

export const leverName = (lever) =>
  ({
    coal: t("Coal"),
    blast_temperature: t("Blast temperature"),
    moisture: t("Moisture"),
    wind: t("Wind"),
    coke: t("Coke"),
  })[lever];

/** `[lever, value]` pairs, in the order in which the levers are advised. */
export const inLeverOrder = (byLever) =>
  LEVERS.filter((lever) => lever in byLever).map((lever) => [lever, byLever[lever]]);

export const leverValue = (lever, value) => withUnit(formatFixed(value, DECIMALS[lever] ?? 0), LEVER_UNITS[lever]);

export const signedAmount = (lever, amount) => formatFixed(amount, DECIMALS[lever] ?? 0, "exceptZero");

/** Whether an amount is large enough not to be written as 0. */
export const isNoticeable = (lever, amount) => Number(amount.toFixed(DECIMALS[lever] ?? 0)) !== 0;

/** Such as "Coal +1.3 t/h". */
export const changeText = (lever, amount) =>
  `${leverName(lever)} ${signedAmount(lever, amount)}\u00a0${LEVER_UNITS[lever]}`;

/** Such as "Coal +1.3 t/h, wind −100 Nm³/min". */
export function changesText(changes, maxItems = Infinity) {
  const [first, ...others] = inLeverOrder(changes).map(([lever, amount]) => changeText(lever, amount));
  return formatList([first ?? "", ...others.map(lowerFirst)], maxItems);
}

export const hasChanges = (changes) => Object.keys(changes).length > 0;

export const delayText = ({ acts_after_h: [low, high] }) => t("acts in {low} to {high} h", { low, high });

/** Whether a change of a lever is worth mentioning. Every lever wanders a little. */
export const matters = (amount, { degrees_per_unit }) => Math.abs(amount * degrees_per_unit) >= LEAST_EFFECT_C;
