// Text in the reader's language. English is written where it is used, and is the key to the Chinese.

import { language } from "./preferences.js";
import charts from "./text/zh-charts.js";
import models from "./text/zh-models.js";
import names from "./text/zh-names.js";
import general from "./text/zh.js";

const NAMES = new Map(Object.entries(names));
const CHINESE = new Map(Object.entries({ ...names, ...charts, ...models, ...general }));

/** Call it with a literal in double quotes, which is how a test finds text that lacks its Chinese. */
export function t(english, values = {}) {
  const text = (language() === "zh" && CHINESE.get(english)) || english;
  return text.replace(/\{(\w+)\}/g, (whole, name) => values[name] ?? whole);
}

/** English that comes from the API, such as a tag's label. What is not Tuyere's own wording stays as it is. */
export function translateApiText(english) {
  if (language() !== "zh") return english;
  const [, family, member] = english.match(/^(Top temperature|Stockline) (\d+)$/) ?? [];
  return family ? `${NAMES.get(family)} ${member}` : (NAMES.get(english) ?? english);
}

/** The name of one of the API's words: a condition, state, sensor fault, priority or factor. */
export function displayName(word) {
  const english = word.replaceAll("_", " ");
  return translateApiText(english.charAt(0).toUpperCase() + english.slice(1));
}

/** So that "co2" finds CO₂. */
export const toSearchText = (text) => text.normalize("NFKC").toLowerCase().replaceAll("_", " ");

export const joinSentences = (...parts) => parts.filter(Boolean).join(language() === "zh" ? "" : " ");

export const joinClauses = (parts) => parts.join(language() === "zh" ? "；" : "; ");

/** A name without the capital that only began it. One such as "CO₂" or "TI-101" stays as it is. */
export const lowerFirst = (name) => name.replace(/^[A-Z](?=[a-z]+( |$))/, (initial) => initial.toLowerCase());

export function formatList(items, most = 3) {
  const shown = items.slice(0, most).join(language() === "zh" ? "、" : ", ");
  return items.length > most ? t("{shown} and {count} more", { shown, count: items.length - most }) : shown;
}
