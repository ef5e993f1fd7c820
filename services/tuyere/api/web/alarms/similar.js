// Has this happened before? The earlier alarms that are most like one, and what was said of them.

import { get } from "../api.js";
import { div, element, link, paragraph } from "../dom.js";
import { formatDateTime, toSeconds } from "../format.js";
import { furnaceOf } from "../lists.js";
import { alarmUrl } from "../router.js";
import { formatList, t } from "../text.js";
import { chip, panel } from "../widgets.js";
import { alarmPath } from "./actions.js";
import { alarmDurationText, alarmRow } from "./columns.js";
import { conditionName, verdictName } from "./labels.js";

// The search is costly, and the past changes little.
const FRESH_S = 60;

function episode({ alarm, shared, comments }, context) {
  const { name, time_zone } = furnaceOf(alarm, context);
  const when = formatDateTime(toSeconds(alarm.raised_at), time_zone).slice(0, -3);
  return element(
    "li",
    alarmRow(alarm),
    div(
      "row",
      link(alarmUrl(alarm), `${when} · ${conditionName(alarm.condition)}`, "caveat"),
      element("span", {}, `${name} · ${alarmDurationText(alarm, context)}`),
      alarm.verdict ? chip(verdictName(alarm.verdict.condition)) : chip(t("No verdict"), "quiet"),
    ),
    shared.length > 0 &&
      paragraph(t("Alike in: {signals}", { signals: formatList(shared.map(context.label), 5) }), "note"),
    comments.map(({ by, text }) =>
      element("blockquote", { className: "prose" }, text, element("span", { className: "note" }, ` – ${by}`)),
    ),
  );
}

export function createSimilarAlarms() {
  let found = null;

  async function load(alarm, { now }, signal) {
    const about = JSON.stringify([alarm.condition, alarm.ended_at, alarm.verdict]);
    if (found?.about === about && Math.abs(now - found.at) < FRESH_S) return;
    found = { about, at: now, episodes: await get(`${alarmPath(alarm)}/similar`, {}, { signal }) };
  }

  function show(context) {
    const episodes = found?.episodes.map((each) => episode(each, context)) ?? [];
    return panel(
      { title: t("Has this happened before?"), note: episodes.length > 1 && t("The most alike first") },
      episodes.length > 0
        ? element("ol", { className: "episodes" }, episodes)
        : paragraph(found ? t("No earlier alarm is much like this one.") : t("Loading…"), "empty"),
    );
  }

  return { load, show };
}
