// The names, signs and addresses of the logbook's entries, which every screen shares.

import { conditionName } from "../alarms/labels.js";
import { formatDuration, formatMinute, formatNumber, toSeconds, withUnit } from "../format.js";
import { furnaceUrl } from "../router.js";
import { joinWithDots, t } from "../text.js";

export const KIND_SIGNS = { analysis: "○", stoppage: "■", note: "✎", missed_fault: "△", plant_line: "·" };

export const kindName = (kind) =>
  ({
    analysis: t("Lab analysis"),
    stoppage: t("Stoppage"),
    note: t("Note"),
    missed_fault: t("Missed fault"),
    plant_line: t("Plant's log"),
  })[kind];

export const logbookPath = (furnace) => `/furnaces/${furnace.id}/logbook`;
export const entryPath = (furnace, id) => `${logbookPath(furnace)}/${id}`;
export const entryUrl = (furnace, id) => furnaceUrl(furnace.id, `logbook/${id}`);

export const isOpen = ({ kind, end }) => kind === "stoppage" && !end;

export const openStoppageText = ({ start }, furnace) =>
  t("The stoppage from {time} has no end yet.", { time: formatMinute(toSeconds(start), furnace) });

/** What an entry or a line of the plant's log says, apart from its time and its text. */
export function entrySummary(entry, { label, unit }) {
  const { start, end, values = {}, condition, event } = entry;
  const valueText = ([tag, value]) => `${label(tag)} ${withUnit(formatNumber(value, 8), unit(tag))}`;
  return joinWithDots(
    ...Object.entries(values).map(valueText),
    condition && conditionName(condition),
    end && formatDuration(toSeconds(end) - toSeconds(start)),
    isOpen(entry) && t("No end yet"),
    event && (event === "off_blast" ? t("Blast off") : t("Blast on")),
  );
}
