// The panels of a limit's alarm, and the list of a furnace's limits.

import { paragraph } from "../dom.js";
import { formatAge, formatNumber, formatTime, toSeconds, withUnit } from "../format.js";
import { actionColumn, csvButton } from "../lists.js";
import { displayName, t } from "../text.js";
import { chip, factList, panel, table } from "../widgets.js";
import { shelveButton, unshelveButton } from "./actions.js";
import { PRIORITY_STYLES, limitName } from "./labels.js";
import { delayText, hearthOutput, limitedName, thresholdText, whenText } from "./limits.js";

const valueText = (value, { unit }) => withUnit(formatNumber(value, 5), unit);

/** A value always comes with its time, because it may be of any age. */
function lastValueText({ limit, value, value_at }, { furnace, now }) {
  if (value === null) return t("No value yet");
  const time = toSeconds(value_at);
  const values = { value: valueText(value, limit), time: formatTime(time, furnace), age: formatAge(time, now) };
  return t("{value} at {time}, {age}", values);
}

function stateChip({ state, limit }, { disconnected }) {
  const { sign, tone } = PRIORITY_STYLES[limit.priority];
  const chips = {
    normal: chip(t("No alarm")),
    alarm: chip(`${sign} ${t("Alarm")}`, tone),
    off_blast: chip(t("Waits for the wind"), "quiet"),
    warming_up: chip(t("Waits for the furnace to recover"), "quiet"),
    no_model: chip(hearthOutput(limit) ? t("Needs a hearth model") : t("Needs a status model"), "unknown"),
  };
  return (!disconnected && chips[state]) || chip(t("No current value"), "unknown");
}

export const whatToDoPanel = ({ action }) =>
  action && panel({ title: t("What to do"), note: t("The plant's own words") }, paragraph(action, "to-check prose"));

/** `current` is the furnace's present limit of this name, with its state, if it still has one. */
export function limitPanel({ limit, peak, ended_at }, current, context) {
  return panel(
    { title: t("Limit") },
    factList(
      [limitedName(limit), thresholdText(limit)],
      [t("At its worst"), valueText(peak, limit)],
      [t("Last valid value"), !ended_at && current && lastValueText(current, context)],
      [t("Delay"), delayText(limit.delay_s)],
      [t("Deadband"), valueText(limit.deadband, limit)],
      [t("Delay to clear"), delayText(limit.clear_delay_s)],
      [t("Checked"), whenText(limit)],
    ),
  );
}

function shelfButton({ name }, { furnace, overview }, onChange) {
  const own = { furnace: furnace.id, condition: `limit:${name}` };
  const shelf = overview.shelves.find((each) => each.furnace === own.furnace && each.condition === own.condition);
  return shelf ? unshelveButton(shelf, onChange) : shelveButton(own, furnace, onChange);
}

export function limitsPanel(limits, context, onChange) {
  const columns = [
    { header: t("Limit"), cell: ({ limit }) => limitName(limit.name) },
    { header: t("Signal"), cell: ({ limit }) => limitedName(limit) },
    { header: t("Alarm when"), cell: ({ limit }) => thresholdText(limit), className: "nowrap" },
    { header: t("State"), cell: (each) => stateChip(each, context), csv: null },
    { header: t("Last valid value"), cell: (each) => lastValueText(each, context), csv: null },
    { header: t("Priority"), cell: ({ limit }) => displayName(limit.priority) },
    { header: t("Delay"), cell: ({ limit }) => delayText(limit.delay_s), className: "nowrap" },
    { header: t("Delay to clear"), csv: ({ limit }) => delayText(limit.clear_delay_s) },
    { header: t("Deadband"), cell: ({ limit }) => valueText(limit.deadband, limit), className: "nowrap" },
    { header: t("Checked"), cell: ({ limit }) => whenText(limit) },
    { header: t("What to do"), csv: ({ limit }) => limit.action },
    actionColumn(({ limit }) => shelfButton(limit, context, onChange)),
  ];
  const title = t("Limits of {furnace}", { furnace: context.furnace.name });
  return panel(
    { title, note: t("Set in plant.toml"), tools: csvButton("limits", columns, limits) },
    table(columns, limits, { key: ({ limit }) => limit.name }),
  );
}
