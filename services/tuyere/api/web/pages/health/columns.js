// The columns that the tables of Data health share.

import { csvTime } from "../../csv.js";
import { formatAge, toSeconds } from "../../format.js";
import { t } from "../../text.js";
import { chip } from "../../widgets.js";

export const ageColumn = (header, time, { now, zone }) => ({
  header,
  className: "nowrap",
  cell: (item) => (time(item) ? formatAge(toSeconds(time(item)), now) : t("Never")),
  csv: (item) => csvTime(time(item), zone),
});

/** `describe(item)` returns `[text, isFailure]`. */
export function stateColumn(describe) {
  function cell(item) {
    const [text, isFailure] = describe(item);
    return isFailure ? chip(`? ${text}`, "unknown") : text;
  }
  return { header: t("State"), cell, csv: (item) => describe(item)[0] };
}
