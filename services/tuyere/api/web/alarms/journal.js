// What has happened to an alarm.

import { displayName, t } from "../text.js";
import { conditionName, verdictName } from "./labels.js";

/** What an entry says beyond its kind. Only a comment or a reason is the user's own text. */
export function journalText({ happening, condition, text }) {
  if (happening === "judged") return verdictName(text === "false" ? null : text);
  return happening === "raised" || happening === "renamed" ? conditionName(condition) : text;
}

export const journalColumns = () => [
  { header: t("Event"), cell: ({ happening }) => displayName(happening), className: "whole" },
  { header: t("By"), cell: ({ by }) => by ?? "Tuyere" },
  { header: t("Detail"), cell: journalText, className: "prose" },
];
