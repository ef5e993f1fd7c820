// One alarm: what it is taken to be, why, what to check, and what has been done about it.

import {
  acknowledgeButton,
  alarmPath,
  commentForm,
  shelveButton,
  unshelveButton,
  verdictButton,
} from "../alarms/actions.js";
import { createAlarmCharts } from "../alarms/charts.js";
import { alarmSentence } from "../alarms/clues.js";
import { alarmDurationText } from "../alarms/columns.js";
import { contributionsPanel, evidencePanel, whatToCheckPanel } from "../alarms/evidence.js";
import { journalColumns } from "../alarms/journal.js";
import { conditionName, isFoundByStatistic, priorityChip, stateMark, verdictName } from "../alarms/labels.js";
import { createSimilarAlarms } from "../alarms/similar.js";
import { get } from "../api.js";
import { div, element, link, paragraph, render } from "../dom.js";
import { formatDateTime, formatMinute, toSeconds } from "../format.js";
import { csvButton, timeColumn } from "../lists.js";
import { pageUrl } from "../router.js";
import { t } from "../text.js";
import { factList, panel, table } from "../widgets.js";

export default function mount(root, { getContext, reload, refreshNow }) {
  const { route } = getContext();
  const named = { furnace: route.furnace, id: route.alarm };
  const around = createAlarmCharts();
  const similar = createSimilarAlarms();
  const comment = commentForm(named, done);
  let alarm;

  function done() {
    reload();
    refreshNow();
  }

  function update(context) {
    if (!alarm) return;
    const columns = [timeColumn(t("Time"), "at", context), ...journalColumns()];
    const tools = csvButton("journal", columns, () => ({ items: alarm.journal }));
    render(
      root,
      summary(alarm, context, done),
      div(
        "halves",
        div(
          "stack",
          whatToCheckPanel(alarm),
          evidencePanel(alarm, context),
          panel(
            { title: t("Journal"), tools },
            table(columns, alarm.journal, { empty: t("Nothing is recorded.") }),
            comment,
          ),
        ),
        div(
          "stack",
          around.show(alarm, context),
          similar.show(context),
          isFoundByStatistic(alarm) && contributionsPanel(alarm, context),
        ),
      ),
    );
  }

  return {
    update,
    leave: around.leave,
    async load(current, signal) {
      try {
        alarm = await get(alarmPath(named), {}, { signal });
      } catch (error) {
        if (alarm || ![404, 422].includes(error.status)) throw error;
        const all = link(pageUrl("/alarms", { furnace: named.furnace }), t("Furnace alarms"));
        return render(root, paragraph(t("This furnace has no alarm “{id}”.", { id: named.id })), all);
      }
      // The charts may be slow, and the buttons must not wait for them.
      update(getContext());
      await Promise.all([around.load(alarm, current, signal), similar.load(alarm, current, signal)]);
    },
  };
}

function summary(alarm, context, done) {
  const { furnace, zone } = context;
  const { shelf, verdict } = alarm;
  const until = shelf && { time: formatMinute(toSeconds(shelf.until), furnace), name: shelf.by, reason: shelf.reason };
  return element(
    "section",
    { className: "panel alarm-summary", ariaLabel: t("Alarm") },
    div("row", element("h2", {}, conditionName(alarm.condition)), priorityChip(alarm)),
    factList(
      [t("State"), stateMark(alarm)],
      [t("Raised"), formatDateTime(toSeconds(alarm.raised_at), zone)],
      [t("Lasted"), alarmDurationText(alarm, context)],
      [t("Verdict"), verdict && verdictName(verdict.condition)],
    ),
    div(
      "tools",
      acknowledgeButton(alarm, done),
      shelveButton(alarm, furnace, done),
      unshelveButton(shelf, done),
      verdictButton(alarm, done),
    ),
    paragraph(alarmSentence(alarm, context.label), "finding"),
    shelf && paragraph(t("Shelved until {time} by {name}: {reason}", until), "prose"),
    alarm.found_late &&
      paragraph(
        t("Found late, at {time}, in readings that arrived after their time.", {
          time: formatDateTime(toSeconds(alarm.found_at), zone),
        }),
        "note",
      ),
    alarm.state === "suppressed" &&
      paragraph(t("It was found in history, when nobody could act on it, so it called for nobody."), "note"),
  );
}
