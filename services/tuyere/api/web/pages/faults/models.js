// What the results rest on: the models that are judging.

import { link, paragraph } from "../../dom.js";
import { fitFacts, statusParts } from "../../models/facts.js";
import { kindName, modelsUrl } from "../../models/labels.js";
import { formatList, t } from "../../text.js";
import { panel } from "../../widgets.js";

function facts(kind, context, more) {
  const { model } = context.furnace[kind];
  return panel(
    { title: kindName(kind), tools: link(modelsUrl(context.furnace), t("Models"), "note"), className: "model" },
    model ? [fitFacts(kind, model, context), more] : paragraph(t("None is active."), "note"),
  );
}

export function monitorModelPanel(context) {
  const signals = formatList(context.furnace.monitor.signals.map(context.label), 16);
  return facts("monitor", context, signals && paragraph(t("It watches: {signals}.", { signals })));
}

export function statusModelPanel(context) {
  const { status } = context.furnace;
  return facts("status", context, statusParts(status.model, status, context));
}
