// The columns of every table of cautions.

import { afterwardsColumn, afterwardsText } from "../afterwards.js";
import { paragraph } from "../dom.js";
import { formatDuration, toSeconds } from "../format.js";
import { numberColumn } from "../lists.js";
import { joinClauses, t } from "../text.js";
import { causeName, causeNames, levelText, reasonEvidence } from "./labels.js";

/** Without a fresh verdict, nobody knows whether an open caution has ended. */
function durationText({ raised_at, ended_at }, { furnace, disconnected, now }) {
  if (ended_at) return formatDuration(toSeconds(ended_at) - toSeconds(raised_at));
  if (disconnected || !furnace.monitor.caution) return t("End unknown");
  return t("{length} so far", { length: formatDuration(now - toSeconds(raised_at)) });
}

export function cautionColumns(context) {
  const evidence = (reason) => reasonEvidence(reason, context.label);
  const allEvidence = ({ reasons }) => joinClauses(reasons.map(evidence).filter(Boolean));
  return {
    why: {
      header: t("Cause"),
      cell: (caution) => [
        caution.reasons.map((reason) => [paragraph(causeName(reason)), paragraph(evidence(reason), "note")]),
        paragraph(afterwardsText(caution), "note"),
      ],
      csv: ({ reasons }) => causeNames(reasons),
    },
    evidence: { header: t("At its worst"), csv: allEvidence },
    lasted: { header: t("Lasted"), cell: (caution) => durationText(caution, context), className: "number" },
    peak: numberColumn(t("Highest level"), ({ peak }) => peak, levelText),
    afterwards: afterwardsColumn(),
  };
}
