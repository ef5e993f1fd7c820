// The panel that answers "what should we do now?", where an operator accepts or declines the advice.

import { RefusedError, send } from "../../api.js";
import { button, div, element, inline, paragraph, strong } from "../../dom.js";
import { openDraft } from "../../drafts.js";
import { formatMinute, toSeconds } from "../../format.js";
import { createForm, runAction, textArea } from "../../forms.js";
import { predatesAlarmText } from "../../furnace-state.js";
import { decisionName, describePresentAdvice, limitSentences, trialNote } from "../../hearth/advice.js";
import {
  changeText,
  changesText,
  delayText,
  hasChanges,
  inLeverOrder,
  isNoticeable,
  matters,
  signedAmount,
} from "../../hearth/levers.js";
import { hasRole } from "../../session.js";
import { joinClauses, joinSentences, lowerFirst, t } from "../../text.js";
import { chip, field, panel } from "../../widgets.js";

export const decisionLines = ({ accepted, by, at, reason }, furnace) => [
  paragraph([chip(decisionName(accepted)), " ", inline("", `${by}, ${formatMinute(toSeconds(at), furnace)}`)]),
  paragraph(reason, "prose"),
];

/** The API explains a conflict in English. The page then loads again, and so shows which of these it was. */
function inOwnWords(error, { accepted }) {
  if (error.status !== 409) return error;
  const why = accepted
    ? t("This advice no longer stands, or someone has already decided on it.")
    : t("Someone has already decided on this advice.");
  return new RefusedError(joinSentences(t("Your decision was not recorded."), why), error.status);
}

/** `onChange` is called after a refusal too, because someone else may have decided first. */
export function createAdvicePanel({ furnace }, onChange, redraw) {
  const declined = openDraft(`declined advice ${furnace.id}`);
  const decide = (id, decision) =>
    send("PUT", `/furnaces/${furnace.id}/hearth/advice/${id}/decision`, decision)
      .catch((error) => Promise.reject(inOwnWords(error, decision)))
      .finally(onChange);
  let form = declined.get() && declineForm(declined.get());

  function declineForm({ id, advice, time }) {
    const onSubmit = ({ reason }) => decide(id, { accepted: false, reason }).then(closeForm);
    // The form names its advice, because the next hour's may come while the reason is being typed.
    const subject = { advice: changesText(advice), time: formatMinute(toSeconds(time), furnace) };
    return createForm(
      { submitLabel: t("Decline"), onSubmit, onCancel: closeForm, draftKey: `reason to decline ${furnace.id} ${id}` },
      field(t("Why do you decline “{advice}” of {time}?", subject), Object.assign(textArea("reason"), { rows: 2 })),
    );
  }

  function openForm({ advice_id, advice, time }) {
    declined.set({ id: advice_id, advice, time });
    form = declineForm(declined.get());
    redraw();
    form.elements.reason.focus();
  }

  function closeForm() {
    declined.clear();
    redraw();
  }

  function decisionPart(details) {
    if (details.decision) return div("decision", decisionLines(details.decision, furnace));
    if (!hasRole("operator")) return paragraph(t("No operator has decided yet."), "note");
    const accept = () => runAction(() => decide(details.advice_id, { accepted: true }));
    const buttons = [
      button(t("Accept"), accept, { className: "primary" }),
      button(t("Decline…"), () => openForm(details)),
    ];
    const note = inline("note", t("Accepting only records your decision."));
    // With the key, a button that has the focus does not pass to the next hour's advice.
    return !declined.get() && element("div", { className: "row", dataset: { key: details.advice_id } }, buttons, note);
  }

  /** `details` is the response of /hearth, or null until that is of the present hour. */
  function show(details, context) {
    const { advice, time } = context.furnace.hearth;
    const { verdict, headline, why } = describePresentAdvice(context);
    const isGiven = verdict !== "none";
    const hasAmounts = isGiven && hasChanges(advice);
    const hour = isGiven && details?.last_hour;
    const note = isGiven && t("Issued at {time}", { time: formatMinute(toSeconds(time), context.furnace) });
    return panel(
      { title: t("Advice"), note, className: `hearth-advice ${verdict}` },
      element(
        "div",
        { className: "headlines", ariaLive: "polite" },
        hasAmounts ? changeLines(advice, hour?.levers) : paragraph(strong(headline)),
      ),
      paragraph(joinSentences(why, ...(hour ? [...limitSentences(hour.limits), pendingText(hour)] : []))),
      hour && paragraph(movedText(details), "caveat"),
      hour && hasAmounts && paragraph(acceptedLateText(details, context.furnace), "caveat"),
      isGiven && paragraph(predatesAlarmText({ issued_at: time }, context.furnace), "caveat"),
      hasAmounts && details && decisionPart(details),
      declined.get() && form,
      paragraph(trialNote(), "note untried"),
    );
  }

  return { show };
}

/** Such as "Coal +1.3 t/h; acts in 3 to 4 h; +0.8 is already on its way". */
const changeLines = (advice, levers) =>
  inLeverOrder(advice).map(([lever, amount]) => {
    const state = levers?.[lever];
    const isPending = state && isNoticeable(lever, state.pending);
    const pending = isPending && t("{amount} is already on its way", { amount: signedAmount(lever, state.pending) });
    const clauses = [state && delayText(state), pending].filter(Boolean);
    return paragraph([strong(changeText(lever, amount)), joinClauses(["", ...clauses])]);
  });

/** The recent changes of the levers that have no line of their own. */
function pendingText({ levers, advice }) {
  const pending = Object.entries(levers).filter(
    ([lever, state]) => !(lever in advice) && matters(state.pending, state),
  );
  const changes = changesText(Object.fromEntries(pending.map(([lever, state]) => [lever, state.pending])));
  return changes && t("Already on its way: {changes}.", { changes: lowerFirst(changes) });
}

const acceptedLateText = ({ accepted_late_at }, furnace) =>
  accepted_late_at &&
  t("The advice before this was accepted at {time}. A change made that late is only partly counted.", {
    time: formatMinute(toSeconds(accepted_late_at), furnace),
  });

function movedText({ moved }) {
  if (!moved) return t("The levers cannot be read now. Check whether they have already been moved.");
  const changes = lowerFirst(changesText(moved));
  return changes && t("Changed lately, and not yet counted: {changes}.", { changes });
}
