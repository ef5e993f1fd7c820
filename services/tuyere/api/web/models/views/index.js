// A view has what is particular to one kind of model on the Models, Train and Version pages.

import { div } from "../../dom.js";
import { formatNumber } from "../../format.js";
import { t, translateApiText } from "../../text.js";
import { orUnknown } from "../labels.js";
import hearth from "./hearth.js";
import monitor from "./monitor.js";
import { sideBySide } from "./side-by-side.js";
import status from "./status.js";

// This suits any kind. A kind's own view replaces parts of it.
const GENERIC = {
  methodNames: () => ({ default: t("default") }),
  /** By the name of a validation figure, a function of its value and the model that puts it in a sentence. */
  validationSentences: {},
  noModelText: () => t("Without one, nothing is scored."),
  activationNote: () => null,
  driftScaleText: () => t("Each day's median, in standard deviations from its level in training."),
  /** `performance(health, context)` shows how well the active model has worked. */
  performance: () => null,
  /** The part of a comparison that has the kind's `{ candidate, active }` runs. The next two get it as `result`. */
  comparisonField: "figures",
  comparisonWarnings: () => [],
  /** Returns `show(result, sides, context)`, and `draw(result, sides, view)` if it has a chart. */
  createComparison: () => ({ show: figureTable }),
};

const VIEWS = new Map(Object.entries({ hearth, monitor, status }));

export const viewOf = (kind) => ({ ...GENERIC, ...VIEWS.get(kind) });

export const methodName = (kind, method) => viewOf(kind).methodNames()[method] ?? method;

/** A kind's default figures are named after its outputs, by `ModelKind.summarize`. */
function figureLabel(english) {
  const [, output, statistic, unit = ""] = english.match(/^(.+), (mean|standard deviation)( \(.+\))?$/) ?? [];
  if (!output) return translateApiText(english);
  const values = { output: translateApiText(output) };
  return (statistic === "mean" ? t("{output}, mean", values) : t("{output}, standard deviation", values)) + unit;
}

function figureTable(_, sides) {
  const labels = new Set(sides.flatMap(({ run }) => Object.keys(run)));
  const figure = (label) => [figureLabel(label), (run) => orUnknown(run[label], formatNumber)];
  return div("halves", sideBySide([...labels].map(figure), sides));
}
