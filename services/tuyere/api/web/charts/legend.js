// Legends, and the rows of a readout. A readout is the text beside a chart that shows the values at the cursor.

import { element, inline, paragraph } from "../dom.js";
import { t } from "../text.js";

/** A sample of a mark, in a CSS variable's colour. The marks are the `.swatch` classes in charts.css. */
export const swatch = (mark, colour = "ink") =>
  element("span", { className: `swatch ${mark}`, ariaHidden: "true", style: { color: `var(--${colour})` } });

/** Entries are `[text, mark, colour]`. Falsy ones are left out. */
export function legend(...entries) {
  const items = entries.filter(Boolean).map(([text, ...style]) => inline("", swatch(...style), text));
  return paragraph(items, "legend note");
}

/** `style` is an optional mark and colour. */
export function readoutRow(name, value, ...style) {
  const label = element("span", { className: "name", title: name }, style.length > 0 && swatch(...style), name);
  return paragraph([label, " ", inline("amount", value)], "readout-row");
}

/** Without a cursor, the readout says that its values are the last ones, so that nobody reads them as current. */
export const readoutTime = (time, cursor) => paragraph(cursor === null ? t("Last, at {time}", { time }) : time, "note");
