// Translates one clause of a message from the server, by the templates in zh-messages.json.
//
// In the English, `{}` stands for a value. The Chinese takes the first value as it is with `{1}`, as a clause to
// translate with `{1!t}`, and as the name of a role, a state or the like with `{1!n}`. The groups only say where a
// clause comes from. "words" has the names that zh-names.js lacks, and "pieces" what is put together at run time.

import { language } from "../preferences.js";
import { displayName } from "../text.js";

const BLANK = /\{(\d)(?:!([tn]))?\}/g;
// What is in quotes was typed by a user, and no template may reach into it.
const OPEN_QUOTE = /(^|\s)(?:'[^']*|"[^"]*)$/;
const MAX_REMEMBERED = 5000;
const LOAD_TIMEOUT_MS = 5000;

let loading = null;
let templates = [];
let words = new Map();
const remembered = new Map();

export function toPattern(template) {
  const literals = template.split("{}").map((text) => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"));
  return new RegExp(`^${literals.join("(.*?)")}$`, "s");
}

function toTemplate([english, chinese]) {
  const ownWords = english.match(/[a-z]+/gi) ?? [];
  // A short one such as "{} to {}" or "line {}" fits too much, so its values must not look like parts of a sentence.
  const sentencePart = english.startsWith("{} ") ? /^[a-z]+( |$)/ : /: /;
  const notAValue = ownWords.length <= 1 && english !== "{}: {}" ? sentencePart : null;
  return { pattern: toPattern(english), chinese, letters: ownWords.join("").length, notAValue };
}

async function load() {
  const response = await fetch("/web/text/zh-messages.json", { signal: AbortSignal.timeout(LOAD_TIMEOUT_MS) });
  const { words: names, ...groups } = await response.json();
  words = new Map(Object.entries(names));
  templates = Object.values(groups).flatMap(Object.entries).map(toTemplate);
}

/** Load the table if the screen is Chinese. If that fails, messages stay English until a later call succeeds. */
export async function loadClauses() {
  if (language() === "zh") await (loading ??= load().catch(() => (loading = null)));
}

function translateName(name) {
  const chinese = words.get(name.trim()) ?? displayName(name);
  const isKnown = /\p{Script=Han}/u.test(chinese) && !/\p{Script=Han}/u.test(name);
  return isKnown ? { text: chinese, letters: name.length } : { text: name, letters: 0 };
}

function fillIn({ pattern, chinese, letters, notAValue }, clause) {
  const values = clause.match(pattern);
  if (!values) return null;
  let fits = true;
  const text = chinese.replace(BLANK, (_, number, conversion) => {
    const value = values[number];
    if (OPEN_QUOTE.test(value)) fits = false;
    const translate = { t: findBest, n: translateName }[conversion];
    const part = value !== clause && translate ? translate(value) : { text: value, letters: 0 };
    if (notAValue && !part.letters && (conversion === "n" || notAValue.test(value))) fits = false;
    letters += part.letters;
    return part.text;
  });
  return fits ? { text, letters } : null;
}

/** Of the templates that fit, use the one that translates the most letters. Returns `{ text, letters }`. */
function findBest(clause) {
  if (!remembered.has(clause)) {
    let best = { text: clause, letters: 0 };
    for (const template of templates) {
      const result = fillIn(template, clause);
      if (result?.letters > best.letters) best = result;
    }
    remembered.set(clause, best);
  }
  return remembered.get(clause);
}

/** A clause that no template fits stays as it is. */
export function translateClause(clause) {
  if (language() !== "zh" || !templates.length) return clause;
  if (remembered.size > MAX_REMEMBERED) remembered.clear();
  return findBest(clause).text;
}

/** The Chinese for one of the server's names, such as a role. */
export const translateWord = (name) => (language() === "zh" ? translateName(name).text : name);
