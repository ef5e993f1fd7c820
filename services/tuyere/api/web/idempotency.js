// A change may be made although its answer is lost. If it is sent again with the same key, it is not made twice.

import { send } from "./api.js";
import { openDraft } from "./drafts.js";

// `crypto.randomUUID` exists only with HTTPS.
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** As `send`. Until it succeeds, the request is kept with its key as a draft is, so it must hold no secret. */
export async function sendOnce(method, path, body) {
  const unanswered = openDraft(`last request to ${path}`);
  const request = JSON.stringify([method, body]);
  if (unanswered.get()?.request !== request) unanswered.set({ request, key: newKey() });
  const answer = await send(method, path, body, { "Idempotency-Key": unanswered.get().key });
  unanswered.clear();
  return answer;
}
