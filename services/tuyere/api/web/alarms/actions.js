// The operator's actions on an alarm. `onChange` is called after each change, and after a failed acknowledgement too.

import { CONDITIONS, MAX_SHELF_S } from "/constants.js";
import { send } from "../api.js";
import { button, paragraph } from "../dom.js";
import { HOUR, MINUTE, formatPreset } from "../format.js";
import { createForm, openFormDialog, runAction, textArea } from "../forms.js";
import { sendOnce } from "../idempotency.js";
import { hasRole } from "../session.js";
import { t } from "../text.js";
import { field, select } from "../widgets.js";
import { awaitsAcknowledgement, conditionName, isActive, verdictName } from "./labels.js";

const SHELF_LENGTHS = [15 * MINUTE, 30 * MINUTE, HOUR, 2 * HOUR, 4 * HOUR, 8 * HOUR];

export const alarmPath = ({ furnace, id }) => `/furnaces/${furnace}/alarms/${id}`;
const shelfPath = ({ furnace, condition }) => `/furnaces/${furnace}/shelves/${condition}`;

export function acknowledgeButton(alarm, onChange) {
  if (!hasRole("operator") || !awaitsAcknowledgement(alarm)) return null;
  // The request names the condition on the screen, so that nobody acknowledges a worse one without seeing it.
  const { condition } = alarm;
  const acknowledge = () => send("POST", `${alarmPath(alarm)}/acknowledge`, { condition }).finally(onChange);
  // Ignore the second click of a double click, because another alarm may have moved under the pointer.
  const onclick = ({ detail: clickCount }) => clickCount < 2 && runAction(acknowledge);
  return button(t("Acknowledge"), onclick, { className: "primary" });
}

function openShelveDialog(alarm, furnace, onChange) {
  const lengths = [...SHELF_LENGTHS.filter((length) => length < MAX_SHELF_S), MAX_SHELF_S];
  const options = lengths.map((length) => [length / MINUTE, formatPreset(length)]);
  const names = { condition: conditionName(alarm.condition), furnace: furnace.name };
  const onSubmit = ({ reason, minutes }) =>
    sendOnce("PUT", shelfPath(alarm), { reason, minutes: Number(minutes) }).then(onChange);
  const draftKey = shelfPath(alarm);
  const effect = t(
    "While shelved, alarms of this condition on this furnace are still shown, but need no acknowledgement and send no notification.",
  );
  openFormDialog(
    { title: t("Shelve {condition} on {furnace}", names), submitLabel: t("Shelve"), onSubmit, draftKey },
    paragraph(effect, "note"),
    field(t("Reason"), textArea("reason")),
    field(t("Ends after"), select({ name: "minutes" }, options, 60)),
  );
}

/** `alarm` needs only its `furnace` and `condition`, so a limit can be shelved before it alarms. */
export const shelveButton = (alarm, furnace, onChange) =>
  hasRole("operator") && button(t("Shelve…"), () => openShelveDialog(alarm, furnace, onChange));

export function unshelveButton(shelf, onChange) {
  const unshelve = () => send("DELETE", shelfPath(shelf)).then(onChange);
  return hasRole("operator") && shelf && button(t("Unshelve"), () => runAction(unshelve));
}

function openVerdictDialog(alarm, onChange) {
  const conditions = alarm.limit ? [alarm.condition] : CONDITIONS;
  const options = [...conditions, ""].map((condition) => [condition, verdictName(condition)]);
  const selected = alarm.verdict ? (alarm.verdict.condition ?? "") : alarm.condition;
  const path = `${alarmPath(alarm)}/verdict`;
  const onSubmit = ({ condition }) =>
    sendOnce("PUT", path, condition ? { real: true, condition } : { real: false }).then(onChange);
  openFormDialog(
    { title: t("Verdict"), submitLabel: t("Save"), onSubmit, draftKey: path },
    field(t("What was it?"), select({ name: "condition" }, options, selected)),
  );
}

/** All the buttons for one alarm. */
export const alarmButtons = (alarm, furnace, onChange) =>
  hasRole("operator") && [
    acknowledgeButton(alarm, onChange),
    isActive(alarm) && shelveButton(alarm, furnace, onChange),
    unshelveButton(alarm.shelf, onChange),
    button(t("Verdict…"), () => openVerdictDialog(alarm, onChange)),
  ];

export function commentForm(alarm, onChange) {
  if (!hasRole("operator")) return null;
  const path = `${alarmPath(alarm)}/comments`;
  const onSubmit = (comment) => sendOnce("POST", path, comment).then(onChange);
  return createForm({ submitLabel: t("Add comment"), onSubmit, draftKey: path }, field(t("Comment"), textArea("text")));
}
