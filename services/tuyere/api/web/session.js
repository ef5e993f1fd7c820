// Who is signed in, and what they may do. The API enforces it; this only keeps useless controls off the screen.

import { get, send, setCsrfToken } from "./api.js";

export const ROLES = ["viewer", "operator", "engineer", "admin"];
const PATIENCE_S = 5;

let current;
let expiredAt = null;

/** Null when nobody is signed in, and undefined until the server has said. */
export const session = () => current;

/** If the server has ended the session, when the plant was last heard of, by this computer's clock; else null. */
export const sessionExpiredAt = () => expiredAt;

export const hasRole = (role) => ROLES.indexOf(current?.role) >= ROLES.indexOf(role);

function become(who) {
  current = who;
  expiredAt = null;
  setCsrfToken(who?.csrf);
}

export function expireSession(lastHeard) {
  become(null);
  expiredAt = lastHeard;
}

/** Ask who is signed in, which another tab or an admin may have changed. It fails with 401 if the session has ended. */
export async function refreshSession(signal) {
  // Asking the API without a cookie would put an error in the console at every first visit.
  if (current === undefined && !(await hasCookie(signal))) return become(null);
  become(await get("/session", {}, { signal, timeoutS: PATIENCE_S }));
}

async function hasCookie(signal) {
  const response = await fetch("/has-cookie", {
    signal: AbortSignal.any([signal, AbortSignal.timeout(1000 * PATIENCE_S)]),
  });
  return (await response.text()) !== "false";
}

export async function signIn(credentials) {
  become(await send("POST", "/sign-in", credentials));
}

export async function signOut() {
  await send("POST", "/sign-out");
  become(null);
}
