// Polls the API's overview of the plant, and decides whether the last response is still current.

import { get } from "./api.js";
import { toSeconds } from "./format.js";
import { loadKinds } from "./models/kinds.js";
import { withOutages } from "./outages.js";
import { createPoller } from "./poll.js";
import { readRoute } from "./router.js";
import { expireSession, refreshSession, session } from "./session.js";

const POLL_S = 2;
const TIMEOUT_S = 5;
const SESSION_CHECK_S = 30;
// Longer than one poll and its timeout. This catches failures that no request reports, such as a sleeping computer.
const MAX_AGE_S = 8;

let overview = null;
let requestedAt = null;
let sessionCheckedAt = 0;
let failures = []; // the last two in a row
let onUpdate = () => {};

const poller = createPoller(fetchOverview, () => POLL_S);

/** A large plant is slow to describe in full, so only the furnace in the URL is. It is marked `isComplete`. */
async function getOverview(options) {
  const plant = await get("/overview", { brief: true }, options);
  const shown = plant.furnaces.findIndex(({ id }) => id === readRoute().furnace);
  if (shown < 0) return plant;
  const furnace = await get(`/furnaces/${plant.furnaces[shown].id}`, {}, options);
  return { ...plant, furnaces: plant.furnaces.with(shown, { ...furnace, isComplete: true }) };
}

async function fetchOverview(signal) {
  // A response's age counts from its request, because the computer may have slept in between.
  const startedAt = Date.now();
  const isCheckDue = Math.abs(startedAt - sessionCheckedAt) > 1000 * SESSION_CHECK_S;
  try {
    if (session() === undefined || (session() && isCheckDue)) {
      await refreshSession(signal, TIMEOUT_S);
      sessionCheckedAt = startedAt;
    }
    if (session()) {
      if (!overview || isCheckDue) await loadKinds(signal, TIMEOUT_S);
      overview = withOutages(await getOverview({ signal, timeoutS: TIMEOUT_S }));
      requestedAt = startedAt;
    }
    failures = [];
  } catch (error) {
    if (signal.aborted) return;
    if (error.status === 401) expireSession((requestedAt ?? startedAt) / 1000);
    else failures = [error, ...failures.slice(0, 1)];
  }
  if (session() === null) {
    overview = null;
    requestedAt = null;
    failures = [];
  }
  onUpdate();
}

/** Fetch the overview now. With `{ checkSession: true }`, also check who is signed in. */
export function refreshNow(options) {
  if (options?.checkSession) sessionCheckedAt = 0;
  poller.runNow();
}

export function startPolling(listener) {
  onUpdate = listener;
  refreshNow();
}

/** `now` is the server's time. One failed request is ignored, because the response before it is still fresh. */
export function liveState() {
  const ageS = requestedAt && Math.abs(Date.now() - requestedAt) / 1000;
  const isDisconnected = ageS > MAX_AGE_S || failures.length > (overview ? 1 : 0);
  return {
    overview,
    disconnected: isDisconnected ? { ageS, error: failures[0] } : null,
    now: overview && toSeconds(overview.now) + ageS,
  };
}
