// The panels beside the charts: the span's summed contributions, its alarms and its cautions.

import { afterwardsText } from "../../afterwards.js";
import { alarmEvidence } from "../../alarms/clues.js";
import { PRIORITY_STYLES, endingText, isConfirmed } from "../../alarms/labels.js";
import { cautionColumns } from "../../cautions/columns.js";
import { alarmName, alarmSpan } from "../../charts/alarms.js";
import { barList } from "../../charts/bars.js";
import { link, paragraph } from "../../dom.js";
import { formatDuration, formatMinute, formatNumber, toSeconds } from "../../format.js";
import { largestFirst } from "../../math.js";
import { alarmUrl } from "../../router.js";
import { t } from "../../text.js";
import { chip, emptyText, panel, table } from "../../widgets.js";

const MAX_BARS = 12;

export function accumulatedPanel(sums, { label }) {
  const { contributions = {}, steps } = sums;
  const leading = largestFirst(contributions).slice(0, MAX_BARS);
  const items = leading.map(([signal, total]) => [label(signal), total, formatNumber(total, 3)]);
  const note = steps > 0 && t("Summed over {count} steps", { count: formatNumber(steps) });
  return panel(
    { title: t("Accumulated contributions"), note, className: "accumulated" },
    items.length ? barList(items) : paragraph(emptyText(sums, t("No results in this period")), "empty"),
  );
}

function raisedColumn(header, furnace) {
  return { header, cell: ({ raised_at }) => formatMinute(toSeconds(raised_at), furnace), className: "nowrap" };
}

export function alarmsPanel({ items = [], next }, { furnace, disconnected, label }) {
  function durationCell(alarm) {
    const { start, end } = alarmSpan(alarm, furnace);
    const { sign, tone } = PRIORITY_STYLES[alarm.priority];
    if (alarm.ended_at)
      return [formatDuration(end - start), alarm.ended_by !== "normal" && paragraph(endingText(alarm), "note")];
    return isConfirmed(alarm, furnace) && !disconnected ? chip(`${sign} ${t("Ongoing")}`, tone) : t("End unknown");
  }
  const nameCell = (alarm) => [
    link(alarmUrl(alarm), alarmName(alarm)),
    paragraph(alarmEvidence(alarm, label), "note"),
    paragraph(afterwardsText(alarm), "note"),
  ];
  const columns = [
    { header: t("Alarm"), cell: nameCell },
    raisedColumn(t("Raised"), furnace),
    { header: t("Lasted"), cell: durationCell, className: "number" },
  ];
  const note = next && t("The latest {count} alarms", { count: items.length });
  return panel(
    { title: t("Alarms in this period"), note, className: "alarm-list" },
    table(columns, items, { empty: t("None"), key: ({ id }) => id }),
  );
}

export function cautionsPanel({ items = [], next }, view) {
  const { why, lasted } = cautionColumns(view);
  const columns = [why, raisedColumn(t("From"), view.furnace), lasted];
  const note = next && t("The latest {count} cautions", { count: items.length });
  return panel(
    { title: t("Cautions in this period"), note, className: "caution-list" },
    table(columns, items, { empty: t("None"), key: ({ raised_at }) => raised_at }),
  );
}
