// Figures of two models in one table.

import { element } from "../dom.js";
import { t } from "../text.js";
import { table } from "../widgets.js";

/** A figure is `[name, text(trial)]`, and a side `{ name, trial }`. */
export const sideBySide = (figures, sides) =>
  table(
    [
      { header: element("span", { className: "visually-hidden" }, t("Figure")), cell: ([name]) => name },
      ...sides.map(({ name, trial }) => ({ header: name, className: "number", cell: ([, text]) => text(trial) })),
    ],
    figures.filter(Boolean),
  );
