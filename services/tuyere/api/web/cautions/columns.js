// The columns of every table of cautions.

import { paragraph } from "../dom.js";
import { formatDuration, toSeconds } from "../format.js";
import { numberColumn } from "../lists.js";
import { joinClauses, t } from "../text.js";
import { causeName, causeNames, levelText, reasonEvidence } from "./labels.js";

/** Without a fresh verdict, nobody knows whether one that has not ended still stands. */
function lasted({ raised_at, ended_at }, { furnace, disconnected, now }) {
  if (ended_at) return formatDuration(toSeconds(ended_at) - toSeconds(raised_at));
  if (disconnected || !furnace.monitor.caution) return t("End not seen");
  return t("{length} so far", { length: formatDuration(now - toSeconds(raised_at)) });
}

export function cautionColumns(context) {
  const evidence = (reason) => reasonEvidence(reason, context.label);
  const plainly = ({ reasons }) => joinClauses(reasons.map(evidence).filter(Boolean));
  return {
    why: {
      header: t("Why"),
      cell: ({ reasons }) =>
        reasons.map((reason) => [paragraph(causeName(reason)), paragraph(evidence(reason), "note")]),
      csv: ({ reasons }) => causeNames(reasons),
    },
    evidence: { header: t("At its worst"), csv: plainly },
    lasted: { header: t("Lasted"), cell: (caution) => lasted(caution, context), className: "number" },
    peak: numberColumn(t("Highest level"), ({ peak }) => peak, levelText),
  };
}
