// What an operator can do about an alarm. `done` hears of each change, and of each attempt to acknowledge.

import { send } from "../api.js";
import { button, paragraph } from "../dom.js";
import { HOUR, MINUTE } from "../format.js";
import { createForm, openFormDialog, runAction, textArea } from "../forms.js";
import { hasRole } from "../session.js";
import { t } from "../text.js";
import { field, select } from "../widgets.js";
import { CONDITIONS, awaitsAcknowledgement, conditionName, isActive, verdictName } from "./labels.js";

const SHELF_MINUTES = [15, 30, 60, 120, 240, 480, 720];

export const alarmPath = ({ furnace, id }) => `/furnaces/${furnace}/alarms/${id}`;
const shelfPath = ({ furnace, condition }) => `/furnaces/${furnace}/shelves/${condition}`;

export function acknowledgeButton(alarm, done) {
  // The condition on the screen goes with it, so that nobody acknowledges a graver one unseen.
  const submitChange = () =>
    send("POST", `${alarmPath(alarm)}/acknowledge`, { condition: alarm.condition }).finally(done);
  const offered = hasRole("operator") && awaitsAcknowledgement(alarm);
  // By the second click of a double one, another alarm may have moved under the pointer.
  return (
    offered && button(t("Acknowledge"), ({ detail }) => detail < 2 && runAction(submitChange), { className: "primary" })
  );
}

export function shelveButton(alarm, furnace, done) {
  const length = (count) =>
    count < 60 ? t("{count} min", { count }) : t("{count} h", { count: (count * MINUTE) / HOUR });
  const shelve = () =>
    openFormDialog(
      {
        title: t("Shelve {condition} on {furnace}", {
          condition: conditionName(alarm.condition),
          furnace: furnace.name,
        }),
        submitLabel: t("Shelve"),
        onSubmit: ({ reason, minutes }) =>
          send("PUT", shelfPath(alarm), { reason, minutes: Number(minutes) }).then(done),
      },
      paragraph(
        t("Until the shelf ends, alarms of this condition on this furnace stay in view but call for nobody."),
        "note",
      ),
      field(t("Reason"), textArea("reason")),
      field(
        t("Ends after"),
        select(
          { name: "minutes" },
          SHELF_MINUTES.map((count) => [count, length(count)]),
          60,
        ),
      ),
    );
  return hasRole("operator") && isActive(alarm) && button(t("Shelve…"), shelve);
}

export const unshelveButton = (shelf, done) =>
  hasRole("operator") &&
  shelf &&
  button(t("Unshelve"), () => runAction(() => send("DELETE", shelfPath(shelf)).then(done)));

export function verdictButton(alarm, done) {
  const options = [...CONDITIONS.map((condition) => [condition, verdictName(condition)]), ["", verdictName(null)]];
  const chosen = alarm.verdict ? (alarm.verdict.condition ?? "") : alarm.condition;
  const submitChange = ({ condition }) =>
    send("PUT", `${alarmPath(alarm)}/verdict`, condition ? { real: true, condition } : { real: false }).then(done);
  const judge = () =>
    openFormDialog(
      { title: t("Verdict"), submitLabel: t("Save"), onSubmit: submitChange },
      field(t("What was it?"), select({ name: "condition" }, options, chosen)),
    );
  return hasRole("operator") && button(t("Verdict…"), judge);
}

export const commentForm = (alarm, done) =>
  hasRole("operator") &&
  createForm(
    {
      submitLabel: t("Add comment"),
      onSubmit: (comment) => send("POST", `${alarmPath(alarm)}/comments`, comment).then(done),
    },
    field(t("Comment"), textArea("text")),
  );
