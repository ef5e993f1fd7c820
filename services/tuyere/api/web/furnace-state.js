// The one statement of how a furnace is now. Only a fresh verdict, with nothing broken, may be called normal.

import { alarmSentence } from "./alarms/clues.js";
import { PRIORITY_STYLES, conditionName } from "./alarms/labels.js";
import { CAUTION_SIGN, causeName, causeNames, reasonSentences, repeatsAlarm, verdictState } from "./cautions/labels.js";
import { MINUTE, formatAge, formatDuration, formatTime, toSeconds } from "./format.js";
import { serviceDownText, serviceFailedText, sourceDownText } from "./outages.js";
import { displayName, formatList, joinSentences, t } from "./text.js";
import { gradeChip } from "./widgets.js";

const SIGNS = { blind: "?", quiet: "–", caution: CAUTION_SIGN, normal: "✓" };
const NOTICEABLE_LAG_S = 30;

const statement = (tone, headline, ...lines) => ({ tone, sign: SIGNS[tone], headline, lines: lines.filter(Boolean) });
const joined = (...parts) => parts.filter(Boolean).join(" · ");

/**
 * A statement, `{ tone, sign, headline, lines }`, and for an alarm also `alarm`. Its `others` are statements of all
 * else that stands: the less pressing alarms, then a caution. `label` is for this furnace's tags.
 */
export function describeState(context) {
  if (context.disconnected) {
    const unknown = t("The state of the furnace is unknown.");
    return { ...statement("blind", t("NO CONNECTION"), unknown, lastKnown(context)), others: [] };
  }
  const { alarm, open_alarms, caution, open_caution } = context.furnace.monitor;
  const first = alarm ? inAlarm(context) : describeWithoutAlarm(context);
  const alarms = alarm ? open_alarms.slice(1).map((each) => ofAlarm(each, context)) : [];
  const isTold = first.tone === "caution" || (alarm && open_caution && repeatsAlarm(open_caution, open_alarms));
  const cautions = caution && !isTold ? [ofCaution(context)] : [];
  return { ...first, others: [...alarms, ...cautions] };
}

/** Says so if a forecast knows nothing of an alarm that stands, since a calm one would seem to answer it. */
export const predatesAlarmText = ({ issued_at }, { monitor }) =>
  monitor.alarm &&
  monitor.open_alarms.some(({ raised_at }) => toSeconds(raised_at) >= toSeconds(issued_at)) &&
  t("Made before this alarm");

/** A current grade's chip. An hour's GOOD or NORMAL beside an alarm or a caution would be read as taking it back. */
export const currentGradeChip = (grade, { monitor }) =>
  !((monitor.alarm || monitor.caution) && ["GOOD", "NORMAL"].includes(grade)) && gradeChip(grade);

const alarmHeadline = (condition) =>
  condition ? t("ALARM: {condition}", { condition: conditionName(condition).toUpperCase() }) : t("ALARM");

function ofAlarm(alarm, context) {
  const { tone, sign } = PRIORITY_STYLES[alarm.priority];
  const headline = joined(alarmHeadline(alarm.diagnosis && alarm.condition), alarm.shelf && t("SHELVED"));
  const late = alarm.found_late && t("It was found late.");
  const said = joinSentences(since(alarm, context), late, alarmSentence(alarm, context.label));
  return { ...statement(alarm.shelf ? "shelved" : tone, headline, said), sign, alarm };
}

/** The most pressing alarm, which the API lists first. */
function inAlarm(context) {
  const { state, open_alarms, last_verdict: verdict } = context.furnace.monitor;
  const own = open_alarms.length
    ? ofAlarm(open_alarms[0], context)
    : { ...PRIORITY_STYLES.high, headline: alarmHeadline(verdict.condition), lines: [] };
  // An alarm outlasts the blast or the data, and then both must be said.
  const unjudged = ["alarm", "normal"].includes(state) ? null : describeWithoutAlarm(context);
  const caveats = unjudged?.lines[0] ?? joinSentences(setAside(context), outages(context));
  return { ...own, headline: joined(own.headline, unjudged?.headline), lines: [...own.lines, caveats].filter(Boolean) };
}

function ofCaution(context) {
  const caution = context.furnace.monitor.open_caution;
  if (!caution) return statement("caution", t("CAUTION"));
  // Only the first reason is sure to be true now.
  const [first, ...more] = caution.reasons;
  const headline = t("CAUTION: {cause}", { cause: causeName(first).toUpperCase() });
  const also = more.length > 0 && t("Also seen since then: {causes}.", { causes: causeNames(more).toLowerCase() });
  return statement(
    "caution",
    headline,
    joinSentences(since(caution, context), reasonSentences(first, context.label), also),
  );
}

/** The furnace has been judged, and no alarm stands. */
function judged(context) {
  const { furnace } = context;
  const { caution, last_verdict: verdict } = furnace.monitor;
  const caveats = joinSentences(verdict.exceeded && t("Over the limit, but not yet an alarm."), setAside(context));
  const broken = outages(context);
  if (broken) {
    return statement(
      "blind",
      t("PARTLY BLIND"),
      broken,
      joinSentences(t("What still arrives raises no alarm."), caveats),
    );
  }
  const calm = t("Last judged at {time}.", { time: formatTime(toSeconds(verdict.time), furnace) });
  const { tone, headline, lines } = caution ? ofCaution(context) : statement("normal", t("NORMAL"), calm);
  return statement(tone, joined(headline, asOf(context)), ...lines, caveats);
}

