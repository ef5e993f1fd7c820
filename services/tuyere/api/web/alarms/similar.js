// The earlier alarms that are most like this one, with their verdicts and comments.

import { afterwardsText } from "../afterwards.js";
import { get } from "../api.js";
import { div, element, inline, link, paragraph } from "../dom.js";
import { formatDateMinute, toSeconds } from "../format.js";
import { furnaceOf } from "../furnace-state.js";
import { alarmUrl } from "../router.js";
import { formatList, joinWithDots, t } from "../text.js";
import { chip, loadingMessage, panel } from "../widgets.js";
import { alarmPath } from "./actions.js";
import { alarmDurationText, alarmKey } from "./columns.js";
import { conditionName, verdictName } from "./labels.js";

// The search is slow, and its results change little.
const CACHE_S = 60;

function similarItem({ alarm, shared, comments }, context) {
  const { name, time_zone } = furnaceOf(alarm, context);
  const when = formatDateMinute(toSeconds(alarm.raised_at), time_zone);
  const signals = formatList(shared.map(context.label), 5);
  return element(
    "li",
    { dataset: { key: alarmKey(alarm) } },
    div(
      "row",
      link(alarmUrl(alarm), `${when} · ${conditionName(alarm.condition)}`, "caveat"),
      inline("", joinWithDots(name, alarmDurationText(alarm, context), afterwardsText(alarm))),
      alarm.verdict ? chip(verdictName(alarm.verdict.condition)) : chip(t("No verdict"), "quiet"),
    ),
    signals && paragraph(t("Similar signals: {signals}", { signals }), "note"),
    comments.map(({ by, text }) => element("blockquote", { className: "prose" }, text, inline("note", ` – ${by}`))),
  );
}

export function createSimilarAlarms() {
  let cached = null;

  async function load(alarm, { now }, signal) {
    const key = JSON.stringify([alarm.condition, alarm.ended_at, alarm.verdict]);
    if (cached?.key === key && Math.abs(now - cached.at) < CACHE_S) return;
    cached = { key, at: now, matches: await get(`${alarmPath(alarm)}/similar`, {}, { signal }) };
  }

  function layout(alarm, context) {
    const items = cached?.matches.map((match) => similarItem(match, context)) ?? [];
    const empty = cached ? paragraph(t("No earlier alarm is similar to this one."), "empty") : loadingMessage();
    const order = alarm.limit ? t("Newest first") : t("Most similar first");
    return panel(
      { title: t("Has this happened before?"), note: items.length > 1 && order },
      items.length > 0 ? element("ol", { className: "similar-alarms" }, items) : empty,
    );
  }

  return { load, layout };
}
