// Each furnace's tags, for their labels and units.

import { get } from "./api.js";
import { translateApiText } from "./text.js";

const FRESH_MS = 30_000;
const NONE = new Map();

const known = new Map();

export async function loadTags(id, signal) {
  if (Date.now() - known.get(id)?.at < FRESH_MS && known.get(id).tags.size) return;
  const tags = await get(`/furnaces/${id}/tags`, {}, { signal });
  known.set(id, { at: Date.now(), tags: new Map(tags.map((tag) => [tag.name, tag])) });
}

/** Until they are loaded, a tag goes by its name. */
export function tagsOf(id) {
  const tags = known.get(id)?.tags ?? NONE;
  return {
    tags,
    label: (tag) => (tags.has(tag) ? translateApiText(tags.get(tag).label) : tag),
    unit: (tag) => tags.get(tag)?.unit ?? "",
  };
}