/** The state, leaving aside any alarm that outlasts it. */
export function describeWithoutAlarm(context) {
  const { furnace, label } = context;
  const { state, last_verdict: verdict } = furnace.monitor;
  const broken = outages(context);
  switch (state) {
    case "normal":
      return judged(context);
    case "off_blast":
      return statement("quiet", t("OFF BLAST"), t("The furnace is not blowing, so it is not being judged."), broken);
    case "warming_up":
      return statement(
        "quiet",
        t("WARMING UP"),
        t("Data is arriving. The monitor needs more of it before it can judge."),
        broken,
      );
    case "incomplete": {
      const tags = formatList(verdict.bad_tags.map(label), 5) || t("some of the model's tags");
      const rest =
        verdict.statistic === null
          ? t("The furnace is not being judged.")
          : t("The rest is still watched, but trouble may be missed.");
      const lacking = joinSentences(t("No usable value for {tags}.", { tags }), rest);
      return statement("blind", t("INCOMPLETE DATA"), lacking, broken);
    }
    case "no_model": {
      const none = t("No fault monitor model is active, so no alarm can be raised.");
      if (["no_readings", "old_readings"].includes(furnace.status.stale_because)) return silence(context, none);
      return statement(broken ? "blind" : "quiet", t("NO FAULT MONITOR"), none, broken || lastReading(context));
    }
    default:
      return stale(context);
  }
}

function stale(context) {
  const because = (headline, why) => statement("blind", headline, why, lastKnown(context));
  switch (context.furnace.monitor.stale_because) {
    case "service_down":
      if (context.furnace.source === "replay") return silence(context, lastKnown(context));
      return because(t("STALE: MONITOR DOWN"), joinSentences(outages(context), t("No alarm can be raised.")));
    case "set_aside":
      return because(t("STALE: SET ASIDE"), joinSentences(outages(context), t("No alarm can be raised.")));
    case "awaiting_feed":
      return because(t("STALE: A FEED IS LATE"), t("Some of the readings that show a hang have stopped arriving."));
    case "old_result":
      return because(t("STALE: MONITOR BEHIND"), t("Readings arrive, but the monitor has stopped or fallen behind."));
    case "future_result":
      return because(
        t("STALE: CLOCKS DISAGREE"),
        t("Results are dated in the future. Check the clocks and the time zone."),
      );
    default:
      return silence(context, lastKnown(context));
  }
}

function silence(context, more) {
  // Old history is what a replay is for, so it gets no warning colour.
  if (context.furnace.source === "replay")
    return statement("quiet", t("HISTORY, NOT LIVE"), lastReading(context), more);
  const unknown = joinSentences(lastReading(context), t("The state of the furnace is unknown."));
  return statement("blind", t("STALE DATA"), unknown, joinSentences(outages(context), more));
}

/** A feed that runs late or in batches is current, but only as of its last verdict. */
function asOf({ furnace, now }) {
  const count = Math.max(1, Math.round((now - toSeconds(furnace.monitor.last_verdict.time)) / MINUTE));
  return furnace.data.lag_s > NOTICEABLE_LAG_S && t("as of {count} min ago", { count });
}

function outages({ furnace: { outages, set_aside }, now }) {
  return joinSentences(
    ...set_aside.map((entry) => serviceFailedText(entry, now)),
    ...outages.services.map((service) => serviceDownText(service, now)),
    ...outages.sources.map((source) => sourceDownText(source, now)),
  );
}

function lastReading({ furnace, now }) {
  const time = toSeconds(furnace.data.last_reading_at);
  if (!time) return t("No reading has arrived.");
  return t("The last reading was at {time}, {age}.", { time: formatTime(time, furnace), age: formatAge(time, now) });
}

function lastKnown({ furnace, now }) {
  const verdict = furnace.monitor.last_verdict;
  if (!verdict || (verdict.state === "stale" && !verdict.alarm)) return null;
  const time = toSeconds(verdict.time);
  const alarm = verdict.condition
    ? t("an alarm ({condition})", { condition: conditionName(verdict.condition) })
    : t("an alarm");
  const state = verdictState(verdict);
  const was = { alarm, caution: t("a caution"), normal: t("no alarm") }[state] ?? displayName(state).toLowerCase();
  return t("The last result, at {time} ({age}), was: {was}.", {
    time: formatTime(time, furnace),
    age: formatAge(time, now),
    was,
  });
}

function since({ raised_at }, { furnace, now }) {
  const raised = toSeconds(raised_at);
  return t("Since {time} ({length}).", { time: formatTime(raised, furnace), length: formatDuration(now - raised) });
}

function setAside({ furnace, label }) {
  const tags = formatList(furnace.monitor.last_verdict.bad_tags.map(label), 4);
  return tags && t("Set aside, and not watched: {tags}.", { tags });
}
