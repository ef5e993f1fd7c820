// The strip that is always in view: the plant's worst alarm, its cautions, and whatever keeps Tuyere from seeing.

import {
  PRIORITY_STYLES,
  awaitsAcknowledgement,
  conditionName,
  foundLateText,
  hasFreshAlarm,
  isActive,
  stateName,
  worstFirst,
} from "../alarms/labels.js";
import { CAUTION_SIGN } from "../cautions/labels.js";
import { byId, element, render, setText } from "../dom.js";
import { formatAge, formatDuration, toSeconds } from "../format.js";
import { describeWithoutAlarm } from "../furnace-state.js";
import { furnaceOf } from "../lists.js";
import { serviceDownText, sourceDownText } from "../outages.js";
import { alarmUrl, furnaceUrl } from "../router.js";
import { session, sessionExpiredAt } from "../session.js";
import { displayName, formatList, joinSentences, t } from "../text.js";
import { updateSound } from "./sound.js";

/** Returns what is urgent in a few words, for the tab's title. */
export function renderAlarmStrip(context) {
  const parts = describe(context);
  const pressing = parts.filter(({ urgent }) => urgent);
  const strip = byId("strip");
  strip.hidden = !parts.length;
  strip.ariaLabel = t("Plant alarms");
  render(strip, parts.map(draw));
  // Without the ages, which change every second.
  setText(
    byId("announcement"),
    pressing.map(({ headline, urgent }) => [...new Set([urgent, headline])].join(" ")).join(". "),
  );
  updateSound(parts.some(({ rings }) => rings));
  return pressing.map(({ urgent }) => urgent).join(" · ");
}

function draw({ key, tone, sign, headline, detail, href, awaiting }) {
  return element(
    href ? "a" : "p",
    { ...(href && { href }), className: key, dataset: { key, tone } },
    sign && element("span", { ariaHidden: "true" }, sign),
    element("strong", { className: awaiting ? "awaiting" : "" }, headline),
    detail && element("span", { className: "detail" }, detail),
  );
}

const blackout = (headline, detail) => ({
  key: "blackout",
  tone: "blind",
  sign: "?",
  headline,
  detail,
  urgent: headline,
  rings: true,
});

function describe(context) {
  const { overview, disconnected } = context;
  if (sessionExpiredAt()) {
    const ended = { length: formatDuration(Date.now() / 1000 - sessionExpiredAt()) };
    return [
      blackout(
        t("SIGNED OUT"),
        t("The session has ended, and no alarm has been shown here for {length}. Sign in again.", ended),
      ),
    ];
  }
  if (disconnected) {
    const why = disconnected.outage ? t("The server cannot read its database.") : t("The server does not answer.");
    const since =
      disconnected.silence && t("Last heard {length} ago.", { length: formatDuration(disconnected.silence) });
    return [blackout(t("NO CONNECTION"), joinSentences(why, since, t("Nothing on this screen is current.")))];
  }
  if (!session() || !overview) return [];
  const blind = blindness(context);
  return [worst(context, blind), waiting(overview), cautions(overview), blind].filter(Boolean);
}

function worst(context, blind) {
  const [alarm, ...others] = worstFirst(context.overview.alarms);
  if (!alarm) {
    const isWatching = !blind && context.overview.furnaces.some(({ monitor }) => monitor.state === "normal");
    return {
      key: "worst",
      tone: "normal",
      headline: isWatching ? t("No alarms") : t("No alarms known"),
      href: "#/alarms",
    };
  }
  const { tone, sign } = PRIORITY_STYLES[alarm.priority];
  const furnace = furnaceOf(alarm, context);
  const headline = `${conditionName(alarm.condition)} · ${furnace.name}`;
  const raised = t("raised {age}", { age: formatAge(toSeconds(alarm.raised_at), context.now) });
  const unseen = !alarm.ended_at && !hasFreshAlarm(furnace) && t("End not seen");
  return {
    key: "worst",
    tone: isActive(alarm) ? tone : "normal",
    sign,
    headline,
    detail: [stateName(alarm), raised, foundLateText(alarm), unseen, ...rest(others, alarm)]
      .filter(Boolean)
      .join(" · "),
    href: alarmUrl(alarm),
    urgent: isActive(alarm) && `${sign} ${headline}`,
  };
}

/** The furnace's other standing alarms by name, and a count of all that are left. */
function rest(others, first) {
  const standing = others.filter(({ furnace, ended_at }) => furnace === first.furnace && !ended_at);
  const names = standing.map(({ condition }) => conditionName(condition));
  const count = others.length - standing.length;
  return [
    names.length > 0 && t("also {names}", { names: formatList(names) }),
    count > 0 && t("{count} more", { count }),
  ];
}

/** It is never urgent, and stays out of the alarms' counts. */
function cautions({ furnaces }) {
  const [first, ...more] = furnaces.filter(({ monitor }) => monitor.caution && !monitor.alarm);
  if (!first) return null;
  return {
    key: "cautions",
    tone: "normal",
    sign: CAUTION_SIGN,
    headline: more.length
      ? t("Caution on {count} furnaces", { count: more.length + 1 })
      : `${displayName("caution")} · ${first.name}`,
    href: more.length ? "#/" : furnaceUrl(first.id),
  };
}

function waiting({ alarms, shelves }) {
  const count = alarms.filter(awaitsAcknowledgement).length;
  const shelved = shelves.length > 0 && t("{count} shelved", { count: shelves.length });
  if (!count) return shelved && { key: "waiting", tone: "normal", headline: shelved, href: "#/alarms" };
  const headline = t("{count} unacknowledged", { count });
  const rings = alarms.some(({ state }) => state === "unacknowledged");
  return {
    key: "waiting",
    tone: "normal",
    headline,
    detail: shelved,
    href: "#/alarms",
    awaiting: true,
    urgent: headline,
    rings,
  };
}

function blindness(context) {
  const { overview, now } = context;
  const blind = overview.furnaces
    .filter(({ monitor }) => monitor.state !== "alarm")
    .map((furnace) => ({ furnace, ...describeWithoutAlarm({ ...context, furnace }) }))
    .filter(({ tone }) => tone === "blind");
  const causes = [
    ...overview.services.filter(({ running }) => !running).map((service) => serviceDownText(service, now)),
    ...overview.sources.filter(({ state }) => state !== "reading").map((source) => sourceDownText(source, now)),
  ];
  if (!blind.length && !causes.length) return null;
  const [first] = blind;
  const several = blind.length ? t("{count} furnaces not fully watched", { count: blind.length }) : t("DATA PROBLEM");
  const headline = blind.length === 1 ? `${first.headline} · ${first.furnace.name}` : several;
  const detail = causes[0] ?? staleFor(first.furnace, now);
  const href = blind.length === 1 && !causes.length ? furnaceUrl(first.furnace.id) : "#/health";
  return { key: "blindness", tone: "blind", sign: "?", headline, detail, href, urgent: headline };
}

function staleFor({ monitor, data }, now) {
  if (monitor.state === "incomplete" || monitor.stale_because === "set_aside") return null;
  if (monitor.last_verdict && /_result$|^awaiting_feed$/.test(monitor.stale_because))
    return t("Last result {age}", { age: formatAge(toSeconds(monitor.last_verdict.time), now) });
  return data.last_reading_at && t("Last reading {age}", { age: formatAge(toSeconds(data.last_reading_at), now) });
}
