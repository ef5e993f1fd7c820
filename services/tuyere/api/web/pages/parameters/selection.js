// Chooses the tags that a page shows.

import { t } from "../../text.js";

// The default tags, in order: first those that show hanging, slips and channeling, then the set points.
const DEFAULT_TAGS = [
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

/** Only stored tags have a trend. */
export const storedTags = (tags) => [...tags.values()].filter(({ stored }) => stored);

/** The tags in the URL, up to `most`. If it has none, the first `usual` of the default tags and the other readings. */
export function selectedTags({ route: { query }, tags }, { usual, most }) {
  if (query.has("tag")) return [...new Set(query.getAll("tag"))].filter(Boolean).slice(0, most);
  const readings = storedTags(tags)
    .filter(({ kind }) => !["lab", "charge"].includes(kind))
    .map(({ name }) => name);
  return [...new Set([...DEFAULT_TAGS.filter((name) => readings.includes(name)), ...readings])].slice(0, usual);
}

/** The query for some tags. An empty `tag` means "none", because no `tag` at all means the default tags. */
export const tagsQuery = (names) => ({ tag: names.length ? names : [""] });

/** Fetch the trend of each tag. An old URL may name a tag that no longer exists. */
export async function fetchTrends(fetchHistory, { tags, span }, names, points) {
  const known = names.filter((name) => tags.has(name));
  const response = known.length > 0 && (await fetchHistory("trends", span, { tag: known, points }));
  const trendOf = (name) => (response.refused ? response : response[known.indexOf(name)]);
  return names.map((name) => (tags.has(name) ? trendOf(name) : { refused: t("this furnace has no such tag") }));
}
