// An audit entry mixes Tuyere's words with what a user wrote. Its action says which is which.

import { verdictName } from "../../alarms/labels.js";
import { actorText, messageText } from "../../messages.js";
import { displayName, joinClauses } from "../../text.js";
import { translateClause, translateWord } from "../../text/clauses.js";

export function subjectText({ action, subject }) {
  if (action.startsWith("entry_")) return subject.replace(/(?<= )\S+/, translateWord);
  if (/^alarms_(un)?shelved$/.test(action)) return subject.replace(/(?<= ).+/, translateWord);
  return /^(sign|token_)/.test(action) ? actorText(subject) : subject;
}

// The version and the end come first, and the reason last. The rest is as it was typed.
const ENTRY_DETAIL = /^(version \d+(?:; until [\d :-]+)?)(?:; (.*?))??(?:; (reason: .*))?$/s;

function entryDetail(detail) {
  const [, own, typed, reason] = detail.match(ENTRY_DETAIL) ?? [];
  if (!own) return detail;
  const reasonText = reason?.replace("reason: ", translateClause);
  return joinClauses([messageText(own), typed, reasonText].filter(Boolean));
}

export function detailText({ action, detail }) {
  if (action.startsWith("entry_")) return entryDetail(detail);
  if (action.startsWith("model_")) return detail.replace(/^\w+ version \d+/, translateClause);
  if (action === "alarms_shelved") return detail.replace(/^\d+ min: /, translateClause);
  if (action === "alarm_judged") return verdictName(detail === "false" ? null : detail);
  if (action === "user_added") return displayName(detail);
  if (action === "token_added") return translateWord(detail);
  return /^(sign|job_|config_|role_|furnace_|rejects_)/.test(action) ? messageText(detail) : detail;
}
