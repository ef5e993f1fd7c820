// The columns of an alarm's journal.

import { displayName, t } from "../text.js";
import { conditionName, verdictName } from "./labels.js";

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
