// Saying which mark is which.

import { element } from "../dom.js";

/** A sample of a mark: line, dashed, dotted, band, foot, block, ring, hatched, alarm or caution. `name` is that of its colour. */
export const swatch = (mark, name = "ink") =>
  element("span", { className: `swatch ${mark}`, ariaHidden: "true", style: { color: `var(--${name})` } });

/** Entries are `[text, mark, colour]`. */
export const legend = (...entries) =>
  element(
    "p",
    { className: "key note" },
    entries.filter(Boolean).map(([text, ...look]) => element("span", {}, swatch(...look), text)),
  );

/** A line of a readout: what it is on the left, and its value on the right. */
export const readoutRow = (name, value, ...look) =>
  element(
    "p",
    { className: "entry" },
    element("span", { className: "name" }, look.length > 0 && swatch(...look), name),
    " ",
    element("span", { className: "amount" }, value),
  );
