// Puts the hearth's advice into words. "No change" is a claim that all is well, so only three reasons give it.

import { isHearthAlarm } from "../alarms/labels.js";
import { toSeconds } from "../format.js";
import { formatList, joinSentences, lowerFirst, t } from "../text.js";
import { changesText, hasChanges, inLeverOrder, leverName } from "./levers.js";
import { describeHearth } from "./state.js";

export const reasonText = (reason) =>
  ({
    heading_cold: t("With no change, the hearth is expected to run under its target."),
    heading_hot: t("With no change, the hearth is expected to run over its target."),
    chilled: t("The hearth is chilled. More coal is no cure: it takes less wind, and more coke."),
    on_course: t("The hearth is on course to stay near its target."),
    on_its_way: t("The changes that were already made should be enough. Wait for them to act."),
    recovering: t("The hearth is far from its target, but is expected to come back. Watch the next casts."),
    at_limits: t("A change is needed, but no lever has room. Decide by the plant's own procedures."),
    stale_casts: t("The last casts are too old, or too few."),
    stale_readings: t("The readings of the blast and the fuel are missing or too old."),
    doubtful_data: t("The data is in doubt. Have the instruments and the last analyses checked."),
    no_levers: t("The plant sends no lever that Tuyere is allowed to advise."),
    off_blast: t("The blast is off."),
    low_wind: t("The wind is cut, or has only just come back."),
    hanging: t("The furnace may be hanging. Deal with that first."),
    coal_off: t("The coal injection is down, or has only just come back. Make up the fuel by the plant's own procedures."),
    starting: t("The readings have only just begun, so recent changes of the fuel are not known."),
  })[reason];

/** Why the API holds back a current hour's advice. An alarm does so for the rest of the hour, even once it has ended. */
export const withheldText = (cause) =>
  ({
    stale: t("The fault monitor cannot judge the furnace now, so a hang could go unseen."),
    off_blast: t("The blast has been off in this hour."),
    hanging: t("There has been an alarm for hanging in this hour. Deal with that first."),
    slip: t("There has been an alarm for a slip in this hour. Deal with that first."),
    channeling: t("There has been an alarm for channeling in this hour. Deal with that first."),
    water_leak: t("There has been an alarm for a water leak in this hour. More coal is no cure for that."),
  })[cause];

/** A sentence for each limit that kept levers from moving further. */
export const limitSentences = (limits) =>
  [...Map.groupBy(inLeverOrder(limits), ([, limit]) => limit)].map(([limit, held]) => {
    const names = held.map(([lever]) => lowerFirst(leverName(lever)));
    const values = { levers: formatList(names, Infinity) };
    return {
      step: t("Held back by the step size: {levers}.", values),
      range: t("Held back by the allowed range: {levers}.", values),
      flame_temperature: t("Held back by the flame temperature: {levers}.", values),
      pressure_drop: t("Held back by the pressure drop: {levers}.", values),
    }[limit];
  });

const NO_CHANGE = ["on_course", "on_its_way", "recovering"];

const noAdvice = (why) => ({ verdict: "none", headline: t("No advice"), why });

/** `{ verdict, headline, why }` for an hour, or for the present. The verdict is "act", "wait" or "none". */
export function describeAdvice({ advice, reason }) {
  const why = reasonText(reason);
  if (hasChanges(advice)) return { verdict: "act", headline: changesText(advice), why };
  if (reason === "chilled") return { verdict: "act", headline: t("Less wind, and more coke"), why };
  if (reason === "at_limits") return { verdict: "act", headline: t("No lever has room"), why };
  if (NO_CHANGE.includes(reason)) return { verdict: "wait", headline: t("No change"), why };
  return noAdvice(why);
}

/** The alarm follows each cast, while the advice is worked out once an hour. */
const hasNewHearthAlarm = ({ monitor, hearth }) =>
  monitor.open_alarms.some((alarm) => isHearthAlarm(alarm) && toSeconds(alarm.raised_at) > toSeconds(hearth.time));

export function describePresentAdvice(context) {
  const { hearth } = context.furnace;
  const { isKnown, why } = describeHearth(context);
  if (!isKnown) return noAdvice(why);
  if (hearth.withheld_because) return noAdvice(withheldText(hearth.withheld_because));
  const advice = describeAdvice(hearth);
  const isOvertaken = advice.verdict === "wait" && hasNewHearthAlarm(context.furnace);
  return isOvertaken ? noAdvice(t("The hearth's alarm was raised after the last hour's result.")) : advice;
}

export const decisionName = (accepted) => (accepted ? t("Accepted") : t("Declined"));

export const trialNote = () =>
  joinSentences(
    t("No plant has tried this advice, and its trials are simulated."),
    t("Tuyere only advises, and the plant's own procedures come first."),
  );
