// The columns of every table of alarms, and of an alarm's journal.

import { div, inline, link } from "../dom.js";
import { formatDuration, toSeconds } from "../format.js";
import { furnaceOf } from "../furnace-state.js";
import { furnaceColumn, timeColumn } from "../lists.js";
import { alarmUrl } from "../router.js";
import { tagsOf } from "../tags.js";
import { displayName, t } from "../text.js";
import { alarmEvidence } from "./clues.js";
import {
  conditionName,
  endingText,
  foundLateText,
  isConfirmed,
  isFoundByStatistic,
  priorityChip,
  stateMark,
  stateName,
  verdictName,
} from "./labels.js";

/** How long an alarm lasted. Without a fresh verdict, nobody knows whether an open alarm's trouble has ended. */
export function alarmDurationText(alarm, context) {
  const raised = toSeconds(alarm.raised_at);
  if (alarm.ended_at) return `${formatDuration(toSeconds(alarm.ended_at) - raised)} · ${endingText(alarm)}`;
  const isOngoing = !context.disconnected && isConfirmed(alarm, furnaceOf(alarm, context));
  return isOngoing ? t("{length} so far", { length: formatDuration(context.now - raised) }) : t("End unknown");
}

/** Who acknowledged it. Where the state does not say "acknowledged", the name alone would mislead. */
function acknowledgedText({ state, acknowledged_by: name }) {
  return name && (["acknowledged", "closed"].includes(state) ? name : t("acknowledged earlier by {name}", { name }));
}

export function alarmColumns(context) {
  const aside = (text) => text && inline("note", ` · ${text}`);
  return {
    priority: { header: t("Priority"), cell: priorityChip, csv: ({ priority }) => displayName(priority) },
    condition: {
      header: t("Condition"),
      cell: (alarm) => link(alarmUrl(alarm), conditionName(alarm.condition), "caveat"),
      csv: ({ condition }) => conditionName(condition),
    },
    evidence: {
      header: t("At its worst"),
      cell: (alarm) => alarmEvidence(alarm, tagsOf(alarm.furnace).label),
      className: "evidence",
    },
    furnace: furnaceColumn(context),
    raised: timeColumn(t("Raised"), "raised_at", context),
    ended: timeColumn(t("Ended"), "ended_at", context),
    lasted: { header: t("Lasted"), cell: (alarm) => alarmDurationText(alarm, context), className: "lasted" },
    state: {
      header: t("State"),
      cell: (alarm) => div("", stateMark(alarm), aside(acknowledgedText(alarm)), aside(foundLateText(alarm))),
      csv: stateName,
    },
    acknowledged: { header: t("Acknowledged by"), csv: ({ acknowledged_by }) => acknowledged_by },
    verdict: { header: t("Verdict"), cell: ({ verdict }) => verdict && verdictName(verdict.condition) },
    peak: { header: t("Peak D²"), csv: (alarm) => (isFoundByStatistic(alarm) ? alarm.peak : null) },
  };
}

export const alarmKey = ({ furnace, id }) => `${furnace} ${id}`;

/** An entry's detail. Only a comment or a shelf's reason is text that a user wrote. */
function journalText({ happening, condition, text }) {
  if (happening === "judged") return verdictName(text === "false" ? null : text);
  return happening === "raised" || happening === "renamed" ? conditionName(condition) : text;
}

export const journalColumns = () => [
  { header: t("Event"), cell: ({ happening }) => displayName(happening), className: "nowrap" },
  { header: t("By"), cell: ({ by }) => by ?? "Tuyere" },
  { header: t("Detail"), cell: journalText, className: "prose" },
];
