// Panels that describe the active models, for the Faults and History pages.

import { link, paragraph } from "../../dom.js";
import { factorsAndForecasts, trainingFacts } from "../../models/facts.js";
import { kindTitle } from "../../models/kinds.js";
import { modelsUrl } from "../../models/labels.js";
import { formatList, t } from "../../text.js";
import { panel } from "../../widgets.js";

function modelPanel(kind, context, details) {
  const { model } = context.furnace[kind];
  return panel(
    { title: kindTitle(kind), tools: link(modelsUrl(context.furnace), t("Models"), "note"), className: "model" },
    model ? [trainingFacts(kind, model, context), details] : paragraph(t("None is active."), "note"),
  );
}

export function monitorModelPanel(context) {
  const signals = formatList(context.furnace.monitor.signals.map(context.label), 16);
  return modelPanel("monitor", context, signals && paragraph(t("Monitored signals: {signals}.", { signals })));
}

export function statusModelPanel(context) {
  const { status } = context.furnace;
  return modelPanel("status", context, factorsAndForecasts(status.model, status, context));
}
