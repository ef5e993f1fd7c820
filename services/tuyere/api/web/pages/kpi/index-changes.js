// The panel of what changed the index in the last hour: the largest changes, in index points.

import { barList } from "../../charts/bars.js";
import { factorName } from "../../charts/targets.js";
import { element, paragraph } from "../../dom.js";
import { HOUR, formatIndex, formatMinute, toSeconds } from "../../format.js";
import { noValueText, statusState } from "../../furnace-state.js";
import { t } from "../../text.js";
import { panel } from "../../widgets.js";

const MAX_FACTORS = 4;
const MAX_PARAMETERS = 5;
const MIN_CHANGE = 0.05; // a smaller one would show as 0.0
const MIN_SCALE = 10; // so that a calm hour's changes do not fill the bars

const formatSigned = (value) => `${value < 0 ? "−" : "+"}${formatIndex(Math.abs(value))}`;

const largestChanges = (changes, count, nameOf) =>
  Object.entries(changes)
    .filter(([, change]) => Math.abs(change) >= MIN_CHANGE)
    .sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]))
    .slice(0, count)
    .map(([key, change]) => [nameOf(key), change, formatSigned(change)]);

export function indexChangesPanel(context) {
  const { furnace, label } = context;
  const state = statusState(context);
  const hour = furnace.status.last_hour;
  const header = { title: t("What changed the index"), className: "index-changes" };
  if (state !== "graded") return panel(header, paragraph(noValueText(state), "empty"));
  if (!hour.change) return panel(header, paragraph(t("The hour before has no index to compare with."), "empty"));

  const factors = largestChanges(hour.change.factors, MAX_FACTORS, (name) => factorName(name, context));
  const parameters = largestChanges(hour.change.parameters, MAX_PARAMETERS, label);
  const minScale = Math.max(MIN_SCALE, ...[...factors, ...parameters].map(([, change]) => Math.abs(change)));
  const list = (title, items) =>
    items.length > 0 && [element("h3", { className: "note" }, title), barList(items, { signed: true, minScale })];
  const values = { change: formatSigned(hour.change.index), time: formatMinute(toSeconds(hour.time) - HOUR, furnace) };
  const isUnchanged = Math.abs(hour.change.index) < MIN_CHANGE;
  const note = isUnchanged ? t("Unchanged since {time}", values) : t("{change} points since {time}", values);
  return panel({ ...header, note }, list(t("By factor"), factors), list(t("By parameter"), parameters));
}
