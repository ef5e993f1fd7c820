// Which tags a page shows.

import { t } from "../../text.js";

// What an operator looks at first when the burden hangs, slips or channels, then what is set.
const TELLING = [
  "blast_volume",
  "blast_pressure",
  "pressure_drop",
  "top_temperature",
  "permeability",
  "top_pressure",
  "gas_utilisation",
  "blast_temperature",
  "oxygen_flow",
  "coal_injection",
];

/** Only these have a trend. */
export const storedTags = (tags) => [...tags.values()].filter(({ stored }) => stored);

/** Those of the address, up to `most`; else the `usual` number of the most telling readings. */
export function selectedTags({ route: { query }, tags }, { usual, most }) {
  if (query.has("tag")) return [...new Set(query.getAll("tag"))].filter(Boolean).slice(0, most);
  const readings = storedTags(tags)
    .filter(({ kind }) => !["lab", "charge"].includes(kind))
    .map(({ name }) => name);
  return [...new Set([...TELLING.filter((name) => readings.includes(name)), ...readings])].slice(0, usual);
}

/** An empty tag tells "none" from "the usual ones". */
export const tagsQuery = (names) => ({ tag: names.length ? names : [""] });

/** A tag's trend. One that an old address names may be gone. */
export const fetchTrend = (ask, { tags, span }, tag, points) =>
  tags.has(tag) ? ask("trend", span, { tag, points }) : { refused: t("this furnace has no such tag") };
