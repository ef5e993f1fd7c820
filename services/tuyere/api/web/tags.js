// A cache of each furnace's tags, with their labels and units.

import { get } from "./api.js";
import { translateApiText } from "./text.js";

const CACHE_MS = 30_000;
const NO_TAGS = new Map();

const cache = new Map();

export async function loadTags(id, signal) {
  if (Date.now() - cache.get(id)?.at < CACHE_MS && cache.get(id).tags.size) return;
  const tags = await get(`/furnaces/${id}/tags`, {}, { signal });
  cache.set(id, { at: Date.now(), tags: new Map(tags.map((tag) => [tag.name, tag])) });
}

/** A furnace's `{ tags, label, unit }`. Until the tags are loaded, a tag's label is its name. */
export function tagsOf(id) {
  const tags = cache.get(id)?.tags ?? NO_TAGS;
  return {
    tags,
    label: (tag) => (tags.has(tag) ? translateApiText(tags.get(tag).label) : tag),
    unit: (tag) => tags.get(tag)?.unit ?? "",
  };
}

/** Fill in when a sensor failed. A notice is raised some minutes later, and an old one has only that time. */
export const withSince = (notice) => ({ ...notice, since: notice.since ?? notice.raised_at });
