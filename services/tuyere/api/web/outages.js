// Services and sources that have stopped, and what that means for a furnace.

import { formatAge, toSeconds } from "./format.js";
import { t } from "./text.js";

// As the API judges readings. One failed poll is told at once, but does not yet put the furnace in doubt.
const ALLOWANCE_S = 12;
const MISSED_POLLS = 3;

export const serviceName = (name) =>
  ({
    monitor: t("Fault monitor"),
    status: t("Status service"),
    archiver: t("Archiver"),
    reception: t("Reception"),
  })[name] ?? name;

export const serviceDownText = ({ name, heard_at }, now) =>
  t("{service} is down; last heard {age}.", { service: serviceName(name), age: formatAge(toSeconds(heard_at), now) });

export const serviceFailedText = ({ consumer, since }, now) =>
  t("{service} met an error with this furnace {age}, and has set it aside.", {
    service: serviceName(consumer),
    age: formatAge(toSeconds(since), now),
  });

export const sourceDownText = ({ name, answered_at }, now) =>
  answered_at
    ? t("Source {name} is not being read; last read {age}.", { name, age: formatAge(toSeconds(answered_at), now) })
    : t("Source {name} has never been read.", { name });

/** The `services` and `sources` that this furnace has to do without. */
function outagesOf(furnace, overview) {
  if (furnace.source === "replay") return { services: [], sources: [] };
  // These two are judged for each furnace, since one process of several may have died.
  const own = ["monitor", "status"];
  const isOverdue = ({ answered_at, every_s }) =>
    !answered_at || toSeconds(overview.now) - toSeconds(answered_at) > Math.max(ALLOWANCE_S, MISSED_POLLS * every_s);
  return {
    services: [
      ...own
        .filter((name) => furnace[name].stale_because === "service_down")
        .map((name) => ({ name, heard_at: furnace[name].heard_at })),
      ...overview.services.filter(({ name, running }) => !running && !own.includes(name)),
    ],
    sources: overview.sources.filter(
      (each) => each.furnace === furnace.id && each.state !== "reading" && isOverdue(each),
    ),
  };
}

/**
 * The overview with each furnace's `outages`. While it has any, or its monitor is stale, its index is made stale
 * too: from across a room, a grade of NORMAL beside the warning would be read as "all is well".
 */
export function withOutages(overview) {
  const furnaces = overview.furnaces.map((furnace) => {
    const outages = outagesOf(furnace, overview);
    const broken = outages.services.length + outages.sources.length + furnace.set_aside.length;
    const inDoubt = broken > 0 || furnace.monitor.state === "stale";
    const withheld = inDoubt && furnace.status.state === "graded" && { state: "stale", forecasts: [] };
    return { ...furnace, outages, status: { ...furnace.status, ...withheld } };
  });
  return { ...overview, furnaces };
}
