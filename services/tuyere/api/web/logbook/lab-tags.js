// The tags that an analysis may have. A furnace's own list of tags lacks those that have not yet had a value.

import { get } from "../api.js";
import { translateApiText } from "../text.js";

export const fetchLabTags = (furnace, signal) => get(`/furnaces/${furnace.id}/lab-tags`, {}, { signal });

/** A context that also has the `labTags`, and knows their labels and units. */
export function withLabTags(context, labTags) {
  const find = (name) => labTags.find((tag) => tag.name === name);
  const label = (name) => (find(name) ? translateApiText(find(name).label) : context.label(name));
  return { ...context, labTags, label, unit: (name) => find(name)?.unit ?? context.unit(name) };
}
