// Beside the charts: the span's contributions summed, its alarms and its cautions.

import { alarmEvidence } from "../../alarms/clues.js";
import { PRIORITY_STYLES, endingText, hasFreshAlarm } from "../../alarms/labels.js";
import { cautionColumns } from "../../cautions/columns.js";
import { alarmName, alarmSpan } from "../../charts/alarms.js";
import { barList } from "../../charts/bars.js";
import { link, paragraph } from "../../dom.js";
import { formatDuration, formatMinute, formatNumber, largestFirst, toSeconds } from "../../format.js";
import { alarmUrl } from "../../router.js";
import { t } from "../../text.js";
import { chip, panel, table } from "../../widgets.js";

const MOST_BARS = 12;

export function accumulatedPanel({ contributions = {}, steps, refused }, { label }) {
  const leading = largestFirst(contributions).slice(0, MOST_BARS);
  const items = leading.map(([signal, sum]) => [label(signal), sum, formatNumber(sum, 3)]);
  const note = steps > 0 && t("Summed over {count} steps", { count: formatNumber(steps) });
  const nothing = refused ? t("Not shown: {why}", { why: refused }) : t("Nothing was judged in this period");
  return panel(
    { title: t("Accumulated contributions"), note, className: "accumulated" },
    items.length ? barList(items) : paragraph(nothing, "empty"),
  );
}

const raisedAt = ({ raised_at }, furnace) => formatMinute(toSeconds(raised_at), furnace);

export function alarmsPanel({ alarms, more }, { furnace, disconnected, label }) {
  function lasted(alarm) {
    const { start, end } = alarmSpan(alarm, furnace);
    const { sign, tone } = PRIORITY_STYLES[alarm.priority];
    if (alarm.ended_at)
      return [formatDuration(end - start), alarm.ended_by !== "normal" && paragraph(endingText(alarm), "note")];
    return hasFreshAlarm(furnace) && !disconnected ? chip(`${sign} ${t("Standing")}`, tone) : t("End not seen");
  }
  const columns = [
    {
      header: t("Alarm"),
      cell: (alarm) => [link(alarmUrl(alarm), alarmName(alarm)), paragraph(alarmEvidence(alarm, label), "note")],
    },
    { header: t("Raised"), cell: (alarm) => raisedAt(alarm, furnace), className: "whole" },
    { header: t("Lasted"), cell: lasted, className: "number" },
  ];
  return panel(
    {
      title: t("Alarms in this period"),
      note: more && t("The latest {count} alarms", { count: alarms.length }),
      className: "raised",
    },
    table(columns, alarms, { empty: t("None"), row: ({ id }) => ({ dataset: { key: id } }) }),
  );
}

export function cautionsPanel({ items = [], next }, view) {
  const { why, lasted } = cautionColumns(view);
  const from = { header: t("From"), cell: (caution) => raisedAt(caution, view.furnace), className: "whole" };
  return panel(
    {
      title: t("Cautions in this period"),
      note: next && t("The latest {count} cautions", { count: items.length }),
      className: "cautioned",
    },
    table([why, from, lasted], items, { empty: t("None"), row: ({ raised_at }) => ({ dataset: { key: raised_at } }) }),
  );
}
