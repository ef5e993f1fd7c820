// The columns that the tables of Data health share.

import { csvTime } from "../../csv.js";
import { formatAge, toSeconds } from "../../format.js";
import { furnaceOf } from "../../lists.js";
import { t } from "../../text.js";
import { chip } from "../../widgets.js";

export const ageColumn = (header, time, { now, zone }) => ({
  header,
  className: "whole",
  cell: (item) => (time(item) ? formatAge(toSeconds(time(item)), now) : t("Never")),
  csv: (item) => csvTime(time(item), zone),
});

/** `judge` gives an item's state in a word, and whether that is a failure. */
export const stateColumn = (judge) => ({
  header: t("State"),
  cell: (item) => (judge(item)[1] ? chip(`? ${judge(item)[0]}`, "blind") : judge(item)[0]),
  csv: (item) => judge(item)[0],
});

export const furnaceColumn = (context) => ({ header: t("Furnace"), cell: (item) => furnaceOf(item, context).name });
export const proseColumn = (header, name) => ({ header, cell: (item) => item[name], className: "prose" });
