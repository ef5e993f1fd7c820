// Tuyere's own messages as a screen shows them: in its language, in the plant's time, and with no talk of the API.
//
// The server writes and stores a message in English, as clauses: "the cause; the cure".

import { formatDateMinute, formatDateTime, toSeconds } from "./format.js";
import { language } from "./preferences.js";
import { t } from "./text.js";
import { toPattern, translateClause } from "./text/clauses.js";

// The same as in tests/web/source_messages.py
const CLAUSE_END = /; (?![^()]*\))/;
// What follows is another system's own words.
const DETAIL_START = /(?:^|; )(?=(?:details|the database says): )/;
const ZONED_TIME = /(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(:\d\d)?(?:\.\d+)?(?: UTC|([+-]\d\d:\d\d))/g;

let screenZone = "UTC";

/** Set the time zone of the messages that belong to no furnace of their own. */
export const setMessageZone = (zone) => (screenZone = zone);

/** Clauses that are meant for programs or the command line, and what a screen says in their place. */
const screenWording = () => ({
  "see /api/v1/docs": t("check what you typed, or reload the page"),
  "write a time with its zone, like 2024-05-01T08:00:00Z (in an address, + is %2B)": t("choose a date and a time"),
  "write TAG:LOW:HIGH with the lower number first, such as blast_volume:5000:5400 or hot_metal_si::0.6": t(
    "type the lower number first",
  ),
  "give it as a `tag` too": t("add it to the chosen tags"),
  "give it as a `tag` too, and not as `y`": t("add it to the chosen tags"),
  "give an hour's `time`": t("reload the page"),
  "give an earlier hour's `time`": t("wait for the next hour"),
  "cursor: it is not one of this list's": t("this page of the list does not exist"),
  "give the `next` of the page before": t("open the list again from the menu"),
  "sign in, or send the header Authorization: Bearer TOKEN": t("sign in again"),
  "{} is missing or wrong": t("this page was opened before the last sign-in"),
  "reload the page, or send the session's `csrf`": t("reload the page"),
  "make another with `tuyere users link`": t("ask an admin for a new link"),
  "give a {} at least that long": t("type at least that under “Step (s)”"),
  "add files, or map their columns with {}": t("map the plant's own names in plant.toml"),
  "add the casts' files, or map their columns with {}": t("send the casts' analyses, or type them in the logbook"),
  "add the missing columns, map them with {}, or refit without them": t("send those tags, or train without them"),
});

function clauseText(clause) {
  const withoutField = clause.replace(/^\w+: /, "");
  const fits = ([template]) => [clause, withoutField].some((text) => toPattern(template).test(text));
  const [, reworded] = Object.entries(screenWording()).find(fits) ?? [];
  return reworded ?? translateClause(clause);
}

const inZone = (text, zone) =>
  text.replace(ZONED_TIME, (whole, day, minute, second, offset = "Z") => {
    const time = toSeconds(`${day}T${minute}${second ?? ""}${offset}`);
    return Number.isNaN(time) ? whole : (second ? formatDateTime : formatDateMinute)(time, zone);
  });

function joinOwnClauses(clauses) {
  const texts = clauses.map(clauseText);
  const isChinese = language() === "zh" && texts.some((text, i) => text !== clauses[i]);
  return texts.join(isChinese ? "；" : "; ");
}

/** Returns `{ text, detail }`. The detail has another system's own words, which stay as they are. */
export function messageParts(message, zone = screenZone) {
  const start = message.match(DETAIL_START);
  // The API calls a request as a whole its "body".
  const own = message.slice(0, start?.index).replace(/^body: /, "");
  const detail = start ? message.slice(start.index + start[0].length) : "";
  return {
    text: inZone(joinOwnClauses(own.split(CLAUSE_END)), zone),
    detail: detail.replace(/^[^:]+: /, (lead) => translateClause(lead)),
  };
}

/** Such as "(command line)" or "token 3 (wall)". No account has a bracket in its name. */
export const actorText = (who) => (who.includes("(") ? translateClause(who) : who);

/** A message from the server as one text. Do not pass what a user wrote. */
export function messageText(message, zone) {
  const { text, detail } = messageParts(message ?? "", zone);
  return [text, detail].filter(Boolean).join(language() === "zh" ? "；" : "; ");
}
