// What one kind of model has scored of the stored past, and the button that asks for the rest.

import { send } from "../api.js";
import { button, div, element, paragraph } from "../dom.js";
import { HOUR, formatDuration } from "../format.js";
import { runAction } from "../forms.js";
import { hasRole } from "../session.js";
import { joinSentences, t } from "../text.js";
import { isOpen, isScoring } from "./jobs.js";
import { periodText } from "./labels.js";

function scoredText({ start, end, hours, in_training_h }, zone) {
  const values = { length: formatDuration(hours * HOUR), period: periodText(start, end, zone) };
  return joinSentences(
    t("Scored afterwards: {length}, within {period}.", values),
    in_training_h > 0 &&
      t("Of that, {length} lie in a training period, and do not count for health or forecast errors.", {
        length: formatDuration(in_training_h * HOUR),
      }),
  );
}

/** `jobs` are the latest of this kind, newest first. */
export function pastSection(kind, { past }, jobs, { furnace, zone }, onChange) {
  const last = jobs.find(isScoring);
  const post = () => send("POST", `/furnaces/${furnace.id}/past?kind=${kind}`, {}).finally(onChange);
  const next =
    last?.state === "cancelled"
      ? t("The last job was cancelled, so the rest waits until an engineer asks for it.")
      : t("Stored history that has no results is scored automatically. That calls nobody.");
  return [
    element("h3", {}, t("Stored past")),
    past && paragraph(scoredText(past, zone)),
    div(
      "row",
      paragraph(next, "note"),
      hasRole("engineer") && button(t("Score the past"), () => runAction(post), { disabled: last && isOpen(last) }),
    ),
  ];
}
