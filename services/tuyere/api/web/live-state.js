// The plant as last heard of, and whether that still speaks for the present.

import { OutageError, get } from "./api.js";
import { toSeconds } from "./format.js";
import { withOutages } from "./outages.js";
import { poll } from "./poll.js";
import { expireSession, refreshSession, session } from "./session.js";

const EVERY_S = 2;
const PATIENCE_S = 5;
const RESUME_S = 30;
// Longer than one poll and its patience. It catches what no request reports, such as a computer's sleep.
const TRUSTED_S = 8;

let overview = null;
let askedAt = null;
let resumedAt = 0;
let failures = [];
let changed = () => {};

const asking = poll(
  async (signal) => {
    // An answer is as old as its question: the computer may have slept in between.
    const began = Date.now();
    try {
      if (session() === undefined || (session() && Math.abs(began - resumedAt) > 1000 * RESUME_S)) {
        await refreshSession(signal);
        resumedAt = began;
      }
      if (session()) {
        overview = withOutages(await get("/overview", {}, { signal, timeoutS: PATIENCE_S }));
        askedAt = began;
      }
      failures = [];
    } catch (error) {
      if (signal.aborted) return;
      if (error.status === 401) expireSession((askedAt ?? began) / 1000);
      else failures = [error, ...failures.slice(0, 1)];
    }
    if (session() === null) {
      overview = null;
      askedAt = null;
      failures = [];
    }
    changed();
  },
  () => EVERY_S,
);

/** Ask now, and with `{ who: true }` also who is signed in. */
export function refreshNow(options) {
  if (options?.who) resumedAt = 0;
  asking.refreshNow();
}

export function startPolling(listener) {
  changed = listener;
  refreshNow();
}

/** `now` is the server's time. One dropped request is let pass, since the answer before it is still fresh. */
export function liveState() {
  const silence = askedAt && Math.abs(Date.now() - askedAt) / 1000;
  const isLost = silence > TRUSTED_S || failures.length > (overview ? 1 : 0);
  return {
    overview,
    disconnected: isLost ? { silence, outage: failures[0] instanceof OutageError } : null,
    now: overview && toSeconds(overview.now) + silence,
  };
}
