// A table of figures, with a column for each model of a comparison.

import { inline } from "../../dom.js";
import { t } from "../../text.js";
import { table } from "../../widgets.js";

/** A figure is `[name, format(run)]`. A side is `{ name, run }`, and the version in view comes first. */
export const sideBySide = (figures, sides) =>
  table(
    [
      { header: inline("visually-hidden", t("Figure")), cell: ([name]) => name },
      ...sides.map(({ name, run }) => ({ header: name, className: "number", cell: ([, text]) => text(run) })),
    ],
    figures.filter(Boolean),
  );
